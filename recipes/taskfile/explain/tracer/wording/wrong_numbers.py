"""The number in a text that keeps a pattern from matching, found by putting in the wanted one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from .near_misses import NUMBER, TEXT_LIMIT
from .patterns import examples

MAX_PATTERNS = 8
MAX_NUMBERS = 500
MAX_CANDIDATES = 3
WINDOW = 80
"""Characters on each side of a number in which the pattern is sought."""


@lru_cache(8)
def wrong_numbers(text: str, patterns: tuple[tuple[str, int], ...]) -> list[str]:
    """Empty unless the pattern's own words tell a few numbers apart from the rest."""
    found: dict[str, None] = {}
    for pattern, flags in patterns[:MAX_PATTERNS]:
        own = dict.fromkeys(_replaceable(text[:TEXT_LIMIT], pattern, flags))
        if len(own) <= MAX_CANDIDATES:
            found.update(own)
    return list(found) if len(found) <= MAX_CANDIDATES else []


def _replaceable(text: str, pattern: str, flags: int) -> Iterator[str]:
    search = re.compile(pattern, flags).search
    sought = (each for example in examples(pattern, flags) for each in NUMBER.findall(example))
    wanted = [each for each in dict.fromkeys(sought) if not search(each)][:MAX_CANDIDATES]
    for number in islice(NUMBER.finditer(text), MAX_NUMBERS if wanted else 0):
        before = text[max(number.start() - WINDOW, 0) : number.start()]
        after = text[number.end() : number.end() + WINDOW]
        is_fixed = any(search(before + each + after) for each in wanted)
        if is_fixed and not search(before + number[0] + after):
            yield number[0]
