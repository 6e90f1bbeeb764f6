"""Shows a regular expression with an example of what it accepts."""

from __future__ import annotations

import importlib
import re
import sys
from typing import Any

from .values import shortened, show

PARSER = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
CATEGORIES = {"CATEGORY_DIGIT": "0", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " "}
EXAMPLE_LIMIT = 6


def examples(pattern: str, flags: int) -> list[str]:
    """Short texts that match, one for each alternative; those with least made up come first."""
    try:
        made = _sequence(PARSER.parse(pattern, flags))
    except (re.error, RecursionError, ValueError):
        return []
    ranked = sorted(made, key=lambda each: each[1])
    texts = [
        text.strip() for text, _ in ranked if len(text) < 100 and re.search(pattern, text, flags)
    ]
    tidied = (_tidied(text, pattern, flags) for text in texts if text)
    return list(dict.fromkeys(tidied))


def _tidied(text: str, pattern: str, flags: int) -> str:
    """Without doubled spaces, or one that would split a number where the pattern needs none."""
    text = re.sub(" +", " ", text)
    joined = re.sub(r"(?<=\d) (?=\d{3})", "", text)
    return joined if re.search(pattern, joined, flags) else text


def describe_pattern(pattern: str, found: list[str]) -> str:
    plain = re.sub(r"\\b|\\(?=\W)", "", pattern)
    if found == [plain]:
        return show(plain)
    text = f"/{shortened(pattern, 70)}/".replace("\n", "\\n")
    unseen = [each for each in found if each not in pattern][:2]
    return f"{text} (such as {' or '.join(show(each, 40) for each in unseen)})" if unseen else text


def _sequence(items: Any) -> list[tuple[str, int]]:
    """Each text, with the number of its characters that the pattern leaves open."""
    texts = [("", 0)]
    for operation, argument in items:
        endings = _item(str(operation), argument)
        texts = [(a + b, m + n) for a, m in texts for b, n in endings][:EXAMPLE_LIMIT]
    return texts


def _item(operation: str, argument: Any) -> list[tuple[str, int]]:
    if operation == "LITERAL":
        return [(chr(argument), 0)]
    if operation in ("ANY", "NOT_LITERAL"):
        return [(" ", 0)]
    if operation == "IN":
        digits = [chr(each[1]) for each in argument if str(each[0]) == "LITERAL"]
        if len(digits) == len(argument) and "".join(digits).isdigit():
            return [(digit, 1) for digit in digits[:3]]
        return [_one_of(argument)]
    if operation == "BRANCH":
        return [text for branch in argument[1] for text in _sequence(branch)[:2]]
    if operation == "SUBPATTERN":
        return _sequence(argument[-1])
    if operation.endswith("REPEAT"):
        least, _, body = argument
        once = _sequence(body)
        # An optional gap, decimal point or digit belongs to the usual spelling.
        if least == 0 and once[0][0] == " ":
            return once[:1]
        if least == 0 and once[0][0].startswith("."):  # decimals, or a thousands separator
            return [once[0], ("", 0)]
        return [(text * min(least, 50), unsure * least) for text, unsure in once]
    return [("", 0)]


def _one_of(members: Any) -> tuple[str, int]:
    kind, first = str(members[0][0]), members[0][1]
    if kind == "LITERAL":
        characters = [chr(each[1]) for each in members if str(each[0]) == "LITERAL"]
        return "." if "." in characters else chr(first), int(chr(first).isdigit())
    if kind == "RANGE":
        return chr(first[0]), 1
    if kind == "CATEGORY":
        text = CATEGORIES.get(str(first), "x")
        return text, int(text != " ")
    return " ", 0
