"""A profile: which functions were running, and for how long."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from recipes.core.system.text import counted

Stack = tuple[int, ...]
"""Function ids, the outermost caller first."""

_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029], "�")


def printable(text: str) -> str:
    """Text from a profile or a source file, with nothing in it that a terminal would obey."""
    return text if text.isprintable() else text.translate(_CONTROLS)


def is_process(name: str, file: str | None) -> bool:
    """Whether this is the frame that py-spy's --subprocesses puts above a process's stacks."""
    return not file and bool(re.match(r'process \d+:"', name))


@dataclass(frozen=True, slots=True)
class Function:
    """Equal by name and file, so that a pick outlives a longer recording."""

    name: str
    file: str = ""
    self_percent: float = field(default=0.0, compare=False)
    total_percent: float = field(default=0.0, compare=False)
    line: int | None = field(default=None, compare=False)
    """The first of its lines that the profile mentions."""
    lines: Mapping[int, float] = field(default_factory=dict, compare=False, repr=False)
    """Self percent by line."""
    id: int = field(default=-1, compare=False, repr=False)

    @property
    def label(self) -> str:
        return printable(self.name) or "(unnamed)"

    @property
    def place(self) -> str:
        return printable(f"{self.file}:{self.line}" if self.file and self.line else self.file)


@dataclass(frozen=True, eq=False, repr=False)
class Thread:
    name: str
    index: int
    """Its position among the file's profiles, which is how speedscope counts them."""
    samples: Sequence[int]
    """Positions in `Profile.stacks`, in the file's order."""
    weights: Sequence[float]
    by_stack: Mapping[int, float]
    weight: float
    working: float
    """The part of `weight` during which the stack wasn't empty."""


@dataclass(frozen=True)
class Clock:
    """What `opsconsole profile` saves beside the samples, whose weights it took from the clock."""

    version: int
    command: str
    seconds: float
    """From the start of the recording to its end."""
    samples: int
    first_waiting_frame: int
    """A sample is of waiting if its innermost frame is this one or a later one."""
    own_files: tuple[str, ...] = ()
    idle_seconds: float = 0.0
    """Left out: threads that waited for work or for other threads, while others worked."""
    exit_status: int | None = None
    interrupted: bool = False
    warnings: tuple[str, ...] = ()
    queued_share: float | None = None
    """The part of the running time, from 0 to 1, that was spent in the queue for a processor."""


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    functions: Sequence[Function]
    """All threads together, largest self time first."""
    threads: Sequence[Thread]
    stacks: Sequence[Stack]
    sample_count: int
    weight: float
    """The whole that percentages are of. Empty stacks count in it."""
    unit: str
    """`seconds`, `bytes` or `samples`."""
    timed: bool
    """Whether the samples are in the order in which they were taken."""
    notes: Sequence[str] = ()
    """What the reader left out or had to assume."""
    saved_at: float | None = None
    """When its file was last written."""
    after: "Profile | None" = None
    """The second profile of a file that holds a comparison."""
    lines_of: Callable[[int], Sequence[int | None]] | None = None
    """The line of each frame of a stack, given its position in `stacks`."""
    clock: Clock | None = None
    waiting: frozenset[int] = frozenset()
    """With a `clock`: the positions in `stacks` at which the thread was not running."""

    @cached_property
    def by_id(self) -> Mapping[int, Function]:
        return {function.id: function for function in self.functions}

    @property
    def queued_share(self) -> float | None:
        share = self.clock.queued_share if self.clock else None
        return share if share is not None and 0 <= share < 1 else None

    @property
    def busiest(self) -> Thread:
        return max(self.threads, key=lambda thread: thread.working)

    def top(self, count: int = 3) -> list[Function]:
        """The hottest functions; fewer than `count` when no more have any self time."""
        functions = (f for f in self.functions if not is_process(f.name, f.file))
        return [function for function in islice(functions, count) if function.self_percent > 0]

    def amount(self, percent: float) -> str:
        """A share of the profile in the profile's own unit."""
        value = self.weight * (percent / 100)
        if self.unit != "seconds":
            return counted(round(value), self.unit.removesuffix("s"))
        if value >= 1 or value == 0:
            return f"{value:,.2f} s"
        return f"{value * 1e3:.4g} ms" if value >= 1e-3 else f"{value * 1e6:.4g} µs"

    @property
    def summary(self) -> str:
        parts = [counted(self.sample_count, "sample")]
        if self.unit != "samples":
            parts.append(self.amount(100))
        if len(self.threads) > 1:
            parts.append(counted(len(self.threads), "thread"))
        return " · ".join(parts)
