"""One run: executing the task's code, calling its grade(), and reporting how that ended."""

from __future__ import annotations

import builtins
import importlib.abc
import importlib.util
import inspect
import os
import socket
import sys
import threading
import traceback
import types
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

from . import chat, judge_helper
from .channel import Channel

FILE = "<task file>"
MAX_DEPTH = 20


def run(console: Channel, order: dict[str, Any], tracer: str) -> None:
    pid, lock, before = os.getpid(), threading.Lock(), set(sys.modules)

    def ask_console(message: dict[str, Any]) -> Any:
        with lock:
            console.send(message)
            return console.receive()

    os.chdir(order["workspace"])
    # None in its place makes the import fail.
    helper: Any = judge_helper.module(ask_console, order["workspace"]) if order["judged"] else None
    sys.modules[judge_helper.NAME] = helper
    relay = chat.install(ask_console, order["chat"])
    sys.meta_path.insert(0, SourceImporter(order["modules"]))
    before.update(order["modules"])  # the warm process can't preload these
    lacking: list[str] = []
    hosts = note_hosts()
    try:
        value, report = grade(order, new_namespace(lacking), tracer)
        ending = {"returned": plain(value), "trace": report}
    except BaseException as error:
        ending = describe(error)
    if os.getpid() == pid:  # the grader may have forked
        ending["lacking"], ending["hosts"] = lacking, hosts
        ending["wanted_judge"] = relay.wanted
        ending["imported"] = [name for name in list(sys.modules) if name not in before]
        with lock:
            console.send(ending)


class SourceImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports the modules whose source came with the order."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        return importlib.util.spec_from_loader(name, self) if name in self.sources else None

    def exec_module(self, module: types.ModuleType) -> None:
        name = module.__name__
        exec(compile(self.sources[name], f"{name}.py", "exec", dont_inherit=True), vars(module))


@lru_cache(8)
def compiled(code: str) -> types.CodeType:
    return compile(code, FILE, "exec", dont_inherit=True)


@cache
def load_tracer(folder: str) -> types.ModuleType:
    path = os.path.join(folder, "__init__.py")
    spec = importlib.util.spec_from_file_location("opsconsole_tracer", path)
    assert spec and spec.loader
    tracer = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tracer)
    return tracer


def new_namespace(lacking: list[str]) -> dict[str, Any]:
    def importing(name: str, *arguments: Any, **named: Any) -> Any:
        """Record each missing module, since a grader may catch the error and just score lower."""
        try:
            return __import__(name, *arguments, **named)
        except ModuleNotFoundError as error:
            lacking.append(error.name or name)
            raise

    module = sys.modules["grader"] = types.ModuleType("grader")
    vars(module)["__builtins__"] = {**vars(builtins), "__import__": importing}
    return vars(module)


def note_hosts() -> list[str]:
    """The list that gets each host that the grader looks up."""
    hosts: list[str] = []
    look_up = socket.getaddrinfo

    def getaddrinfo(host: Any, *arguments: Any, **named: Any) -> Any:
        hosts.append(str(host))
        return look_up(host, *arguments, **named)

    socket.getaddrinfo = getaddrinfo
    return hosts


def grade(order: dict[str, Any], namespace: dict[str, Any], tracer: str) -> tuple[Any, Any]:
    """What grade() returns, and the tracer's report."""
    code, workspace = order["code"], order["workspace"]

    def call() -> Any:
        if not callable(function := namespace.get("grade")):
            raise NameError("the Automated Checks define no grade()")
        return call_with(function, order["transcript"], workspace)

    if order["trace"] is None:
        exec(compiled(code), namespace)
        return call(), None
    value, report = load_tracer(tracer).run(code, FILE, namespace, call, workspace, order["trace"])
    return value, report


def call_with(function: Callable[..., Any], transcript: list[Any], workspace: str) -> Any:
    """Some runners pass (transcript, workspace_path) in order, and others by name."""
    parameters = list(inspect.signature(function).parameters.values())
    plain_ones = [
        each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    kinds = {each.kind for each in parameters}
    names = [each.name for each in plain_ones]
    required = [each.name for each in plain_ones if each.default is each.empty]
    given: dict[str, Any] = {name: workspace for name in names if "workspace" in name}
    given.update({name: transcript for name in names if "transcript" in name})
    if not given and len(required) != 1:
        takes_any = inspect.Parameter.VAR_POSITIONAL in kinds
        if len(names) >= 2 or (takes_any and inspect.Parameter.VAR_KEYWORD not in kinds):
            return function(transcript, workspace)
    for name in required:
        has_workspace = any(value is workspace for value in given.values())
        given.setdefault(name, transcript if has_workspace else workspace)
    if inspect.Parameter.VAR_KEYWORD in kinds:
        given = {"transcript": transcript, "workspace_path": workspace, **given}
    ordered = [
        given.pop(each.name, each.default)
        for each in parameters
        if each.kind is each.POSITIONAL_ONLY
    ]
    return function(*ordered, **given)


def describe(error: BaseException) -> dict[str, Any]:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == FILE]
    return {
        "raised": type(error).__name__,
        "message": str(getattr(error, "msg", None) or error)[:500],
        "module": (error.name or "") if isinstance(error, ModuleNotFoundError) else "",
        "callers": lines[-2::-1][:5],
        "line": lines[-1] if lines else getattr(error, "lineno", None),
    }


def plain(value: Any, depth: int = 0) -> Any:
    """What JSON can hold, with NaN and infinity."""
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        value = value.tolist()
    if value is None or isinstance(value, (bool, int, str)):
        return value
    if isinstance(value, Mapping) and depth < MAX_DEPTH:
        return {str(key): plain(each, depth + 1) for key, each in value.items()}
    if isinstance(value, (list, tuple, set)) and depth < MAX_DEPTH:
        return [plain(each, depth + 1) for each in value]
    if hasattr(value, "__float__") and not isinstance(value, complex):
        return float(value)
    return str(value)
