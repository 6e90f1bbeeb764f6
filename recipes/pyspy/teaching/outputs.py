"""Comparing what a program printed before and after a change."""

from itertools import zip_longest

from recipes.core.system.text import counted
from recipes.pyspy.profiles.model import printable

SHOWN = 100
CONTEXT = 30


def difference(wanted: str, found: str) -> str | None:
    """The first line that differs, in words. None if there is none."""
    if wanted == found:
        return None
    old, new = wanted.splitlines(), found.splitlines()
    for number, (was, now) in enumerate(zip_longest(old, new), 1):
        if now is None:
            printed = counted(len(new), "line") if new else "nothing"
            return f"It prints {printed}, and the original goes on with {_quoted(was)}."
        if was is None:
            return f"Line {number} is extra: {_quoted(now)}."
        if was != now:
            same = next(at for at, (a, b) in enumerate(zip_longest(was, now)) if a != b)
            start = same - CONTEXT if same > SHOWN - CONTEXT else 0
            return f"Line {number} is {_quoted(now, start)}, and was {_quoted(was, start)}."
    return "The lines are the same, but their line ends are not."


def _quoted(line: str, start: int = 0) -> str:
    before, after = "…" if start else "", "…" if len(line) > start + SHOWN else ""
    return f"“{before}{printable(line[start : start + SHOWN])}{after}”"
