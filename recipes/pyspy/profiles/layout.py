"""Where the boxes of a flame graph go.

A box is a range of stacks that start alike. Boxes are worked out only where a column of the
graph falls, so the cost of drawing follows the graph's size rather than the profile's.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress, count, pairwise
from operator import attrgetter, itemgetter, ne
from typing import NamedTuple

from recipes.pyspy.profiles.model import Function, Profile, Stack, Thread, printable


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


_start = attrgetter("start")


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
        for at in within.stacks:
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

    def __init__(self, profile: Profile, stacks: list[Stack], weights: list[float]) -> None:
        self.functions = profile.by_id
        self.stacks = stacks
        self.offsets = list(accumulate(weights, initial=0.0))

    def fill(self, box: Box) -> None:
        box.lane, box.stacks = self, range(len(self.stacks))

    def discover(self, box: Box, position: float) -> None:
        """Make sure that `box.children` has the child at `position`, if there is one."""
        raise NotImplementedError

    def child_with(self, box: Box, at: int) -> Box | None:
        """The child that stack number `at` passes through."""
        raise NotImplementedError

    def _child(self, parent: Box, low: int, high: int, start: float) -> Box:
        function = self.functions[self.stacks[low][parent.frames]]
        weight = self.offsets[high] - self.offsets[low]
        depth, frames = parent.depth + 1, parent.frames + 1
        return Box(
            function.label, function, parent, depth, start, weight, self, range(low, high), frames
        )


class _LeftHeavy(_Lane):
    """Sorted stacks, so that every call is one range of them."""

    def __init__(self, profile: Profile, threads: Sequence[Thread]) -> None:
        weights = dict(threads[0].by_stack)
        for thread in threads[1:]:
            for sample, weight in thread.by_stack.items():
                weights[sample] = weights.get(sample, 0) + weight
        order = sorted(compress(weights, weights.values()), key=profile.stacks.__getitem__)
        super().__init__(profile, [profile.stacks[n] for n in order], [weights[n] for n in order])

    def discover(self, box: Box, position: float) -> None:
        if box.children:
            return
        end, callee = box.stacks.stop, itemgetter(box.frames)
        # The stacks that end in this box sort first.
        low = bisect_right(self.stacks, box.frames, box.stacks.start, end, key=len)
        while low < end:
            high = bisect_right(self.stacks, callee(self.stacks[low]), low, end, key=callee)
            box.children.append(self._child(box, low, high, 0.0))
            low = high
        box.children.sort(key=lambda child: (-child.weight, child.label))
        start = box.start
        for child in box.children:
            child.start = start
            start += child.weight

    def child_with(self, box: Box, at: int) -> Box | None:
        self.discover(box, box.start)
        return next((child for child in box.children if at in child.stacks), None)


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
        super().__init__(profile, stacks, weights)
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
        box.children.insert(place, self._child(box, low, after.start(), start))
        return box.children[place]
