"""The results of slow work, cached in memory and on disk. A failure is never cached."""

import contextlib
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from recipes.core.grading.results import NotReady
from recipes.core.system.files import MB, read_bytes, write_atomically
from recipes.core.system.problems import BadInput

MAX_IN_MEMORY = 500

_results: dict[Path, Future[Any]] = {}
_last_failures: dict[Path, Future[Any]] = {}
_lock = threading.RLock()


def cached(
    file: Path,
    work: Callable[[], Any],
    slots: threading.Semaphore,
    on_ready: Callable[[], None] | None = None,
) -> Callable[[], Any]:
    """Start `work` in a thread, unless `file` has its result as JSON. Return a getter for that.

    With `on_ready`, the getter raises `NotReady` instead of waiting, and `on_ready` is called when
    it is worth asking again.
    """
    with _lock:
        failure = _last_failures.get(file)
        if not (result := _results.get(file)):
            result = _results[file] = Future()
            try:
                result.set_result(json.loads(read_bytes(file, 64 * MB)))
            except (BadInput, ValueError):
                threading.Thread(target=_run, args=(file, work, slots, result), daemon=True).start()
        if len(_results) > MAX_IN_MEMORY:
            del _results[next(iter(_results))]
    if result.done() or not on_ready:
        return result.result
    if failure:
        # Announcing a repeated failure would make the caller ask, and so retry, forever.
        result.add_done_callback(lambda retry: retry.exception() or on_ready())
        return failure.result
    result.add_done_callback(lambda _: on_ready())

    def get() -> Any:
        if not result.done():
            raise NotReady
        return result.result()

    return get


def _run(
    file: Path, work: Callable[[], Any], slots: threading.Semaphore, result: Future[Any]
) -> None:
    try:
        with slots:
            text = json.dumps(work())
    except Exception as error:
        with _lock:
            _results.pop(file, None)
            _last_failures[file] = result
            result.set_exception(error)
        return
    with contextlib.suppress(OSError):
        write_atomically(file, text)
    result.set_result(json.loads(text))
