"""Recording a command without blocking the event loop."""

import asyncio
import subprocess
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from recipes.pyspy.profiler.sampler import Options
from recipes.pyspy.profiler.session import Recording, record_command


async def record(
    command: Sequence[str], options: Options, should_stop: Callable[[], bool], **popen: Any
) -> Recording:
    """Cancelling stops the command, and waits until it has gone."""
    cancelled = threading.Event()
    work = partial(
        record_command,
        command,
        options,
        should_stop=lambda: cancelled.is_set() or should_stop(),
        stdin=subprocess.DEVNULL,
        **popen,
    )
    recording = asyncio.get_running_loop().run_in_executor(None, work)
    try:
        return await asyncio.shield(recording)
    finally:
        cancelled.set()
        await asyncio.wait([recording])
