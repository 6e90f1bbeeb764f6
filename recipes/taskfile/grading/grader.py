"""Running a task file's grade() in a child process, within limits. It is not a sandbox."""

import base64
import contextlib
import hashlib
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

import psutil

from recipes.core.grading.verdicts import Judge, JudgeRequest
from recipes.core.system import paths, settings
from recipes.core.system.files import MB
from recipes.core.system.keys import key_name
from recipes.core.system.problems import BadInput, Problem
from recipes.core.system.processes import ProcessGroup
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.grading import consent
from recipes.taskfile.reading.location import plain_path, relocated
from recipes.taskfile.reading.reader import Task

PASSED_ON = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TESSDATA_PREFIX")
MESSAGE_LIMIT = 256 * MB
RESULT_LIMIT = MB
MAX_INQUIRIES = 100
LOOK_EVERY_S = 0.1


@dataclass(frozen=True)
class Limits:
    timeout: float = 60
    memory_mb: float = 2048
    python: str = sys.executable

    @classmethod
    def chosen(cls) -> "Limits":
        table = settings.section("grader")
        for name, value in table.items():
            number = isinstance(value, int | float) and 0 < value < 1e9
            if not {"timeout": number, "memory_mb": number, "python": value == str(value)}.get(
                name
            ):
                raise BadInput(
                    f"In {paths.settings_file()}, grader.{name} can't be {value!r}.",
                    "[grader] takes timeout and memory_mb as numbers, and python as a path.",
                )
        return cls(**table)


@dataclass(frozen=True)
class Graded:
    scores: Mapping[str, Any] = field(default_factory=dict)
    failure: str = ""
    warnings: tuple[str, ...] = ()
    basis: str = ""
    judge_failed: bool = False


def run_grader(task: Task, workspace: Workspace, judge: Judge | None, niceness: int = 0) -> Graded:
    """Without a judge, `_judge_helper` can't be imported."""
    if task.grader is None or consent.is_needed(task):
        raise Problem(f"The grader in {task.path.name} has not been allowed to run.")
    limits = Limits.chosen()
    try:
        with plain_path(workspace) as place, _child(workspace, limits) as (child, line):
            order = {
                "code": "\n" * (task.grader.line - 1) + relocated(task.grader.text, place),
                "workspace": place,
                "niceness": niceness,
                "judged": judge is not None,
                "memory": int(limits.memory_mb * MB),
            }
            real = json.dumps(str(workspace.root))[1:-1]
            left_s = limits.timeout
            try:
                line.send_bytes(json.dumps(order).encode())
                for _ in range(MAX_INQUIRIES + 1):
                    left_s = _wait(child, line, left_s, limits)  # the judge's time is not counted
                    said = line.recv_bytes(MESSAGE_LIMIT).decode()
                    message = json.loads(said.replace(json.dumps(place)[1:-1], real))
                    if not (judge and "questions" in message):
                        return _ending(message, len(said), task, limits)
                    line.send_bytes(json.dumps(_answer(judge, message)).encode())
            except (EOFError, OSError):
                raise Problem(f"grade() ended without a result ({_how_it_ended(child)}).") from None
            raise Problem(f"grade() called the judge more than {MAX_INQUIRIES} times.")
    except Problem as problem:
        return Graded(failure=" ".join(str(problem).split("\n")))


@contextlib.contextmanager
def _child(
    workspace: Workspace, limits: Limits
) -> Iterator[tuple["subprocess.Popen[bytes]", Connection]]:
    family = ProcessGroup("grader", secrets.token_hex(12), signal.SIGKILL)
    with contextlib.ExitStack() as stack:
        scratch = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="opsconsole-", ignore_cleanup_errors=True)
        )
        ours, theirs, lifeline, held = map(stack.enter_context, (*Pipe(), *Pipe(duplex=False)))
        environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        environment |= {"HOME": scratch, "TMPDIR": scratch, "PYTHONDONTWRITEBYTECODE": "1"}
        environment |= {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}
        numbers = [theirs.fileno(), lifeline.fileno()]
        script = Path(__file__).with_name("child.py")
        python = os.path.expanduser(limits.python)
        try:
            child = subprocess.Popen(
                [python, "-I", "-B", "-X", "utf8", script, *map(str, numbers)],
                cwd=workspace.root if workspace.root.is_dir() else scratch,
                env=environment | family.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=numbers,
                start_new_session=True,
            )
        except OSError as error:
            raise Problem(
                f"Can't start grade() with {python}: {error.strerror}.", _setting("python")
            ) from error
        theirs.close()
        try:
            yield child, ours
        finally:
            held.close()
            with contextlib.suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
            family.stop()  # what has left the process group
            child.wait()


