"""Short, safe renderings of a grader's values. None of them runs the grader's code."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from ..recording.snapshots import VIEWS, Opaque

# Private-use characters enclose what would give the answer away.
SPOILER_START, SPOILER_END = "\ue000", "\ue001"
LITERAL_NUMBER = re.compile(r"(?<![\w.\[])\d[\d.]*\d")
COLLECTIONS = (list, tuple, set, frozenset, *VIEWS)
PRINTABLE_MODULES = ("pathlib", "datetime", "decimal", "fractions")


def spoiler(text: str) -> str:
    return SPOILER_START + unmarked(text) + SPOILER_END


def unmarked(text: str) -> str:
    return text.replace(SPOILER_START, "").replace(SPOILER_END, "")


def show(value: Any, width: int = 60) -> str:
    if value is None or isinstance(value, bool):
        return str(value)
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, int):
        return f"{value:d}" if value.bit_length() < 200 else "a huge number"
    if isinstance(value, bytes):
        return show(value[: 4 * width].decode(errors="replace"), width)
    if isinstance(value, str):
        quoted = json.dumps(shortened(value, width), ensure_ascii=False)
        return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in quoted)
    if isinstance(value, dict):
        return "{" + _items(value.items(), len(value), width, pairs=True) + "}"
    if isinstance(value, COLLECTIONS):
        return "[" + _items(in_order(value), len(value), width) + "]"
    if isinstance(value, range):
        return f"{value.start} to {value.stop - 1}" if value.step == 1 else str(value)
    if isinstance(value, re.Match):
        return show(value.group(0), width)
    if isinstance(value, re.Pattern):
        return show(value.pattern, width)
    if type(value).__module__.startswith(PRINTABLE_MODULES):
        return shortened(str(value), 200)
    return f"a {value.kind if isinstance(value, Opaque) else type(value).__name__}"


def _items(items: Iterable[Any], count: int, width: int, pairs: bool = False) -> str:
    shown: list[str] = []
    for item in items:
        room = width - sum(len(each) + 2 for each in shown)
        if room < 8:
            break
        room = min(room - 4, 40)
        shown.append(f"{show(item[0], room)}: {show(item[1], room)}" if pairs else show(item, room))
    return ", ".join([*shown, "…"] if len(shown) < count else shown)


def in_order(items: Any) -> list[Any]:
    """The first items; those of a set are sorted, so that the text is the same each time."""
    if isinstance(items, (set, frozenset)):
        return sorted(islice(items, 2_000), key=show)
    return list(islice(items, 2_000))


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def listed(words: Sequence[str], conjunction: str = "and", room: int = 150) -> str:
    """`a, b and c`, or as many as there is room for and a count of the rest."""
    kept = list(words[:1])
    for word in words[1:]:
        if sum(len(each) + 2 for each in kept) + len(word) > room:
            break
        kept.append(word)
    if len(kept) < len(words):
        kept.append(f"{len(words) - len(kept):,} more")
    return f"{', '.join(kept[:-1])} {conjunction} {kept[-1]}" if len(kept) > 1 else "".join(kept)


def shown_list(values: Any, conjunction: str = "and", room: int = 110) -> str:
    return listed([show(each, 50) for each in in_order(values)], conjunction, room)


def source(node: ast.AST, width: int = 60) -> str:
    return code(ast.unparse(node), width)


def code(text: str, width: int) -> str:
    """A piece of the grader, in which any number may be the wanted one."""
    marked = LITERAL_NUMBER.sub(lambda found: spoiler(found[0]), shortened(text, width))
    return f"`{marked}`"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def is_blank(value: Any) -> bool:
    if isinstance(value, (str, bytes)):
        return not value or value.isspace()
    return value is None or (isinstance(value, (dict, *COLLECTIONS)) and not value)


def is_data(value: Any, depth: int = 0) -> bool:
    """Whether `==` on it runs only Python's own code."""
    if value is None or isinstance(value, (str, bytes, int, float)):
        return True
    if isinstance(value, (dict, *COLLECTIONS)):
        items: Any = value.values() if isinstance(value, dict) else value
        return depth < 20 and all(is_data(each, depth + 1) for each in islice(items, 20))
    return type(value).__module__.startswith(PRINTABLE_MODULES)
