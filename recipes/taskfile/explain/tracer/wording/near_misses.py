"""What the solver probably meant: a similar file, name, number or line."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from .values import listed, show

BOM = "\ufeff"
REMOVE_BOM = "the file starts with a byte order mark, so save it as UTF-8 without one"
USE_LF = "the file has Windows (CRLF) line ends, so save it with LF"
SEPARATORS = {";": "semicolons", "\t": "tabs", "|": "bars"}
NUMBER = re.compile(r"(?<![\d.])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")
WORD = re.compile(r"[a-z]{3,}|[^\x00-\u2fff\uff00-\uffef]{2}")
SHORT_TEXT = 60
"""A text of up to this length is quoted whole."""
TEXT_LIMIT = 200_000
FILE_LIMIT = 3_000


def spelling_hint(found: Any, wanted: Any) -> str:
    """The cause and the fix, if the two differ only in how they are written."""
    if isinstance(found, str) != isinstance(wanted, str):
        text, number = (found, wanted) if isinstance(found, str) else (wanted, found)
        if isinstance(number, (int, float)) and as_number(text) == number:
            return "write it as a number, not as text" if text is found else "write it as text"
    if not (isinstance(found, str) and isinstance(wanted, str)) or found == wanted:
        return ""
    if found.lstrip(BOM) == wanted:
        return REMOVE_BOM
    if found.replace("\r", "") == wanted:
        return USE_LF
    if found.lower() == wanted.lower():
        return "only the letter case differs, and the grader minds it"
    if found.split() == wanted.split():
        return "only the spaces differ, and the grader minds them"
    for separator, name in SEPARATORS.items():
        if wanted in (*found.split(separator), found.replace(separator, ",")):
            return f"the columns are separated by {name}, so use commas"
    if as_number(found) is not None and as_number(found) == as_number(wanted):
        return "the number is right, but the grader wants it written that way"
    return ""


def name_hint(wanted: Any, names: Iterable[Any]) -> str:
    hints = (spelling_hint(name, wanted) for name in islice(names, 500))
    return next(filter(None, hints), "")


def as_number(value: Any) -> float | None:
    try:
        return float(value.replace(",", "") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None


def distance(found: Any, wanted: Any) -> float:
    """0 for equal values, and about 1 for unrelated ones."""
    plain = (str, int, float)
    if isinstance(found, plain) and isinstance(wanted, plain):
        first, second = as_number(found), as_number(wanted)
        if first is not None and second is not None and first - first == second - second == 0:
            return abs(first - second) / (max(abs(first), abs(second)) or 1)
    return 1 - difflib.SequenceMatcher(None, show(found, 80), show(wanted, 80)).ratio()


def similar_file(workspace: str, missing: str, is_given: Callable[[str], bool]) -> str:
    """A file of the workspace that may be the missing one under another name or folder."""
    name = os.path.basename(missing).lower()
    stem, suffix = os.path.splitext(name)
    best, best_score = "", 0.7
    for path in islice(_workspace_files(workspace), FILE_LIMIT):
        other = os.path.basename(path).lower()
        if "*" in name:
            is_elsewhere = suffix not in ("", ".*") and other.endswith(suffix)
            score = 0.9 if is_elsewhere and stem == "*" else 0.0
        elif other == name:
            score = 2.0
        elif os.path.splitext(other)[0] in (stem, name):
            score = 1.0
        else:
            score = difflib.SequenceMatcher(None, stem, os.path.splitext(other)[0]).ratio()
        if score > best_score and path != missing and not is_given(path):
            best, best_score = path, score
    return best


def _workspace_files(workspace: str) -> Iterator[str]:
    for folder, folders, names in os.walk(workspace):
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        for name in sorted(names):
            yield os.path.relpath(os.path.join(folder, name), workspace)


def nearest_in_text(text: str, examples: list[str], topic: str, known: set[Any], most: int) -> str:
    """The numbers, or else the passage, most like what was sought.

    `topic` is the key's name. `known` holds the numbers that the task's own files have.
    At `most` so many numbers are listed.
    """
    text = text[:TEXT_LIMIT]
    if len(text.strip()) <= SHORT_TEXT:
        return f"it is {show(text.strip())}"
    words = {word for each in examples for word in WORD.findall(each.lower())}
    present = {as_number(each) for each in NUMBER.findall(text)}
    sought = [each for example in examples for each in NUMBER.findall(example)]
    absent = [each for each in dict.fromkeys(sought) if as_number(each) not in present]
    passage = _best_passage(text, words, set(sought) - set(absent))
    alike = [show(each, 40) for each in _same_form(text, examples)[: most // 2]]
    has = f"it has {listed(alike)}" if alike else ""
    if absent and (numbers := _nearest_numbers(text, absent[:3], words, topic, known)):
        nearest = f"the nearest numbers there are {listed(numbers[: most - len(alike)])}"
        return f"{has}; {nearest}" if has else nearest
    if has:
        return has
    return f"the nearest is {show(passage, 70)}" if passage else ""


def _same_form(text: str, examples: list[str]) -> list[str]:
    """Passages that differ from an example only in their numbers, such as other dates."""
    found: dict[str, float] = {}
    for example in examples[:12]:
        between = NUMBER.split(example)
        if len(between) < 2 or not "".join(between).strip():
            continue
        parts = (r"\s*".join(map(re.escape, part.split(" "))) for part in between)
        for match in islice(re.finditer(NUMBER.pattern.join(parts), text, re.IGNORECASE), 200):
            if match[0].lower() != example.lower():
                likeness = difflib.SequenceMatcher(None, match[0], example).ratio()
                found[match[0]] = max(likeness, found.get(match[0], 0))
    return sorted(found, key=lambda each: -found[each])


def _nearest_numbers(
    text: str, wanted: list[str], words: set[str], topic: str, known: set[Any]
) -> list[str]:
    """Those closest in size, in digits and in the words around them."""
    words = words | {word[:5] for word in WORD.findall(topic.lower())}
    context: dict[str, int] = {}
    for match in islice(NUMBER.finditer(text), 3_000):
        line_start = text.rfind("\n", max(0, match.start() - 60), match.start()) + 1
        start = max(line_start, match.start() - 60)
        around = text[start : match.end()] + text[match.end() : match.end() + 15].split("\n")[0]
        shared = sum(word in around.lower() for word in words)
        context[match.group()] = max(shared, context.get(match.group(), 0))

    def by_size(number: str) -> float:
        return min(distance(number, each) for each in wanted)

    def by_shape(number: str) -> float:
        alike = any(_shape(number) == _shape(each) for each in wanted)
        return by_size(number) + (0.0 if alike else 0.5)

    def by_digits(number: str) -> float:
        return -max(difflib.SequenceMatcher(None, number, each).ratio() for each in wanted)

    if not context:
        return []
    found = sorted(context, key=lambda number: by_shape(number) - context[number])[:2]
    # A number that neither the grader nor the inputs have is the likeliest slip.
    strange = [number for number in context if as_number(number) not in known]
    found = [*sorted(strange, key=by_size)[:2], *found]
    found += [min(context, key=by_size), min(sorted(context, key=by_size)[:300], key=by_digits)]
    found += sorted(strange, key=lambda number: by_shape(number) - context[number])
    return list(dict.fromkeys(found + sorted(context, key=by_shape)))


def _shape(number: str) -> str:
    return re.sub(r"\d", "0", number.replace(",", ""))


def _best_passage(text: str, words: set[str], numbers: set[str]) -> str:
    best, best_count = "", 0
    for line in islice(text.splitlines(), 5_000):
        lowered = line.lower()
        places = [lowered.find(word) for word in words if word in lowered]
        count = 2 * len(places) + sum(number in line for number in numbers)
        if places and count > best_count:
            best, best_count = line[max(0, min(places) - 15) :].strip(), count
    return best


def numbers_in(text: str) -> set[Any]:
    """Both readings of `1,234`: one number, and two columns."""
    plain = text[:TEXT_LIMIT].replace("\\", "")
    return {as_number(each) for each in NUMBER.findall(f"{plain} {plain.replace(',', ' ')}")}
