"""Reading py-spy's Chrome trace, the only format of its that says when a sample was taken."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from recipes.pyspy.profiles.formats.speedscope import Frame

_THREAD = re.compile(r"thread \((\w+)\)(?:: (.*))?", re.S)
_WORKER_ENTRIES = (
    ("_bootstrap", "/multiprocessing/process.py"),
    ("_launch", "/multiprocessing/popen_fork.py"),
)


class _Place(msgspec.Struct, gc=False):
    filename: str
    line: int | None = None


class _Event(msgspec.Struct, gc=False):
    args: _Place
    name: str
    ph: str
    tid: int
    ts: int


class Stacks:
    """Numbers each distinct frame and stack of a recording."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self.stacks: list[tuple[int, ...]] = []
        self._frame_numbers: dict[Frame, int] = {}
        self._stack_numbers: dict[tuple[int, ...], int] = {}

    def frame(self, frame: Frame) -> int:
        if (number := self._frame_numbers.setdefault(frame, len(self.frames))) == len(self.frames):
            self.frames.append(frame)
        return number

    def stack(self, stack: tuple[int, ...]) -> int:
        if (number := self._stack_numbers.setdefault(stack, len(self.stacks))) == len(self.stacks):
            self.stacks.append(stack)
        return number


class Seen(NamedTuple):
    at: float
    stack: int | None
    """None from when another thread had taken this one's place."""


@dataclass
class ThreadTrace:
    id: int
    """The kernel's. Before Python 3.11, py-spy gives an address instead."""
    name: str
    changes: list[Seen] = field(default_factory=list)


@dataclass
class Trace:
    threads: list[ThreadTrace]
    start: float
    end: float


class _Callers:
    """Where in one thread's stacks each function was last seen.

    The program is not paused for a sample. If a generator yields while py-spy reads the stack,
    its callers are missing, and its time would be charged to nobody.
    """

    def __init__(self, stacks: Stacks) -> None:
        self._frames = stacks.frames
        self._last: dict[tuple[str, str | None], tuple[tuple[int, ...], int]] = {}

    def completed(self, stack: tuple[int, ...]) -> tuple[int, ...]:
        if stack and (outermost := self._frames[stack[0]]).name != "<module>":
            earlier, depth = self._last.get((outermost.name, outermost.file), ((), 0))
            stack = earlier[:depth] + stack
        for depth in reversed(range(len(stack))):
            frame = self._frames[stack[depth]]
            self._last[frame.name, frame.file] = stack, depth
        return stack


def read_trace(data: bytes, origin: float, stacks: Stacks, *, forked: bool) -> Trace | None:
    """Times are on the clock that `origin` is on. None if there are no whole samples."""
    try:
        events = msgspec.json.decode(data.decode(errors="replace"), type=list[_Event])
    except msgspec.DecodeError:
        return None
    threads: dict[int, ThreadTrace] = {}
    callers: defaultdict[int, _Callers] = defaultdict(lambda: _Callers(stacks))
    open_frames: dict[int, tuple[ThreadTrace, list[int]]] = {}
    for event, following in zip(events, [*events[1:], None], strict=False):
        at = origin + event.ts / 1e6
        if event.tid not in open_frames:
            if not (root := _THREAD.fullmatch(event.name)):
                return None
            id = int(root[1], 0)
            open_frames[event.tid] = threads.setdefault(id, ThreadTrace(id, root[2] or "")), []
        elif event.ph == "B":
            frame = Frame(event.name, event.args.filename, event.args.line or None)
            open_frames[event.tid][1].append(stacks.frame(frame))
        elif open_frames[event.tid][1]:
            open_frames[event.tid][1].pop()
        else:
            open_frames.pop(event.tid)[0].changes.append(Seen(at, None))
            continue
        if not following or (following.tid, following.ts) != (event.tid, event.ts):
            thread, frames = open_frames[event.tid]
            stack = callers[thread.id].completed(tuple(frames))
            first = _worker_start(stack, stacks) if forked else 0
            thread.changes.append(Seen(at, stacks.stack(stack[first:])))
    if not events:
        return None
    return Trace(list(threads.values()), origin + events[0].ts / 1e6, origin + events[-1].ts / 1e6)


def _worker_start(frames: tuple[int, ...], stacks: Stacks) -> int:
    """A forked worker's stack begins with its parent's frames, to which it never returns."""
    for name, file in _WORKER_ENTRIES:
        for depth in reversed(range(len(frames))):
            frame = stacks.frames[frames[depth]]
            if frame.name.endswith(name) and (frame.file or "").endswith(file):
                return depth
    return 0
