"""Choosing, from a sample of rows, values that one row matches all at once."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from recipes.postgres.advisor.values.comparisons import Comparison
from recipes.postgres.advisor.values.sampling import Cell, Row

Label = Literal["typical", "common", "rare"]

TYPICAL_SHARE = 0.02  # the most that the typical values may match of the rows
RANGE_SHARE: dict[Label, float] = {"typical": 0.01, "common": 0.1, "rare": 0.001}
LIST_LENGTH = 3


def frequencies(rows: Sequence[Row], columns: Sequence[str]) -> list[tuple[tuple[str, ...], int]]:
    """The combinations of values, the most frequent first."""
    counts = Counter(tuple(row[sql].text for sql in columns) for row in rows)
    return sorted(counts.items(), key=lambda each: (-each[1], each[0]))


def choose(rows: Sequence[Row], columns: Mapping[Comparison, str], label: Label) -> dict[int, str]:
    """`columns` gives each comparison's place in a row."""
    anchor = _anchor(rows, columns, label)
    found: dict[int, str] = {}
    for comparison, sql in columns.items():
        cells = [row[sql] for row in rows]
        if comparison.kind in ("lower", "upper"):
            kinds = {each.kind for each, other in columns.items() if other == sql}
            closed = {"lower", "upper"} <= kinds
            value = _bound(cells, anchor[sql], comparison, RANGE_SHARE[label], closed)
        else:
            value = _value([cell.text for cell in cells], anchor[sql].text, comparison)
        found.setdefault(comparison.number, value)
        found |= dict.fromkeys(comparison.wildcards, "%")
    return found


def _anchor(rows: Sequence[Row], columns: Mapping[Comparison, str], label: Label) -> Row:
    """The row that the values will match."""
    sought = ("equal", "any", "element", "contains")
    equal = [sql for each, sql in columns.items() if each.kind in sought]
    ranked = frequencies(rows, equal)
    # One entry for each row, so that the middle one is what an ordinary row holds.
    selective = [key for key, n in ranked if n <= TYPICAL_SHARE * len(rows) for _ in range(n)]
    typical = selective[len(selective) // 2] if selective else ranked[-1][0]
    key = {"typical": typical, "common": ranked[0][0], "rare": ranked[-1][0]}[label]
    if ranked[0][1] == ranked[-1][1]:  # no value is commoner than another
        key = typical
    group = [row for row in rows if tuple(row[sql].text for sql in equal) == key]
    bounds = [(each.kind, sql) for each, sql in columns.items() if each.kind in ("lower", "upper")]
    if not bounds:
        return group[len(group) // 2]
    kind, sql = bounds[0]
    group.sort(key=lambda row: row[sql].rank)
    if {("lower", sql), ("upper", sql)} <= set(bounds):
        return group[len(group) * 3 // 4]
    return group[-1 if kind == "lower" else 0]


def _bound(
    cells: list[Cell], anchor: Cell, comparison: Comparison, share: float, closed: bool
) -> str:
    """A bound that keeps the anchor and about `share` of the rows."""
    cells = sorted(cells, key=lambda cell: cell.rank, reverse=comparison.kind == "upper")
    width = max(1, round(share * len(cells)))
    at = next(at for at, cell in enumerate(cells) if cell.rank == anchor.rank)
    inside = at if "=" in comparison.operator and comparison.kind == "lower" else at - 1
    wanted = at - (width + 1) // 2 if closed else len(cells) - width
    return cells[max(0, min(wanted, inside))].text


def _value(texts: list[str], own: str, comparison: Comparison) -> str:
    kind = comparison.kind
    if kind in ("equal", "any", "unequal", "element") and (comparison.place or kind != "equal"):
        counts = Counter(texts)
        alike = sorted(counts, key=lambda text: (text != own, abs(counts[text] - counts[own])))
        if kind == "any":
            wanted = alike[:LIST_LENGTH] if comparison.operator == "=" else alike[-1:]
            items = (re.sub(r'(["\\])', r"\\\1", text) for text in wanted)
            return "{" + ",".join(f'"{item}"' for item in items) + "}"
        alike = (alike[1:] or alike) if kind == "unequal" else alike
        return alike[comparison.place % len(alike)]
    if kind == "prefix":
        return re.sub(r"([%_\\])", r"\\\1", own[: max(3, min(len(own) * 3 // 4, 24))]) + "%"
    if kind in ("word", "substring"):
        starts = kind == "word" and len(comparison.wildcards) == 1
        word = own[:8] if starts else _rarest_word(texts, own)
        return f"%{word}%" if kind == "substring" else word
    if kind == "key":
        return _varied_key(texts, own) or "a"
    if kind == "contains" and (key := _varied_key(texts, own)):
        return json.dumps({key: _object(own)[key]})
    return own


def _rarest_word(texts: list[str], own: str) -> str:
    words = re.findall(r"[^\W_]{3,}", own)[:20] or re.findall(r"\w+", own) or ["a"]
    return str(min(words, key=lambda word: (sum(word in text for text in texts[:500]), -len(word))))


def _object(text: str) -> dict[str, object]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _varied_key(texts: list[str], own: str) -> str | None:
    """The key of a JSON object that has the most different values."""
    objects = [_object(text) for text in texts[:500]]
    return max(
        _object(own), key=lambda key: len({str(each.get(key)) for each in objects}), default=None
    )
