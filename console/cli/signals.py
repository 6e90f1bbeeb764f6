"""Ending in good order when a command is told to end."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import Iterator

from recipes.core.system.signals import SIGNAL_STATUS_BASE


@contextlib.contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Turn the first signal into an exit that runs the clean-up, and ignore any further one."""

    def stop(number: int, _: object) -> None:
        for each in numbers:
            signal.signal(each, signal.SIG_IGN)
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            raise SystemExit(SIGNAL_STATUS_BASE + number) from None
        # Raised inside whichever task is running, it would break into the others' clean-up.
        loop.call_soon_threadsafe(sys.exit, SIGNAL_STATUS_BASE + number)

    usual = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    numbers = [each for each in usual if signal.getsignal(each) is not signal.SIG_IGN]
    before = {each: signal.signal(each, stop) for each in numbers}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
