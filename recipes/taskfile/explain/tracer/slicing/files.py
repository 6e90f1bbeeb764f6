"""The files that a grader looked for or read."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import types
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from ..recording.snapshots import UNKNOWN
from ..recording.syntax import called, last_operand
from .trace import Event, Trace

TASK_WORKSPACE = "/tmp_workspace"
PROBES = frozenset({"exists", "is_file", "is_dir", "isfile", "isdir", "lexists", "access"})
LISTINGS = frozenset({"glob", "rglob", "iglob", "iterdir", "listdir", "scandir", "walk"})
FOLDER_CALLS = frozenset({"is_dir", "isdir", "iterdir", "listdir", "scandir", "walk"})
READS = re.compile(
    r"open|read(_\w+)?|load(_\w+|txt)?|parse|imread|connect|stat|getsize|from_file|run_path"
    r"|\w*Reader|Document|Presentation|ZipFile|ExcelFile"
)
MAX_PATH_LENGTH = 400
SAMPLE_LENGTH = 30_000


@dataclass(frozen=True)
class FileAccess:
    path: str
    """Relative to the workspace if it is inside. A glob has its pattern at the end."""
    call: str

    @property
    def is_probe(self) -> bool:
        return self.call in PROBES

    @property
    def is_listing(self) -> bool:
        return self.call in LISTINGS

    @property
    def is_glob(self) -> bool:
        return self.call.endswith("glob")

    @property
    def is_folder(self) -> bool:
        return self.call in FOLDER_CALLS


class Files:
    def __init__(self, trace: Trace, workspace: str, given: Sequence[str]) -> None:
        self.trace = trace
        self.workspace = os.path.abspath(workspace)
        self._given = tuple(given)
        self._roots = [self.workspace, os.path.realpath(workspace), TASK_WORKSPACE]
        self._copies: dict[str, str] = {}
        """Where the grader copied a part of the workspace to, and that part's own path."""
        for call in trace.program.calls:
            if called(call) in ("copytree", "copy", "copy2", "copyfile") and len(call.args) > 1:
                for event in trace.between(call):
                    source, copy = (_as_path(each.value) for each in trace.arguments(event)[:2])
                    if source and copy and os.path.isabs(self.relative(copy)):
                        self._copies[os.path.abspath(copy)] = self.relative(source)

    def relative(self, path: str) -> str:
        path = os.path.abspath(path)
        for root, name in (*self._copies.items(), *((root, "") for root in self._roots)):
            if path == root or path.startswith(root + os.sep):
                return os.path.normpath(os.path.join(name, path[len(root) + 1 :]))
        return path

    def located(self, path: str) -> str:
        return os.path.join(self.workspace, path)

    def shorten(self, text: str) -> str:
        """The text with the paths in it made relative to the workspace."""
        for root in sorted((*self._copies, *self._roots), key=len, reverse=True):
            text = text.replace(root + os.sep, "")
        return text

    def is_given(self, path: str) -> bool:
        """Whether the task supplies the file, as an input or as its answers."""
        return any(path == each or path.startswith(each + "/") for each in self._given)

    def given_text(self) -> str:
        """The start of the first few files that the task supplies."""
        texts = []
        for path in filter(os.path.isfile, map(self.located, self._given[:10])):
            with contextlib.suppress(OSError), open(path, errors="replace") as file:
                texts.append(file.read(SAMPLE_LENGTH))
        return "\n".join(texts)

    def module_file(self, value: Any) -> str:
        """The file of the workspace that defines this module, function or class, if one does."""
        if isinstance(value, type):
            value = sys.modules.get(value.__module__)
        if isinstance(value, types.ModuleType):
            path = vars(value).get("__file__")
        elif isinstance(value, types.FunctionType):
            path = value.__code__.co_filename
        else:
            return ""
        relative = self.relative(path) if isinstance(path, str) and path.endswith(".py") else ""
        return "" if os.path.isabs(relative) else relative

    def is_answer(self, path: str) -> bool:
        """Whether the file is one that only the grader sees."""
        return path.startswith("gt/")

    def touch(self, call: Event) -> FileAccess | None:
        name = "" if call.whole else called(call.node)
        if not _is_file_call(name) or self.trace.returned(call):
            return None
        values = [each.value for each in self.trace.inputs(call)]
        if name == "read" and len(values) > 1:  # a parser that is given a path
            values = values[1:]
        path = _as_path(values[0]) if values else None
        if path and name == "connect" and path.startswith("file:"):
            path = path.removeprefix("file:").partition("?")[0]
        if not path:
            return None
        is_sure = name in PROBES or name in LISTINGS or name == "open"
        if not (is_sure or isinstance(values[0], PurePath) or path.startswith(tuple(self._roots))):
            return None
        second = values[1] if len(values) > 1 and isinstance(values[1], str) else ""
        if name == "open" and second[:1] in ("w", "a", "x") and len(second) <= 3:
            return None
        if name.endswith("glob") and second:
            path = os.path.join(path, "**" if name == "rglob" else "", second)
        return FileAccess(self.relative(path), name)

    def attempts(self) -> Iterator[tuple[Event, FileAccess]]:
        """Every look at a file, those that raised too, in order."""
        calls = [
            Event(ready.time + 1, call, UNKNOWN)
            for call in self.trace.program.calls
            if _is_file_call(called(call))
            for ready in self.trace.between(last_operand(call))
        ]
        for call in sorted(calls, key=lambda event: event.time):
            if touch := self.touch(call):
                yield call, touch


def _is_file_call(name: str) -> bool:
    return name in PROBES or name in LISTINGS or bool(READS.fullmatch(name))


def _as_path(value: Any) -> str | None:
    text = str(value) if isinstance(value, PurePath) else value
    if isinstance(text, str) and len(text) < MAX_PATH_LENGTH and text.isprintable():
        return text
    return None
