"""A results folder as the checks of `verify` read it, with slow work cached by content."""

import hashlib
import json
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

from recipes.core.grading.results import Results
from recipes.core.system import paths
from recipes.core.system.files import MB, decode, read_text, unix_line_ends
from recipes.core.system.problems import BadInput
from recipes.tools.cache import cached

T = TypeVar("T")
_one_at_a_time = threading.Semaphore()  # more threads would only slow the screen down


class Evidence:
    """With `on_ready`, slow work runs in the background, and it is called when some ends."""

    def __init__(self, results: Results, on_ready: Callable[[], None] | None = None) -> None:
        self.results = results
        self.workspace = results.workspace
        self.unchecked: list[str] = []
        self.failures: list[str] = []
        """The checks that could not run because a tool failed."""
        self.pending = False
        """Whether a check was left out because it would have had to wait."""
        self.undecodable: dict[str, str] = {}
        """Why a file is not text, by its name."""
        self._on_ready = on_ready
        self._digests: dict[str, str] = {}

    def names(self, folder: str = "") -> list[str]:
        try:
            found = sorted(os.listdir(self.results.path(folder)))
        except OSError:
            return []
        return [f"{folder}/{name}" if folder else name for name in found]

    def data(self, name: str) -> bytes | None:
        return self.results.data(name)

    def text(self, name: str) -> str | None:
        """As a person reads it, with any line ends. None if it is missing, or is not text."""
        if (data := self.data(name)) is None:
            return None
        try:
            return unix_line_ends(decode(data, "it"))
        except BadInput as problem:
            self.undecodable[name] = f"It was not checked. {problem}"
            return None

    def input(self, name: str) -> str:
        """One of the task's own files, if the folder came with them."""
        try:
            return read_text(self.workspace.root / name, 8 * MB)
        except BadInput:
            return ""

    def digest(self, name: str) -> str:
        if name not in self._digests:
            self._digests[name] = hashlib.sha256(self.data(name) or b"").hexdigest()
        return self._digests[name]

    def kept(self, about: object, work: Callable[[], T], *, slow: bool = True) -> T:
        """The cached result of `work`, which depends only on `about`. Both must be JSON values."""
        code = _code_version(work.__module__), _code_version(__name__)
        key = hashlib.sha256(json.dumps([work.__module__, code, about]).encode()).hexdigest()
        file = paths.cache() / "verify" / f"{key}.json"
        on_ready = self._on_ready if slow else None
        slots = _one_at_a_time if on_ready else threading.Semaphore()
        return cast(T, cached(file, work, slots, on_ready)())


@cache
def _code_version(module: str) -> int:
    """When the code beside a module last changed, which invalidates its cached results."""
    folder = Path(sys.modules[module].__file__ or "").parent
    return max((path.stat().st_mtime_ns for path in folder.glob("*.py")), default=0)
