"""What changed between two profiles, and whether it is more than noise."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import PureWindowsPath

from recipes.pyspy.profiles.model import Function, Profile

STANDARD_ERRORS = 3
RUN_TO_RUN = 0.10
"""Two runs of one program differ by about this share, which one recording of each can't measure."""


@dataclass(frozen=True)
class Difference:
    """An amount in both profiles, in their unit."""

    before: float
    after: float
    margin: float
    """How large a change noise alone could explain."""

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def is_noise(self) -> bool:
        return abs(self.change) <= self.margin


@dataclass(frozen=True)
class Change:
    """One function in both profiles. Where it was never seen, its percentages are zero."""

    before: Function
    after: Function
    difference: Difference | None = None
    """Of its self time. None if the profiles are in different units."""

    @property
    def points(self) -> float:
        """How far its share of self time moved; negative when it fell."""
        return self.after.self_percent - self.before.self_percent


def compare(before: Profile, after: Profile) -> list[Change]:
    """Every function of either profile, the largest change in the share of self time first."""
    owners = _innermost(before)
    old_variance, new_variance = variances(before, owners), variances(after, _innermost(after))
    drift = drifts(before, after, owners)
    changes = []
    for old, new in paired(before.functions, after.functions):
        moved = difference(
            old.self_percent * before.weight / 100,
            new.self_percent * after.weight / 100,
            old_variance.get(old, 0) + new_variance.get(new, 0),
            drift.get(old, 0),
        )
        changes.append(Change(old, new, moved if before.unit == after.unit else None))
    changes.sort(key=lambda change: (-abs(change.points), change.after.name, change.after.file))
    return changes


def compare_totals(before: Profile, after: Profile) -> Difference | None:
    """The time on the clock if both have it, else the sum of their samples."""
    if before.clock and after.clock:
        return difference(before.clock.seconds, after.clock.seconds, 0)
    if before.unit != after.unit:
        return None
    variance = sum(each.weight**2 / max(each.sample_count, 1) for each in (before, after))
    return difference(before.weight, after.weight, variance)


def difference(before: float, after: float, variance: float, drift: float = 0.0) -> Difference:
    """`drift` is the change that the machine's load alone would have made."""
    margin = max(STANDARD_ERRORS * math.sqrt(variance), RUN_TO_RUN * max(before, after))
    if drift * (after - before) > 0:
        # The allowance between runs then applies to what the load leaves, so that a function
        # that was removed is never noise.
        allowance = RUN_TO_RUN * max(before + drift, after)
        margin = max(margin, abs(drift) + allowance)
    return Difference(before, after, margin)


def load_ratio(before: Profile, after: Profile) -> float:
    """How many times as long the same work took in `after`, from queueing. 1 if it is unknown."""
    if before.queued_share is None or after.queued_share is None:
        return 1.0
    return (1 - before.queued_share) / (1 - after.queued_share)


def drifts(
    before: Profile, after: Profile, owners: Mapping[int, Function]
) -> dict[Function, float]:
    """What the change in load would do to each function's time. `owners` is of `before`."""
    found: defaultdict[Function, float] = defaultdict(float)
    if growth := load_ratio(before, after) - 1:
        for thread in before.threads:
            for position, weight in thread.by_stack.items():
                if position not in before.waiting and (owner := owners.get(position)):
                    found[owner] += weight * growth
    return found


def variances(profile: Profile, owners: Mapping[int, Function]) -> dict[Function, float]:
    """The variance that sampling gives each function's time. `owners` has each stack's function.

    Samples that were counted have Poisson's. Where they were timed by the clock, only the two ends
    of each visit to the function are uncertain, each by about the time between samples.
    """
    interval = profile.weight / max(profile.sample_count, 1)
    found: defaultdict[Function, float] = defaultdict(float)
    for thread in profile.threads:
        if profile.clock:
            for owner, _ in groupby(thread.samples, owners.get):
                if owner:
                    found[owner] += 2 * interval**2
        else:
            for position, weight in thread.by_stack.items():
                if owner := owners.get(position):
                    found[owner] += weight * interval
    return found


def paired(
    before: Sequence[Function], after: Sequence[Function]
) -> list[tuple[Function, Function]]:
    """Each function with its counterpart, or with a blank copy where it has none.

    The two runs may have been made in different folders, so functions that are left over are
    paired by their name and their file's name, where that is unambiguous.
    """
    earlier = {function: function for function in before}
    pairs = [(earlier.pop(new), new) for new in after if new in earlier]
    taken = {new for _, new in pairs}
    later = [function for function in after if function not in taken]
    moved = _unambiguous(list(earlier))
    for key, new in _unambiguous(later).items():
        if old := moved.get(key):
            pairs.append((earlier.pop(old), new))
            taken.add(new)
    pairs += [(old, Function(old.name, old.file)) for old in earlier]
    return pairs + [(Function(new.name, new.file), new) for new in later if new not in taken]


def _innermost(profile: Profile) -> dict[int, Function]:
    functions = profile.by_id
    stacks = enumerate(profile.stacks)
    return {n: functions[stack[-1]] for n, stack in stacks if stack and stack[-1] in functions}


def _unambiguous(functions: list[Function]) -> dict[tuple[str, str], Function]:
    # A Windows path splits at either kind of slash.
    keys = [(function.name, PureWindowsPath(function.file).name) for function in functions]
    seen = Counter(keys)
    return {key: function for key, function in zip(keys, functions, strict=True) if seen[key] == 1}
