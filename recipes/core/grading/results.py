"""A workspace's result files, read as a grader reads them, but safely on any folder."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from recipes.core.system.files import MB, read_bytes
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.workspace import Workspace

SIZE_LIMIT = 32 * MB


class NotReady(Exception):
    """Slow work is still running in the background."""


class OcrFailed(Problem):
    """tesseract gave no answer, which is not the same as finding no words."""


class OcrReader(Protocol):
    @property
    def available(self) -> bool: ...

    def begin(self, image: bytes) -> Callable[[], str]:
        """Start OCR. The getter returns the text, or raises `NotReady` or `OcrFailed`."""


class Results:
    def __init__(self, workspace: Workspace, reader: OcrReader) -> None:
        self.workspace = workspace
        self.reader = reader
        self.unreadable: dict[str, str] = {}
        """Why a file could not be read, by its name."""
        self.unread: set[str] = set()
        """Screenshots whose OCR is still running."""
        self.ocr_failures: dict[str, str] = {}
        """Why OCR failed, by the screenshot's name."""
        self._data: dict[str, bytes | None] = {}
        self._words: dict[str, Callable[[], str]] = {}

    @property
    def warnings(self) -> dict[str, str]:
        """By file name."""
        note = "It counts as unreadable here; the grader may differ, fail or hang."
        return {name: f"{cause} {note}" for name, cause in self.unreadable.items()} | {
            name: f"{name} was not read, so the score may be too low: {cause}"
            for name, cause in self.ocr_failures.items()
        }

    def path(self, name: str) -> Path:
        return self.workspace.results / name

    def exists(self, name: str) -> bool:
        return os.path.exists(self.path(name))

    def size(self, name: str) -> int:
        return os.path.getsize(self.path(name)) if self.exists(name) else 0

    def data(self, name: str) -> bytes | None:
        """The content; None if the file is missing, or with a warning, if it can't be read."""
        if name not in self._data:
            self._data[name] = None
            try:
                if self.exists(name):
                    self._data[name] = read_bytes(self.path(name), SIZE_LIMIT)
            except BadInput as problem:
                self.unreadable[name] = problem.cause.replace(str(self.path(name)), name)
        return self._data[name]

    def text(self, name: str, errors: str = "strict") -> str:
        """As `Path.read_text` gives it to a grader: a byte-order mark stays, CRLF becomes LF."""
        return io.TextIOWrapper(io.BytesIO(self.data(name) or b""), "utf-8", errors).read()

    def read_ahead(self, *names: str) -> None:
        """Start OCR of several screenshots in parallel."""
        for name in names:
            if name not in self._words and (image := self.data(name)):
                self._words[name] = self.reader.begin(image)

    def words(self, name: str) -> str:
        """The text in a screenshot, in lower case."""
        self.read_ahead(name)
        try:
            return self._words[name]().lower() if name in self._words else ""
        except NotReady:
            self.unread.add(name)
        except OcrFailed as problem:
            self.ocr_failures[name] = f"{problem.cause} {problem.fix}"
        return ""

    def near_miss(self, name: str) -> str:
        """Why a file that seems to be there is not, if that is known."""
        path = self.path(name)
        if path.is_symlink():
            return "it is a link to nothing"
        if path.parent.is_dir() and os.access(path.parent, os.R_OK):
            for other in os.listdir(path.parent):
                if other.lower().strip() in (path.name.lower(), f"{path.name.lower()}.txt"):
                    return f"rename {other}: the name must match exactly"
        return ""

    def why_missing(self, name: str) -> str:
        cause = self.near_miss(name)
        return f"{name} is missing ({cause})" if cause else f"{name} is missing"
