"""What a regular expression can match."""

from __future__ import annotations

import importlib
import re
import sys
from typing import Any

PARSER: Any = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
CATEGORIES = {
    "CATEGORY_DIGIT": "1", "CATEGORY_NOT_DIGIT": "x", "CATEGORY_SPACE": " ",
    "CATEGORY_NOT_SPACE": "x", "CATEGORY_WORD": "x", "CATEGORY_NOT_WORD": " ",
}  # fmt: skip
MAX_SAMPLE_LENGTH = 400
_samples: dict[re.Pattern[str], str] = {}


def sample_of(sought: object) -> str:
    """Text in which a substring or a pattern is found. Empty if none could be made."""
    if isinstance(sought, str):
        return sought[:MAX_SAMPLE_LENGTH]
    if not isinstance(sought, re.Pattern):
        return ""
    if sought not in _samples:
        parsed = PARSER.parse(sought.pattern, sought.flags)
        made = (_sample(parsed, {}, gaps) for gaps in (True, False))
        fitting = (text for text in made if len(text) <= MAX_SAMPLE_LENGTH and sought.search(text))
        _samples[sought] = next(fitting, "")
    return _samples[sought]


def _sample(parsed: Any, groups: dict[int, str], gaps: bool) -> str:
    """With `gaps`, an optional run of anything is a space, which keeps words apart."""
    return "".join(_part(str(kind), given, groups, gaps) for kind, given in parsed)


def _part(kind: str, given: Any, groups: dict[int, str], gaps: bool) -> str:
    if kind == "LITERAL":
        return chr(given)
    if kind in ("ANY", "NOT_LITERAL"):
        return "x" if given == ord(" ") else " "
    if kind == "IN":
        return _member(given)
    if kind == "BRANCH":
        return _sample(given[1][0], groups, gaps)
    if kind == "SUBPATTERN":
        groups[given[0]] = _sample(given[3], groups, gaps)
        return groups[given[0]]
    if kind.endswith("_REPEAT"):
        once = _sample(given[2], groups, gaps)
        if given[0] == 0 and gaps and once == " ":
            return once
        if given[0] == 1 and once == " " and str(given[2][0][0]) != "IN":
            return "x"
        return "".join(once for _ in range(min(given[0], MAX_SAMPLE_LENGTH)))
    if kind == "GROUPREF":
        return groups.get(given, "")
    if kind == "ASSERT" and given[0] > 0:
        return _sample(given[1], groups, gaps)
    return ""


def _member(items: Any) -> str:
    kind, given = str(items[0][0]), items[0][1]
    if kind == "NEGATE":
        return "x"
    if kind == "RANGE":
        return chr(given[0])
    return chr(given) if kind == "LITERAL" else CATEGORIES.get(str(given), "x")


def needs_other_case(pattern: str, flags: int, lowered: bool) -> bool:
    """Whether every match has a letter that text put into one case can't have."""
    try:
        parsed = PARSER.parse(pattern, flags)
    except re.error:
        return False
    return not parsed.state.flags & re.I and _needs_case(parsed, lowered)


def _needs_case(parsed: Any, lowered: bool) -> bool:
    for code, given in parsed:
        kind = str(code)
        if kind == "LITERAL":
            needed = chr(given) != (chr(given).lower() if lowered else chr(given).upper())
        elif kind == "BRANCH":
            needed = all(_needs_case(each, lowered) for each in given[1])
        elif kind == "SUBPATTERN":
            needed = not given[1] and _needs_case(given[3], lowered)
        else:
            needed = kind.endswith("_REPEAT") and given[0] > 0 and _needs_case(given[2], lowered)
        if needed:
            return True
    return False


def matches_nothing(pattern: str, flags: int) -> bool:
    """Whether it has text before `^` or after `$`, or `(?!)`, or does not compile."""
    try:
        parsed = PARSER.parse(pattern, flags)
    except re.error:
        return True
    steps = [(str(kind), given) for kind, given in parsed]
    for at, (kind, given) in enumerate(steps):
        if kind == "FAILURE" or (kind == "ASSERT_NOT" and not given[1]):
            return True
        if kind == "AT" and str(given).startswith(("AT_BEGINNING", "AT_END")):
            beside = steps[at + 1 : at + 2] if "END" in str(given) else steps[max(at - 1, 0) : at]
            if any(_is_visible(*each) for each in beside):
                return True
    return False


def _is_visible(kind: str, given: Any) -> bool:
    """Whether this part of a pattern must match a character other than a line end."""
    if kind.endswith("_REPEAT"):
        return bool(given[0]) and _is_visible(str(given[2][0][0]), given[2][0][1])
    if kind == "SUBPATTERN":
        return len(given[3]) == 1 and _is_visible(str(given[3][0][0]), given[3][0][1])
    if kind == "IN":
        return all(str(each) in ("CATEGORY_DIGIT", "CATEGORY_WORD") for _, each in given)
    return kind == "LITERAL" and given != ord("\n")
