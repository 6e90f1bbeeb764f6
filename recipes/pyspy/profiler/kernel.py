"""What the kernel knows of a process: its children, and when each of its threads was running."""

import contextlib
import os
import re
import sys
import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import psutil

from recipes.pyspy.recording.python_processes import image as image

TICK_S = 1 / os.sysconf("SC_CLK_TCK")
HAS_PROC = os.path.exists("/proc/self/task")
_LISTS_CHILDREN = os.path.exists(f"/proc/self/task/{os.getpid()}/children")
_STATUS = re.compile(rb"\nState:\s+(\S)")
_SWITCHES = re.compile(rb"\nvoluntary_ctxt_switches:\s+(\d+)")
# A thread that is stopped was stopped by the profiler, and would have been running.
_RUNNING_STATES = b"RTt"


class State(Enum):
    RUNNING = "running"
    """On a processor, or ready for one."""
    WAITING = "waiting"
    MIXED = "mixed"
    """It fell asleep or woke between two readings."""


class Reading(NamedTuple):
    at: float
    running: bool
    switches: int
    """How often it has gone to sleep."""
    busy: float | None
    """Its seconds on a processor and in the queue for one, where the kernel counts them."""
    queued: float = 0.0
    """The part of `busy` in the queue."""


@dataclass
class Activity:
    """One thread's states, from readings a few milliseconds apart."""

    first: Reading
    last: Reading
    gone_at: float | None = None
    stack_pointer: int | None = None
    mixed_seconds: float = 0.0
    mixed_running: float = 0.0
    _starts: list[float] = field(default_factory=list)
    _states: list[State] = field(default_factory=list)

    def add(self, reading: Reading) -> None:
        last, self.last = self.last, reading
        state = State.RUNNING if reading.running else State.WAITING
        if (reading.running, reading.switches) != (last.running, last.switches):
            state, seconds = State.MIXED, reading.at - last.at
            self.mixed_seconds += seconds
            if reading.busy and last.busy:
                self.mixed_running += reading.busy - last.busy
            else:
                self.mixed_running += seconds * (reading.running + last.running) / 2
        if self._states[-1:] != [state]:
            self._starts.append(last.at)
            self._states.append(state)

    def unchanged_since(self, moment: float) -> float:
        """The end of the last wait before a moment of running, or of the last run before a wait."""
        at = bisect_right(self._starts, moment) - 1
        if at < 0 or self._states[at] is State.MIXED:
            return 0.0
        alike = (self._states[at], State.MIXED)
        while at and self._states[at - 1] in alike:
            at -= 1
        return self._starts[at] if at else 0.0

    def between(self, start: float, end: float) -> Iterator[tuple[float, float, State]]:
        """That time, cut where the state changed. Beyond the readings, the nearest one holds."""
        if not self._states:
            yield start, end, State.RUNNING if self.last.running else State.WAITING
            return
        at = max(bisect_right(self._starts, start) - 1, 0)
        while start < end:
            until = min(end, self._starts[at + 1]) if at + 1 < len(self._starts) else end
            yield start, until, self._states[at]
            start, at = until, at + 1


def read_threads(pid: int, now: float) -> dict[int, Reading]:
    """By thread id. Empty if the process has gone, or where there is no /proc."""
    readings = {}
    for thread in _threads(pid):
        status = _read(f"/proc/{pid}/task/{thread}/status")
        if (state := _STATUS.search(status)) and state[1] not in b"ZX":
            switches = _SWITCHES.search(status)
            times = _read(f"/proc/{pid}/task/{thread}/schedstat").split()[:2]
            readings[int(thread)] = Reading(
                now,
                state[1] in _RUNNING_STATES,
                int(switches[1]) if switches else 0,
                sum(map(int, times)) / 1e9 if times else None,
                int(times[1]) / 1e9 if times else 0.0,
            )
    return readings


def queued_share(activities: Iterable[Activity]) -> float | None:
    """How much of their running was in the queue. None where the kernel doesn't say."""
    busy = queued = 0.0
    for each in activities:
        busy += (each.last.busy or 0) - (each.first.busy or 0)
        queued += each.last.queued - each.first.queued
    return round(queued / busy, 4) if 0 <= queued < busy else None


def stack_pointer(pid: int, thread: int) -> int | None:
    """The kernel tells it only while the thread waits."""
    fields = _read(f"/proc/{pid}/task/{thread}/syscall").split()
    return int(fields[-2], 16) if len(fields) > 2 else None


def processor_seconds(pid: int) -> float:
    """Of the main thread; zero where the kernel doesn't say."""
    return int((_read(f"/proc/{pid}/schedstat").split() or [b"0"])[0]) / 1e9


def started_at(pid: int) -> float:
    """On the monotonic clock; zero where the kernel doesn't say."""
    fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
    if sys.platform != "linux" or len(fields) < 20:
        return 0.0
    return time.monotonic() - time.clock_gettime(time.CLOCK_BOOTTIME) + int(fields[19]) * TICK_S


def descendants(pid: int) -> list[int]:
    if not _LISTS_CHILDREN:
        with contextlib.suppress(psutil.Error):
            return [each.pid for each in psutil.Process(pid).children(recursive=True)]
        return []
    found = [pid]
    for parent in found:
        for thread in _threads(parent):
            found += map(int, _read(f"/proc/{parent}/task/{thread}/children").split())
    return found[1:]


def _threads(pid: int) -> list[str]:
    try:
        return os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""
