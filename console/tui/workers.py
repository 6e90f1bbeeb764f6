"""Background work that neither outlives its widget nor holds up quitting."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from textual.widget import Widget

T = TypeVar("T")


class WorkerOwner(Widget):
    """Cancels its workers before its children are removed. Textual does so only afterwards."""

    async def _message_loop_exit(self) -> None:
        self.workers.cancel_node(self)
        await super()._message_loop_exit()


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
