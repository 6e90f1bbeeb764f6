"""Where the boxes of a flame graph go.

A box is a group of stacks that start alike. Boxes are worked out only where a column of the
graph falls, so the cost of drawing follows the graph's size rather than the profile's.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, compress, count, pairwise
from operator import attrgetter, ne
from typing import NamedTuple

from recipes.pyspy.profiles.model import Function, Profile, Stack, Thread, printable

GROUPED_FRAMES = 7


@dataclass(eq=False, slots=True, repr=False)
class Box:
    """A function under one chain of callers, or with no `function` a thread or the whole."""

    label: str
    function: Function | None
    parent: "Box | None"
    depth: int
    start: float
    weight: float
    lane: "_Lane | None" = None
    stacks: range = range(0)
    """In time order, its positions in the lane's stacks."""
    frames: int = 0
    """How many frames its stacks have in common."""
    children: "list[Box]" = field(default_factory=list)
    """Those that have been worked out, from left to right."""

    def child_at(self, position: float) -> "Box | None":
        if self.lane:
            self.lane.discover(self, position)
        return _covering(self.children, position)

    def ancestry(self) -> "Iterator[Box]":
        """This box, its caller, and so on up to the root."""
        box: Box | None = self
        while box:
            yield box
            box = box.parent


class Span(NamedTuple):
    """A box as drawn, from column `left` up to but not including `right`."""

    box: Box
    left: int
    right: int


class _Group(NamedTuple):
    """Stacks whose next frames are the same."""

    frames: Stack
    members: list[int]
    weight: float


_start, _weight = attrgetter("start"), attrgetter("weight")


def _covering(boxes: Sequence[Box], position: float) -> Box | None:
    at = bisect_right(boxes, position, key=_start) - 1
    return boxes[at] if at >= 0 and position < boxes[at].start + boxes[at].weight else None


class Flame:
    """Left-heavy, or in time order, where threads follow one another."""

    def __init__(self, profile: Profile, *, time_order: bool = False, apart: bool = False) -> None:
        self.profile = profile
        self.root = Box("all", None, None, 0, 0.0, profile.weight)
        lane_type = _TimeOrder if time_order else _LeftHeavy
        if not apart:
            lane_type(profile, profile.threads).fill(self.root)
            return
        start = 0.0
        for thread in sorted(profile.threads, key=lambda thread: -thread.working):
            box = Box(printable(thread.name), None, self.root, 1, start, thread.weight)
            lane_type(profile, [thread]).fill(box)
            self.root.children.append(box)
            start += thread.weight

    def percent(self, box: Box) -> float:
        return box.weight / self.root.weight * 100

    def rows(self, columns: int, zoom: Box | None = None) -> Iterator[list[Span]]:
        """From the root down, with `zoom` and its callers as wide as the graph.

        A column shows the stack at its middle. For a page, ask for a thousand or so.
        """
        zoom = zoom or self.root
        for box in reversed(list(zoom.ancestry())):
            yield [Span(box, 0, columns)]
        middles = [zoom.start + zoom.weight * ((x + 0.5) / columns) for x in range(columns)]
        row = [Span(zoom, 0, columns)]
        while row := [child for span in row for child in _spans_under(span, middles)]:
            yield row

    def find(self, function: Function, within: Box | None = None) -> Box | None:
        """A box of `function`, however narrow."""
        within = within or self.root
        if within.lane is None:
            return next(filter(None, (self.find(function, box) for box in within.children)), None)
        for at in within.lane.members(within):
            stack = within.lane.stacks[at]
            if function.id in stack and function.id in stack[within.frames :]:
                box: Box | None = within
                for _ in range(within.frames, stack.index(function.id, within.frames) + 1):
                    box = box and within.lane.child_with(box, at)
                return box
        return None


def _spans_under(parent: Span, middles: Sequence[float]) -> Iterator[Span]:
    x = parent.left
    while x < parent.right:
        right = x + 1
        if box := parent.box.child_at(middles[x]):
            right = bisect_right(middles, box.start + box.weight, right, parent.right)
            if right > x + 1 and middles[right - 1] == box.start + box.weight:
                right -= 1
            yield Span(box, x, right)
        x = right


class _Lane:
    """Stacks side by side, each as wide as its weight."""

    def __init__(self, profile: Profile, stacks: Sequence[Stack]) -> None:
        self.functions = profile.by_id
        self.stacks = stacks

    def fill(self, box: Box) -> None:
        box.lane, box.stacks = self, range(len(self.stacks))

    def members(self, box: Box) -> Iterable[int]:
        """The numbers of the stacks that pass through the box."""
        return box.stacks

    def discover(self, box: Box, position: float) -> None:
        """Make sure that `box.children` has the child at `position`, if there is one."""
        raise NotImplementedError

    def child_with(self, box: Box, at: int) -> Box | None:
        """The child that stack number `at` passes through."""
        raise NotImplementedError

    def _child(self, parent: Box, callee: int, start: float, weight: float) -> Box:
        function = self.functions[callee]
        depth, frames = parent.depth + 1, parent.frames + 1
        return Box(function.label, function, parent, depth, start, weight, self, frames=frames)


