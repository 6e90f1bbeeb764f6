"""What a change did to each of the user's own functions, in seconds."""

from dataclasses import dataclass

from recipes.pyspy.own_code.breakdown import Entry, OwnCode
from recipes.pyspy.profiles.comparison import Difference, difference, drifts, paired, variances
from recipes.pyspy.profiles.model import Function


@dataclass(frozen=True)
class OwnChange:
    function: Function
    before: Entry | None
    after: Entry | None
    difference: Difference


def compare_own(before: OwnCode, after: OwnCode) -> list[OwnChange]:
    """Every function of either, the largest change first, and noise last. Units must agree."""
    earlier = {entry.function: entry for entry in before.entries}
    later = {entry.function: entry for entry in after.entries}
    old_variance = variances(before.profile, before.owners)
    new_variance = variances(after.profile, after.owners)
    drift = drifts(before.profile, after.profile, before.owners)
    changes = []
    for old, new in paired(list(earlier), list(later)):
        was, now = earlier.get(old), later.get(new)
        moved = difference(
            was.time.total if was else 0.0,
            now.time.total if now else 0.0,
            old_variance.get(old, 0) + new_variance.get(new, 0),
            drift.get(old, 0),
        )
        changes.append(OwnChange(new if now else old, was, now, moved))
    return sorted(
        changes, key=lambda each: (each.difference.is_noise, -abs(each.difference.change))
    )