def _wait(
    child: "subprocess.Popen[bytes]", line: Connection, left_s: float, limits: Limits
) -> float:
    """Until it says something. Gives the time that is left."""
    deadline = time.monotonic() + left_s
    while not line.poll(LOOK_EVERY_S):
        if child.poll() is not None and not line.poll():
            raise EOFError
        if time.monotonic() > deadline:
            raise Problem(
                f"grade() timed out: it was stopped after {limits.timeout:g} s.",
                _setting("timeout"),
            )
        if _memory(child) > limits.memory_mb * MB:
            raise _out_of_memory(limits)
    return deadline - time.monotonic()


def _memory(child: "subprocess.Popen[bytes]") -> int:
    """The kernel's limit is for each process alone, and macOS does not keep it."""
    with contextlib.suppress(psutil.Error):
        first = psutil.Process(child.pid)
        return sum(each.memory_info().rss for each in (first, *first.children(recursive=True)))
    return 0


def _out_of_memory(limits: Limits) -> Problem:
    cause = f"grade() ran out of memory: the limit is {limits.memory_mb:g} MB."
    return Problem(cause, _setting("memory_mb"))


def _how_it_ended(child: "subprocess.Popen[bytes]") -> str:
    try:
        status = child.wait(1)
    except subprocess.TimeoutExpired:
        return f"it closed its connection, or sent over {MESSAGE_LIMIT // MB} MB"
    return f"exit status {status}" if status >= 0 else f"signal {-status}"


def _setting(name: str, aim: str = "change that") -> str:
    return f"Set {name} under [grader] in {paths.settings_file()} to {aim}."


def _answer(judge: Judge, message: dict[str, Any]) -> dict[str, Any]:
    pictures = tuple((name, base64.b64decode(data)) for name, data in message.pop("pictures", ()))
    topic = hashlib.sha256(json.dumps(message).encode()).hexdigest()
    request = replace(JudgeRequest(**message), pictures=pictures, topic=topic)
    verdicts = judge(request)
    answers = {key: verdicts.answers.get(key, 0.0) for key in request.questions}
    return {**answers, "judge_method": verdicts.method}


def _ending(message: dict[str, Any], size: int, task: Task, limits: Limits) -> Graded:
    lacking = ", ".join(sorted(set(message["lacking"]) - {"_judge_helper"}))
    install = _setting("python", "use a Python that has it")
    if message.get("raised") == "MemoryError":
        raise _out_of_memory(limits)
    if kind := message.get("raised"):
        where = f" on line {message['line']} of {task.path.name}" if message["line"] else ""
        if callers := ", ".join(map(str, message["callers"])):
            where += f" (called from line {callers})"
        if kind != "ModuleNotFoundError":
            raise Problem(f"grade() raised {kind}{where}: {message['message']}".rstrip(": .") + ".")
        if "_judge_helper" in message["message"]:
            raise Problem(
                f"grade() needs a judge: it imports _judge_helper{where}.",
                f"Ask one ({key_name('console.judge')} in the console, or --judge), "
                "or pass --verdicts.",
            )
        raise Problem(f"grade() lacks a module{where}: {message['message']}.", install)
    if size > RESULT_LIMIT:
        raise Problem(f"grade() returned more than the limit of {RESULT_LIMIT // MB} MB.")
    if not isinstance(scores := message["returned"], dict):
        raise Problem(f"grade() returned {scores!r:.60} in place of a dict of scores.")
    warning = f"grade() went on without the module {lacking}, so its score may differ. {install}"
    return Graded(scores, warnings=(warning,) * bool(lacking))