class _LeftHeavy(_Lane):
    """Stacks are grouped when a box is first looked into, by several frames at once.

    Sorting them all at the start would take as long as reading the file.
    """

    def __init__(self, profile: Profile, threads: Sequence[Thread]) -> None:
        super().__init__(profile, profile.stacks)
        self._weights = [0.0] * len(profile.stacks)
        self._groups: dict[Box, list[_Group]] = {}
        for thread in threads:
            for sample, weight in thread.by_stack.items():
                self._weights[sample] += weight

    def fill(self, box: Box) -> None:
        box.lane = self
        self._groups[box] = [_Group((), list(compress(count(), self._weights)), box.weight)]

    def members(self, box: Box) -> Iterable[int]:
        return chain.from_iterable(group.members for group in self._groups[box])

    def discover(self, box: Box, position: float) -> None:
        if box.children:
            return
        level = box.frames % GROUPED_FRAMES
        by_callee: defaultdict[int, list[_Group]] = defaultdict(list)
        for group in self._groups[box] if level else self._regroup(box):
            if level < len(group.frames):
                by_callee[group.frames[level]].append(group)
        for callee, groups in by_callee.items():
            child = self._child(box, callee, 0.0, sum(map(_weight, groups)))
            self._groups[child] = groups
            box.children.append(child)
        box.children.sort(key=lambda child: (-round(child.weight / box.weight, 12), child.label))
        start = box.start
        for child in box.children:
            child.start = start
            start += child.weight

    def _regroup(self, box: Box) -> list[_Group]:
        stacks, weight_of = self.stacks, self._weights.__getitem__
        next_frames = slice(box.frames, box.frames + GROUPED_FRAMES)
        alike: defaultdict[Stack, list[int]] = defaultdict(list)
        for at in self.members(box):
            alike[stacks[at][next_frames]].append(at)
        return [_Group(frames, ats, sum(map(weight_of, ats))) for frames, ats in alike.items()]

    def child_with(self, box: Box, at: int) -> Box | None:
        self.discover(box, box.start)
        callee = self.functions[self.stacks[at][box.frames]]
        return next((child for child in box.children if child.function is callee), None)


class _TimeOrder(_Lane):
    """Stacks as they were sampled. A call lasts while neighbours have its frames in common."""

    def __init__(self, profile: Profile, threads: Sequence[Thread]) -> None:
        stacks: list[Stack] = []
        weights: list[float] = []
        for thread in threads:
            previous = -1
            for sample, weight in zip(thread.samples, thread.weights, strict=True):
                if sample == previous:
                    weights[-1] += weight
                elif weight:
                    stacks.append(profile.stacks[sample])
                    weights.append(weight)
                    previous = sample
        super().__init__(profile, stacks)
        self.offsets = list(accumulate(weights, initial=0.0))
        # One character for each gap between stacks: the number of frames in common across it.
        # As text, a million gaps can be searched for the end of a call within a frame's time.
        common = (
            next(compress(count(), map(ne, left, right)), min(len(left), len(right)))
            for left, right in pairwise(stacks)
        )
        self._gaps = f"\0{''.join(map(chr, common))}\0"
        self._gaps_backwards = self._gaps[::-1]

    def discover(self, box: Box, position: float) -> None:
        if not _covering(box.children, position):
            at = bisect_right(self.offsets, position - box.start + self.offsets[box.stacks.start])
            if at - 1 in box.stacks:
                self.child_with(box, at - 1)

    def child_with(self, box: Box, at: int) -> Box | None:
        if len(self.stacks[at]) <= box.frames:
            return None
        place = bisect_right(box.children, at, key=lambda child: child.stacks.start)
        if place and at in box.children[place - 1].stacks:
            return box.children[place - 1]
        call_boundary = re.compile(f"[\\0-\\u{box.frames:04x}]")
        last = len(self.stacks)
        before = call_boundary.search(self._gaps_backwards, last - at)
        after = call_boundary.search(self._gaps, at + 1)
        assert before and after  # the gaps at both ends have nothing in common
        low = last - before.start()
        start = box.start + self.offsets[low] - self.offsets[box.stacks.start]
        weight = self.offsets[after.start()] - self.offsets[low]
        child = self._child(box, self.stacks[at][box.frames], start, weight)
        child.stacks = range(low, after.start())
        box.children.insert(place, child)
        return child
