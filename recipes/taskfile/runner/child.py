"""The script that calls a task file's grade(). It may run on another Python: standard library only.

It talks JSON over the connection whose number is its first argument. The second is a pipe that
closes when the console ends, however it ends.
"""

import base64
import builtins
import contextlib
import importlib.util
import inspect
import json
import math
import os
import resource
import signal
import sys
import threading
import traceback
import types
from collections.abc import Mapping
from multiprocessing.connection import Connection
from typing import Any

HELPER = "_judge_helper"
FILE = "<task file>"
DEEPEST = 20
PICTURE_LIMIT = 32 * 1024 * 1024


def main() -> None:
    console = Connection(int(sys.argv[1]))
    os.set_inheritable(console.fileno(), False)
    if not os.fork():  # a process, since grade() may never let go of the interpreter
        console.close()
        os.read(int(sys.argv[2]), 1)
        os.killpg(0, signal.SIGKILL)
    order = json.loads(console.recv_bytes())
    os.nice(order["niceness"])
    for kind, limit in ((resource.RLIMIT_DATA, order["memory"]), (resource.RLIMIT_CORE, 0)):
        with contextlib.suppress(ValueError, OSError):  # a lower limit is in force already
            resource.setrlimit(kind, (limit, limit))
    # None in its place makes the import fail.
    sys.modules[HELPER] = judge_helper(console) if order["judged"] else None  # type: ignore[assignment]
    lacking: list[str] = []
    try:
        value, report = grade(order, lacking)
        ending = {"returned": plain(value), "trace": report}
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == FILE]
        ending = {
            "raised": type(error).__name__,
            "message": str(getattr(error, "msg", None) or error)[:500],
            "callers": lines[-2::-1][:5],
            "line": lines[-1] if lines else getattr(error, "lineno", None),
        }
    console.send_bytes(json.dumps({**ending, "lacking": lacking}).encode())
    os._exit(0)


def grade(order: dict[str, Any], lacking: list[str]) -> Any:
    def importing(name: str, *arguments: Any, **named: Any) -> Any:
        """Graders hide a missing module behind a lower score."""
        try:
            return __import__(name, *arguments, **named)
        except ModuleNotFoundError as error:
            lacking.append(error.name or name)
            raise

    module = sys.modules["grader"] = types.ModuleType("grader")
    vars(module)["__builtins__"] = {**vars(builtins), "__import__": importing}
    if order["trace"] is None:
        exec(compile(order["code"], FILE, "exec"), vars(module))
        return call(module, order["transcript"], order["workspace"]), None
    path = os.path.join(os.path.dirname(os.path.dirname(__file__)), "explain/tracer/__init__.py")
    spec = importlib.util.spec_from_file_location("opsconsole_tracer", path)
    assert spec and spec.loader
    tracer = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tracer)
    return tracer.run(
        order["code"],
        FILE,
        vars(module),
        lambda: call(module, order["transcript"], order["workspace"]),
        order["workspace"],
        order["trace"],
    )


def call(module: types.ModuleType, transcript: list[Any], workspace: str) -> Any:
    if not callable(function := getattr(module, "grade", None)):
        raise NameError("the Automated Checks define no grade()")
    known: dict[str, Any] = {"transcript": transcript, "workspace_path": workspace}
    ordered, named = [], {}
    for name, parameter in inspect.signature(function).parameters.items():
        value = known.pop(name, transcript if "transcript" in name else workspace)
        wanted = parameter.default is parameter.empty or "workspace" in name or name == "transcript"
        if parameter.kind is parameter.VAR_KEYWORD:
            named.update(known)
        elif parameter.kind is parameter.POSITIONAL_ONLY:
            ordered.append(value if wanted else parameter.default)
        elif wanted and parameter.kind is not parameter.VAR_POSITIONAL:
            named[name] = value
    return function(*ordered, **named)


def plain(value: Any, depth: int = 0) -> Any:
    """What strict JSON can hold."""
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        value = value.tolist()
    if value is None or isinstance(value, (bool, int, str)):
        return value
    if isinstance(value, Mapping) and depth < DEEPEST:
        return {str(key): plain(each, depth + 1) for key, each in value.items()}
    if isinstance(value, (list, tuple, set)) and depth < DEEPEST:
        return [plain(each, depth + 1) for each in value]
    if hasattr(value, "__float__"):
        return float(value) if math.isfinite(value) else None
    return str(value)


def judge_helper(console: Connection) -> types.ModuleType:
    lock = threading.Lock()

    def ask(rubric: Any, instruction: Any, **about: Any) -> Any:
        pairs = rubric.items() if isinstance(rubric, Mapping) else zip(rubric, rubric)  # noqa: B905
        questions = {str(key): str(question) for key, question in pairs}
        request = {"questions": questions, "instruction": str(instruction or ""), **about}
        with lock:
            console.send_bytes(json.dumps(request).encode())
            return json.loads(console.recv_bytes())

    def vlm_score_rubric(
        image_paths: Any = (), rubric: Any = (), instruction: Any = "", *_: Any, **more: Any
    ) -> Any:
        paths = more.get("images", image_paths)
        paths = [paths] if isinstance(paths, (str, os.PathLike)) else paths
        found = [os.fspath(path) for path in paths if os.path.isfile(path)]
        return ask(rubric, instruction, pictures=[picture(*each) for each in enumerate(found, 1)])

    def llm_score_text(text: Any, rubric: Any, instruction: Any = "", *_: Any, **more: Any) -> Any:
        return ask(rubric, instruction, text=str(text))

    def audit_chat_jsonl_for_banned(*_: Any, **more: Any) -> Any:
        """An operator has no chat log."""
        return {
            "any_banned": False,
            "matches": {},
            "banned_examples": [],
            "total_tool_calls": 0,
            "computer_screenshots": 0,
        }

    module = types.ModuleType(HELPER)
    for function in (vlm_score_rubric, llm_score_text, audit_chat_jsonl_for_banned):
        setattr(module, function.__name__, function)
    return module


def picture(number: int, path: str) -> list[str]:
    # What the grader has just made gets a new name each time, and its verdict would never hold.
    made = os.path.abspath(path).startswith(os.environ["TMPDIR"])
    with open(path, "rb") as file:
        content = base64.b64encode(file.read(PICTURE_LIMIT)).decode()
    return [f"number {number}" if made else os.path.basename(path), content]


if __name__ == "__main__":
    main()
