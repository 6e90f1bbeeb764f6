"""Adding up the frames, stacks and samples of any format into a `Profile`."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from operator import itemgetter

from recipes.core.system.problems import Problem
from recipes.pyspy.profiles.model import Function, Profile, Stack, Thread

DEPTH_LIMIT = 10_000
MAX_FUNCTIONS = 250_000
MAX_FRAMES = 1_000_000
_NO_LINES: Mapping[int, float] = {}


class Unreadable(Problem):
    """A parse error. `cause` continues a sentence that starts with the file's name."""

    def __init__(self, cause: str, fix: str = "Record or export it again.") -> None:
        super().__init__(cause, fix)


def check_depth(depth: int) -> None:
    if depth > DEPTH_LIMIT:
        raise Unreadable(
            f"has a stack deeper than the limit of {DEPTH_LIMIT:,} frames",
            "Record it with less recursion.",
        )


def too_many(limit: int, things: str) -> Unreadable:
    return Unreadable(
        f"has more than the limit of {limit:,} distinct {things}",
        "If names hold addresses or ids, take those out. Else record less of the program.",
    )


class ProfileBuilder:
    """A frame is a function at one line. Frames with the same name and file are one function."""

    def __init__(self) -> None:
        self.function_of: list[int] = []
        self.notes: list[str] = []
        self._line_of: list[int | None] = []
        self._ids: dict[tuple[str, str], int] = {}
        self._stacks: list[Stack] = []
        self._leaves: list[int] = []
        self._threads: list[Thread] = []

    def add_frame(self, name: str, file: str, line: int | None) -> int:
        self.function_of.append(self._ids.setdefault((name, file), len(self._ids)))
        self._line_of.append(line if line and line > 0 else None)
        if len(self._ids) > MAX_FUNCTIONS:
            raise too_many(MAX_FUNCTIONS, "functions")
        if len(self.function_of) > MAX_FRAMES:
            raise too_many(MAX_FRAMES, "frames")
        return len(self.function_of) - 1

    def add_frames(self, samples: Iterable[Sequence[int]]) -> range:
        """Like `add_stack`, for many stacks given as frames."""
        function_of, stacks, leaves = self.function_of, self._stacks, self._leaves
        first = len(stacks)
        for frames in samples:
            if 1 < len(frames) <= DEPTH_LIMIT:
                stacks.append(itemgetter(*frames)(function_of))
            else:
                check_depth(len(frames))
                stacks.append(tuple(function_of[frame] for frame in frames))
            leaves.append(frames[-1] if frames else -1)
        return range(first, len(stacks))

    def add_stack(self, stack: Stack, leaf_frame: int) -> int:
        """The number by which a thread's samples refer to this stack."""
        self._stacks.append(stack)
        self._leaves.append(leaf_frame)
        return len(self._leaves) - 1

    def lines(self, stack: int, frames: Sequence[int] | None) -> list[int | None]:
        """The line of each frame of a stack. Without `frames`, only the innermost is known."""
        if frames is not None:
            return [self._line_of[frame] for frame in frames]
        callers: list[int | None] = [None] * (len(self._stacks[stack]) - 1)
        return [*callers, self._line_of[self._leaves[stack]]] if self._stacks[stack] else []

    def stacks_ending_from(self, frame: int) -> frozenset[int]:
        """The stacks whose innermost frame is this one or a later one."""
        return frozenset(stack for stack, leaf in enumerate(self._leaves) if leaf >= frame)

    def add_thread(self, name: str, index: int, samples: list[int], weights: list[float]) -> None:
        by_stack: defaultdict[int, float] = defaultdict(float)
        for sample, weight in zip(samples, weights, strict=True):
            by_stack[sample] += weight
        if whole := sum(by_stack.values()):
            working = sum(compress(by_stack.values(), map(self._stacks.__getitem__, by_stack)))
            self._threads.append(Thread(name, index, samples, weights, by_stack, whole, working))

    def profile(self, unit: str, sample_count: int, *, timed: bool) -> Profile:
        whole = sum(thread.weight for thread in self._threads)
        if not math.isfinite(whole * 2):
            raise Unreadable("has weights too large to add up")
        if not any(thread.working for thread in self._threads):
            raise Unreadable(
                "has no samples of running code",
                "The program ended at once or only waited. Record it while it works.",
            )
        functions = self._functions(whole)
        return Profile(
            functions, self._threads, self._stacks, sample_count, whole, unit, timed, self.notes
        )

    def _functions(self, whole: float) -> list[Function]:
        by_stack = [0.0] * len(self._stacks)
        for thread in self._threads:
            for sample, weight in thread.by_stack.items():
                by_stack[sample] += weight
        total = [0.0] * len(self._ids)
        by_frame = [0.0] * len(self.function_of)
        # A recursive function counts once. This takes half the time of a set for each stack.
        counted_in = [-1] * len(self._ids)
        for number, (stack, weight) in enumerate(zip(self._stacks, by_stack, strict=True)):
            if stack and weight:
                by_frame[self._leaves[number]] += weight
                for function in stack:
                    if counted_in[function] != number:
                        counted_in[function] = number
                        total[function] += weight

        own = [0.0] * len(self._ids)
        first_line: dict[int, int] = {}
        lines: defaultdict[int, dict[int, float]] = defaultdict(dict)
        for function, line, weight in zip(self.function_of, self._line_of, by_frame, strict=True):
            own[function] += weight
            if line:
                first_line[function] = min(line, first_line.get(function, line))
                if weight:
                    lines[function][line] = lines[function].get(line, 0) + weight / whole * 100

        def percent(weight: float) -> float:
            return round(weight / whole * 100, 9)  # so that rounding errors don't break a tie

        functions = [
            Function(
                name,
                file,
                percent(own[n]),
                percent(total[n]),
                first_line.get(n),
                lines.get(n, _NO_LINES),
                n,
            )
            for (name, file), n in self._ids.items()
            if total[n]
        ]
        functions.sort(key=lambda f: (-f.self_percent, -f.total_percent, f.name, f.file))
        return functions
