"""Notes which files a grader looks for, and which of its values were parsed from the work."""

from __future__ import annotations

import contextlib
import csv
import importlib
import json
import os
import sys
from collections.abc import KeysView
from typing import Any

from ..formats.documents import TABLES, YAML, Document, containers, suffix_of, table_of, text_of
from .observation import Observation, Place
from .rewrite import FILE

PROGRAM_EVENTS = frozenset({"subprocess.Popen", "os.system", "os.fork", "os.spawn"})
WRITE_EVENTS = frozenset(
    {"os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.symlink", "os.link", "os.truncate"}
    | {"shutil.rmtree", "sqlite3.connect"}
)
MAX_CONTAINERS = 2000


class FileWatch:
    """It hooks into this process for good, and is active only while `seen` is set."""

    def __init__(self, workspace: str) -> None:
        self._workspace = workspace
        self.seen: Observation | None = None
        self._work: dict[str, bytes] = {}
        self._places: dict[int, tuple[Any, Place]] = {}
        self._headers: dict[frozenset[str], str] = {}
        self._yaml_values: dict[str, Any] = {}
        stat, loads = os.stat, json.loads

        def noted_stat(path: Any, *given: Any, **named: Any) -> Any:
            self._looked_for(path)
            return stat(path, *given, **named)

        def noted_loads(text: Any, *given: Any, **named: Any) -> Any:
            if self.seen:
                self.seen.parsed_json = True
            value = loads(text, *given, **named)
            if self.seen:
                self._parsed(text, value)
            return value

        os.stat, json.loads = noted_stat, noted_loads  # type: ignore[assignment]
        sys.addaudithook(self._event)

    def watch_yaml(self) -> None:
        """PyYAML's other ways of loading one document all call `load`."""
        with contextlib.suppress(ImportError):
            yaml: Any = importlib.import_module("yaml")
            load = yaml.load

            def noted_load(*given: Any, **named: Any) -> Any:
                value = load(*given, **named)
                for name, own in self._yaml_values.items():
                    if self.seen and name in self.seen.read and own == value:
                        self._note_places(name, value)
                return value

            yaml.load = noted_load

    def begin(self, seen: Observation, work: dict[str, bytes]) -> None:
        self._work, self._places, self._headers = work, {}, {}
        self._yaml_values = {
            name: Document(name, data).value
            for name, data in work.items()
            if suffix_of(name) in YAML
        }
        for name, data in work.items():
            if suffix_of(name) in TABLES:
                try:
                    header = table_of(name, data.partition(b"\n")[0])[0]
                except (IndexError, csv.Error):
                    continue
                self._headers[frozenset(header)] = name
        self.seen = seen

    def relative(self, path: Any) -> str:
        """From the workspace. Empty for the workspace itself and for what is outside."""
        whole = os.path.normpath(os.path.join(self._workspace, os.fsdecode(path)))
        inside = whole.startswith(self._workspace + "/")
        return whole[len(self._workspace) + 1 :] if inside else ""

    def place_of(self, value: Any) -> Place | None:
        """Where an object, a table's row or a collection of their names comes from."""
        if known := self._places.get(id(value)):
            return known[1] if isinstance(value, dict) else None
        if len(value) > 100 or not all(isinstance(each, str) for each in value):
            return None
        names = frozenset(value)
        if name := self._headers.get(names):
            return name, ()
        if isinstance(value, (set, frozenset, KeysView)) or (isinstance(value, dict) and value):
            for each, place in self._places.values():
                if isinstance(each, dict) and each.keys() == names:
                    return place
        return None

    def note_copy(self, original: Any, copy: Any) -> None:
        if known := self._places.get(id(original)):
            self._places[id(copy)] = copy, known[1]

    def _parsed(self, text: Any, value: Any) -> None:
        wanted = (text if isinstance(text, str) else text_of(bytes(text))).strip()
        for name, data in self._work.items():
            if name in self.seen.read and text_of(data).strip() == wanted:  # type: ignore[union-attr]
                self._note_places(name, value)

    def _note_places(self, name: str, value: Any) -> None:
        for path, each in containers(value, MAX_CONTAINERS):
            self._places[id(each)] = each, (name, path)

    def _looked_for(self, path: Any) -> str:
        if not self.seen or not isinstance(path, (str, bytes, os.PathLike)):
            return ""
        name = self.relative(path)
        if name and name not in self.seen.sought:
            frame: Any = sys._getframe()
            while frame and frame.f_code.co_filename != FILE:
                frame = frame.f_back
            self.seen.sought[name] = frame.f_lineno if frame else 0
        return name

    def _event(self, event: str, details: tuple[Any, ...]) -> None:
        if not (seen := self.seen):
            return
        if event == "open":
            if name := self._looked_for(details[0]):
                writes = bool(details[2] & (os.O_WRONLY | os.O_RDWR))
                (seen.wrote if writes else seen.read).add(name)
                seen.may_have_written |= writes
        elif event in PROGRAM_EVENTS:
            seen.programs += 1
            seen.may_have_written = True
        elif event in WRITE_EVENTS:
            seen.may_have_written = True
