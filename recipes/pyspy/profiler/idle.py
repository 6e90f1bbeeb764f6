"""Leaving out the time that threads spend waiting for work, or for each other.

Eight idle workers would otherwise outweigh the one that works. Such a wait counts only while
nothing else in the program is going on, and then for one thread alone.
"""

import heapq
import linecache
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from recipes.pyspy.profiler.kernel import State
from recipes.pyspy.profiler.timeline import Span, Timeline, is_python
from recipes.pyspy.profiles.formats.speedscope import Frame

JOIN_DELAY_S = 0.25
"""A thread that waits for others starts to do so a little after they start to wait."""

_COORDINATION = re.compile(
    r"/python[\d.]+t?/((threading|queue)\.py|(multiprocessing|concurrent|asyncio)/.*)$"
)
_SELECTORS = re.compile(r"/python[\d.]+t?/selectors\.py$")
_SUBPROCESS = re.compile(r"/python[\d.]+t?/subprocess\.py$")
_JOINS = re.compile(r"(^|\.)(join|result|result_iterator|as_completed|map|_shutdown|_run_once)$")
# Waits that are written in C have no frame, so only the line that calls them shows what they are.
_WAITING_CALL = re.compile(r"\.(get|wait)\(\s*(\)|timeout|block|True)|\bos\.(waitpid|system)\(")
_ENDLESS_LOOP = re.compile(r"\s*while\s+(True|1|not\s.*):")
_SLEEP = re.compile(r"\s*(\w+\.)?sleep\(")


@dataclass(frozen=True)
class _Wait:
    span: Span
    thread: int
    rank: tuple[bool, float]
    """The lowest counts: one in the user's code, and among those the latest to start."""


def without_idle(
    timeline: Timeline, threads: Sequence[list[Span]], own_files: Collection[str]
) -> list[list[Span]]:
    """`threads` has the resolved spans of each of the timeline's threads."""

    @cache
    def frames_of(stack: int) -> list[Frame]:
        frames = (timeline.stacks.frames[frame] for frame in timeline.stacks.stacks[stack])
        return list(filter(is_python, frames))

    @cache
    def judge(stack: int, is_main: bool) -> tuple[bool, bool, bool]:
        frames = frames_of(stack)
        is_own = any(frame.file in own_files for frame in frames)
        joins = any(_JOINS.search(frame.name) for frame in frames[-4:])
        return not is_own or _waits_for_others(frames, is_main), is_own, joins

    kept: list[list[Span]] = [[] for _ in threads]
    waits = []
    for number, (thread, spans) in enumerate(zip(timeline.threads, threads, strict=True)):
        stack, since = -1, 0.0
        for span in spans:
            if span.stack != stack:
                stack, since = span.stack, span.start
            may_be_idle, is_own, joins = judge(stack, thread.is_main)
            if span.state is State.WAITING and may_be_idle:
                waits.append(_Wait(span, number, (not is_own, JOIN_DELAY_S * joins - since)))
            else:
                kept[number].append(span)
    busy = sorted(span for spans in kept for span in ((s.start, s.end) for s in spans))
    for number, span in _while_nothing_works(waits, busy):
        kept[number].append(span)
    return [sorted(spans, key=lambda span: span.start) for spans in kept]


def _waits_for_others(frames: list[Frame], is_main: bool) -> bool:
    callers = (frame for frame in reversed(frames) if not _SELECTORS.search(frame.file or ""))
    innermost = next(callers, frames[-1])
    file, line = innermost.file or "", innermost.line or 0
    if _COORDINATION.search(file) or (is_main and _SUBPROCESS.search(file)):
        return True
    text = linecache.getline(file, line)
    polls = _SLEEP.match(text) and _ENDLESS_LOOP.match(linecache.getline(file, line - 1))
    return bool(_WAITING_CALL.search(text) or (polls and not is_main))


def _while_nothing_works(
    waits: list[_Wait], busy: list[tuple[float, float]]
) -> Iterator[tuple[int, Span]]:
    """The parts of the waits that fill the gaps in `busy`, with their threads."""
    waits.sort(key=lambda wait: wait.span.start)
    started: list[tuple[tuple[bool, float], int]] = []
    upcoming, now = 0, float("-inf")
    for gap_end, busy_end in [*busy, (float("inf"), float("inf"))]:
        while now < gap_end:
            while upcoming < len(waits) and waits[upcoming].span.start <= now:
                heapq.heappush(started, (waits[upcoming].rank, upcoming))
                upcoming += 1
            while started and waits[started[0][1]].span.end <= now:
                heapq.heappop(started)
            until = min(gap_end, waits[upcoming].span.start) if upcoming < len(waits) else gap_end
            if started:
                wait = waits[started[0][1]]
                until = min(until, wait.span.end)
                yield wait.thread, wait.span._replace(start=now, end=until)
            now = until
        now = max(now, busy_end)
