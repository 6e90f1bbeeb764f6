"""Slow work that can't be interrupted, and that quitting must not wait for."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def in_daemon_thread(work: Callable[[], T]) -> T:
    """As `asyncio.to_thread`, whose threads the interpreter would join at its end."""
    outcome: Future[T] = Future()

    def do() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

    threading.Thread(target=do, daemon=True).start()
    return await asyncio.wrap_future(outcome)
