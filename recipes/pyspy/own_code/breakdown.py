"""Charging each sample to the innermost function of the user's own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from recipes.pyspy.own_code.files import own_files
from recipes.pyspy.profiles.model import Function, Profile, is_process

_INLINE = r"<(?:listcomp|setcomp|dictcomp|genexpr|lambda)>"
_INLINE_SUFFIX = re.compile(rf"(?:(?:\.<locals>)?\.{_INLINE})+$")
_INLINE_ALONE = re.compile(rf"{_INLINE}(?:(?:\.<locals>)?\.{_INLINE})*")


class Time(NamedTuple):
    """In the profile's unit. Where the profile can't tell the two apart, all is `running`."""

    running: float = 0.0
    waiting: float = 0.0

    @property
    def total(self) -> float:
        return self.running + self.waiting


class Charge(NamedTuple):
    stack: int
    """Its position in `Profile.stacks`."""
    depth: int
    """Where in the stack the charged frame is."""
    weight: float


@dataclass(frozen=True, eq=False)
class Entry:
    """A function, and the samples that are charged to it."""

    function: Function
    charges: Sequence[Charge] = field(repr=False)
    profile: Profile = field(repr=False)

    @cached_property
    def time(self) -> Time:
        return _time(self.charges, self.profile)

    @property
    def percent(self) -> float:
        return self.time.total / self.profile.weight * 100

    @cached_property
    def lines(self) -> Mapping[int, Time]:
        """The time of each line, with the libraries that it calls. The hottest is first."""
        by_line: defaultdict[int, list[Charge]] = defaultdict(list)
        if lines_of := self.profile.lines_of:
            for charge in self.charges:
                if charge.depth >= 0 and (line := lines_of(charge.stack)[charge.depth]):
                    by_line[line].append(charge)
        times = {line: _time(charges, self.profile) for line, charges in by_line.items()}
        return dict(sorted(times.items(), key=lambda each: -each[1].total))

    @cached_property
    def located(self) -> Function:
        """The function, with the time of its `lines` in place of their self shares."""
        lines = {number: time.total for number, time in self.lines.items()}
        return replace(self.function, line=min(lines, default=self.function.line), lines=lines)

    @cached_property
    def libraries(self) -> list["Entry"]:
        """The library functions that it calls, each with all the time under it."""
        return self._below(innermost=False)

    @cached_property
    def innermost(self) -> list["Entry"]:
        """The functions under it in which the time was spent."""
        return self._below(innermost=True)

    def _below(self, *, innermost: bool) -> list["Entry"]:
        charged: defaultdict[Function, list[Charge]] = defaultdict(list)
        for position, depth, weight in self.charges:
            stack = self.profile.stacks[position]
            if depth + 1 < len(stack):
                below = len(stack) - 1 if innermost else depth + 1
                charged[self.profile.by_id[stack[below]]].append(Charge(position, below, weight))
        return _entries(charged, self.profile)


@dataclass(frozen=True, eq=False)
class OwnCode:
    profile: Profile
    files: frozenset[str]
    entries: Sequence[Entry]
    """Largest first."""
    outside: Entry
    """Time with none of the user's functions on the stack, as while Python starts."""
    owners: Mapping[int, Function]
    """For each stack that has one, the function that it is charged to."""

    @cached_property
    def time(self) -> Time:
        times = [entry.time for entry in (*self.entries, self.outside)]
        return Time(sum(each.running for each in times), sum(each.waiting for each in times))

    @property
    def waiting_percent(self) -> float | None:
        """None if the profile doesn't tell running from waiting."""
        return self.time.waiting / self.profile.weight * 100 if self.profile.clock else None


def own_code(profile: Profile, wanted: Sequence[str] = ()) -> OwnCode:
    """`wanted` names the user's own folders, files or packages, where the guess is wrong."""
    files = own_files(profile, wanted)
    homes = enclosing_functions(profile)
    own = {function.id for function in profile.functions if function.file in files}
    charged: defaultdict[Function, list[Charge]] = defaultdict(list)
    outside = []
    owners = {}
    for position, weight in stack_weights(profile).items():
        stack = profile.stacks[position]
        depths = (depth for depth in reversed(range(len(stack))) if stack[depth] in own)
        if (depth := next(depths, None)) is None:
            outside.append(Charge(position, _processes_on_top(profile, stack) - 1, weight))
            continue
        callers = (homes[stack[each]] for each in (depth, *depths))
        owners[position] = _named(callers)
        charged[owners[position]].append(Charge(position, depth, weight))
    rest = Entry(Function("(outside your code)"), outside, profile)
    return OwnCode(profile, files, _entries(charged, profile), rest, owners)


def stack_weights(profile: Profile) -> dict[int, float]:
    """The weight of each stack, over all threads."""
    weights: defaultdict[int, float] = defaultdict(float)
    for thread in profile.threads:
        for position, weight in thread.by_stack.items():
            if weight:
                weights[position] += weight
    return weights


def enclosing_functions(profile: Profile) -> dict[int, Function]:
    """Each function by id, but for a comprehension or a lambda, the function that it is in."""
    known = {function: function for function in profile.functions}
    homes = {}
    for function in profile.functions:
        homes[function.id] = function
        if function.name.endswith(">") and not _INLINE_ALONE.fullmatch(function.name):
            home = Function(
                _INLINE_SUFFIX.sub("", function.name), function.file, line=function.line
            )
            homes[function.id] = known.setdefault(home, home)
    return homes


def _named(callers: Iterator[Function]) -> Function:
    """Before Python 3.11, a comprehension's name doesn't say where it is, so its caller does."""
    innermost = next(callers)
    if not _INLINE_ALONE.fullmatch(innermost.name) or innermost.name == "<lambda>":
        return innermost
    named = (f for f in callers if f.file == innermost.file and not _INLINE_ALONE.fullmatch(f.name))
    return next(named, innermost)


def _processes_on_top(profile: Profile, stack: Sequence[int]) -> int:
    functions = (profile.by_id[id] for id in stack)
    return next((n for n, f in enumerate(functions) if not is_process(f.name, f.file)), len(stack))


def _entries(charged: Mapping[Function, list[Charge]], profile: Profile) -> list[Entry]:
    entries = [Entry(function, charges, profile) for function, charges in charged.items()]
    return sorted(entries, key=lambda each: (-each.time.total, each.function.name))


def _time(charges: Iterable[Charge], profile: Profile) -> Time:
    running = waiting = 0.0
    for charge in charges:
        if charge.stack in profile.waiting:
            waiting += charge.weight
        else:
            running += charge.weight
    return Time(running, waiting)
