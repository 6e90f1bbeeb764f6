"""What changed between two profiles."""

from collections import Counter
from dataclasses import dataclass
from pathlib import PureWindowsPath

from recipes.pyspy.profiles.model import Function, Profile


@dataclass(frozen=True)
class Change:
    """One function in both profiles. Where it was never seen, its percentages are zero."""

    before: Function
    after: Function

    @property
    def points(self) -> float:
        """How far its share of self time moved; negative when it fell."""
        return self.after.self_percent - self.before.self_percent


def compare(before: Profile, after: Profile) -> list[Change]:
    """Every function of either profile, the largest change of self time first.

    The two runs may have been made in different folders, so functions that are left over are
    paired by their name and their file's name, where that is unambiguous.
    """
    earlier = {function: function for function in before.functions}
    changes = [Change(earlier.pop(new), new) for new in after.functions if new in earlier]
    paired = {change.after for change in changes}
    later = [function for function in after.functions if function not in paired]
    moved = _unambiguous(list(earlier))
    for key, new in _unambiguous(later).items():
        if old := moved.get(key):
            changes.append(Change(earlier.pop(old), new))
            paired.add(new)
    changes += [Change(old, Function(old.name, old.file)) for old in earlier]
    changes += [Change(Function(new.name, new.file), new) for new in later if new not in paired]
    changes.sort(key=lambda change: (-abs(change.points), change.after.name, change.after.file))
    return changes


def _unambiguous(functions: list[Function]) -> dict[tuple[str, str], Function]:
    # A Windows path splits at either kind of slash.
    keys = [(function.name, PureWindowsPath(function.file).name) for function in functions]
    seen = Counter(keys)
    return {key: function for key, function in zip(keys, functions, strict=True) if seen[key] == 1}
