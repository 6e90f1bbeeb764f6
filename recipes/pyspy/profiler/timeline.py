"""What each thread did and when: py-spy's stacks, cut by the kernel's states."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from recipes.pyspy.profiler.kernel import Activity, State
from recipes.pyspy.profiler.trace import Stacks
from recipes.pyspy.profiles.formats.speedscope import Document, Frame, decode_sample, weights_of

PRIOR_S = 0.01
"""A line that was seen for no longer than this is taken to run as much as its thread does."""
BISECTIONS = 40


class Span(NamedTuple):
    start: float
    end: float
    stack: int
    state: State


@dataclass
class ThreadTimeline:
    name: str
    is_main: bool
    activity: Activity | None
    """None where the kernel's thread is not known."""
    unheld_at: float = 0.0
    """Until then the profiler held the process, for py-spy to attach."""
    spans: list[Span] = field(default_factory=list)

    def add(self, start: float, end: float, stack: int) -> None:
        if end > start:
            cut = (
                self.activity.between(start, end) if self.activity else [(start, end, State.MIXED)]
            )
            self.spans += [Span(since, until, stack, state) for since, until, state in cut]


class Timeline:
    def __init__(self) -> None:
        self.stacks = Stacks()
        self.threads: list[ThreadTimeline] = []
        self.samples = 0.0
        self._observed: defaultdict[Frame | None, float] = defaultdict(float)
        self._running: defaultdict[Frame | None, float] = defaultdict(float)
        self._lines: dict[int, Frame | None] = {}

    def line_of(self, stack: int) -> Frame | None:
        """Its innermost Python frame."""
        if stack not in self._lines:
            frames = [self.stacks.frames[frame] for frame in self.stacks.stacks[stack]]
            self._lines[stack] = _innermost_python(frames)
        return self._lines[stack]

    def observe(self, span: Span) -> None:
        """Learn, from a span that is wholly running or waiting, what its line does."""
        if span.state is not State.MIXED:
            line, seconds = self.line_of(span.stack), span.end - span.start
            self._observed[line] += seconds
            self._running[line] += seconds if span.state is State.RUNNING else 0

    def observe_running(self, data: bytes, spans: list[Span], start: float, end: float) -> None:
        """Learn the same from py-spy's samples of running threads, taken in that time."""
        try:
            document = msgspec.json.decode(data, type=Document)
        except msgspec.DecodeError:
            return
        for span in spans:
            if (seconds := min(span.end, end) - max(span.start, start)) > 0:
                self._observed[self.line_of(span.stack)] += seconds
        for track in document.profiles:
            for sample, weight in zip(track.samples, weights_of(track), strict=True):
                frames = [document.shared.frames[frame] for frame in decode_sample(sample)]
                self._running[_innermost_python(frames)] += weight

    def resolved(self, thread: ThreadTimeline) -> list[Span]:
        """Its spans, with each mixed one divided into running and waiting."""
        shares = self._running_shares(thread)
        spans = []
        for span in thread.spans:
            if span.state is not State.MIXED:
                spans.append(span)
                continue
            start, end, stack, _ = span
            cut = start + (end - start) * shares[self.line_of(stack)]
            parts = Span(start, cut, stack, State.RUNNING), Span(cut, end, stack, State.WAITING)
            spans += [part for part in parts if part.end - part.start > 1e-7]
        return spans

    def _running_shares(self, thread: ThreadTimeline) -> dict[Frame | None, float]:
        """The kernel says how much of the mixed time was running, and the lines say where."""
        mixed: defaultdict[Frame | None, float] = defaultdict(float)
        for span in thread.spans:
            if span.state is State.MIXED:
                mixed[self.line_of(span.stack)] += span.end - span.start
        activity = thread.activity
        overall = 1.0
        if activity and activity.mixed_seconds:
            overall = min(1.0, activity.mixed_running / activity.mixed_seconds)
        likely = {
            line: (self._running[line] + PRIOR_S * overall) / (self._observed[line] + PRIOR_S)
            for line in mixed
        }
        if not activity:
            return {line: min(1.0, share) for line, share in likely.items()}
        wanted = overall * sum(mixed.values())
        # Scaled up too far, a line that was never seen running would run.
        low, high = 0.0, 4.0
        for _ in range(BISECTIONS):
            scale = (low + high) / 2
            running = sum(mixed[line] * min(1.0, scale * likely[line]) for line in mixed)
            low, high = (scale, high) if running < wanted else (low, scale)
        return {line: min(1.0, high * share) for line, share in likely.items()}


def is_python(frame: Frame) -> bool:
    """Not a frame of C, which --native adds."""
    name = (frame.file or "").rpartition("/")[2]
    return name.endswith((".py", ">")) or ("." not in name and bool(frame.line))


def _innermost_python(frames: list[Frame]) -> Frame | None:
    return next(filter(is_python, reversed(frames)), None)
