"""A results folder as the checks of `verify` read it, with slow work kept by content."""

import contextlib
import hashlib
import json
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from recipes.core.grading.results import Results
from recipes.core.system import paths
from recipes.core.system.files import MB, decode, read_bytes, read_text, write_atomically
from recipes.core.system.problems import BadInput

T = TypeVar("T")
MAX_IN_MEMORY = 500

_work: dict[str, Future[Any]] = {}
_lock = threading.Lock()
_one_at_a_time = threading.Lock()


class NotReady(Exception):
    """Slow work goes on in the background. The check is left out until that has ended."""


class Evidence:
    """With `on_ready`, nothing waits for slow work, and that is called when some has ended."""

    def __init__(self, results: Results, on_ready: Callable[[], None] | None = None) -> None:
        self.results = results
        self.workspace = results.workspace
        self.unchecked: list[str] = []
        self.pending = False
        """Whether a check was left out because it would have had to wait."""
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
        """As a person reads it, whatever its encoding and line ends."""
        data = self.data(name)
        return None if data is None else decode(data).replace("\r\n", "\n").replace("\r", "\n")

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
        """The result of `work`, which depends on `about` alone. Both must be fit for JSON."""
        code = _stamp(work.__module__), _stamp(__name__)
        key = hashlib.sha256(json.dumps([work.__module__, code, about]).encode()).hexdigest()
        path = paths.cache() / "verify" / f"{key}.json"
        with _lock:
            new = key not in _work
            result = _work.setdefault(key, Future())
            if len(_work) > MAX_IN_MEMORY:
                del _work[next(iter(_work))]
        on_ready = self._on_ready if slow else None
        if new:
            try:
                result.set_result(json.loads(read_bytes(path, 64 * MB)))
            except (BadInput, ValueError):
                if on_ready:
                    threading.Thread(target=_queue, args=(work, result, path), daemon=True).start()
                else:
                    _do(work, result, path)
        if on_ready and not result.done():
            result.add_done_callback(lambda _: on_ready())
            raise NotReady
        return cast(T, result.result())


def _queue(work: Callable[[], object], result: Future[Any], path: Path) -> None:
    with _one_at_a_time:  # more threads would only take the screen's turns
        _do(work, result, path)


def _do(work: Callable[[], object], result: Future[Any], path: Path) -> None:
    try:
        text = json.dumps(work())
    except Exception as error:
        if isinstance(error, NotReady):
            with _lock:
                _work.pop(path.stem, None)
        result.set_exception(error)
        return
    if text != '""':  # what OCR gives when it was cut short
        with contextlib.suppress(OSError):
            write_atomically(path, text)
    result.set_result(json.loads(text))


@cache
def _stamp(module: str) -> int:
    """When the code beside a module last changed, so that no other release's answer is taken."""
    folder = Path(sys.modules[module].__file__ or "").parent
    return max((path.stat().st_mtime_ns for path in folder.glob("*.py")), default=0)
