"""How two unequal collections or texts differ."""

from __future__ import annotations

from collections import Counter
from typing import Any

from .near_misses import as_number, distance, name_hint, spelling_hint
from .values import counted, in_order, is_data, show, shown_list, spoiler

SETS: tuple[Any, ...] = (set, frozenset, type({}.keys()))


def difference(found: Any, wanted: Any, depth: int = 0) -> str:
    """Words that follow the found value's name. Empty if showing both values says it best."""
    if depth > 8 or not (is_data(found) and is_data(wanted)):
        return ""
    if isinstance(found, SETS) and isinstance(wanted, SETS):
        return membership(set(wanted) - set(found), set(found) - set(wanted), found)
    if isinstance(found, dict) and isinstance(wanted, dict):
        for key in wanted:
            if key in found and found[key] != wanted[key]:
                return _within(f"at {show(key)}", found[key], wanted[key], depth)
        return difference(found.keys(), wanted.keys())
    if isinstance(found, (list, tuple)) and isinstance(wanted, (list, tuple)):
        return _sequences(found, wanted, depth)
    if isinstance(found, str) and isinstance(wanted, str) and max(len(found), len(wanted)) > 50:
        unequal = (at for at, pair in enumerate(zip(found, wanted)) if pair[0] != pair[1])
        at = next(unequal, min(len(found), len(wanted)))
        start = max(found.rfind("\n", 0, at) + 1, at - 25)
        line = found.count("\n", 0, at) + 1
        return (
            f"has {show(found[start : at + 30])} on line {line}, "
            f"where {spoiler(show(wanted[start : at + 30]))} is wanted"
        ) + with_hint(spelling_hint(found, wanted))
    return ""


def membership(missing: Any, extra: Any, found: Any = ()) -> str:
    parts = []
    if missing:
        parts.append(f"lacks {spoiler(shown_list(missing))}")
    if extra:
        parts.append(f"should not have {shown_list(extra)}")
    hint = name_hint(in_order(missing)[0], extra or found) if missing else ""
    if not hint and len(missing) == len(extra) == 1:
        (lacking,), (surplus,) = missing, extra
        if contrast := difference(surplus, lacking):
            return f"in {show(surplus, 50)} {contrast}"
    return ", and ".join(parts) + with_hint(hint)


def what_it_has(missing: Any, items: Any) -> str:
    """The items most like the missing one; for a row or a long line, how the nearest differs."""
    nearest = sorted(in_order(items)[:300], key=lambda each: _unlikeness(each, missing))
    if _unlikeness(nearest[0], missing) <= 0.5 and (contrast := difference(nearest[0], missing)):
        return f"the nearest, {show(nearest[0], 50)}, {contrast}"
    if len(items) <= 6:
        return f"it has {shown_list(items)}"
    is_number = as_number(missing) is not None
    return f"the nearest are {shown_list(nearest if is_number else nearest[:3])}"


def _unlikeness(found: Any, wanted: Any) -> float:
    """Like distance(), but rows are compared field by field."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        found, wanted = [found.get(key) for key in wanted], list(wanted.values())
    is_row = isinstance(found, (list, tuple)) and isinstance(wanted, (list, tuple))
    if is_row and wanted and len(found) == len(wanted) and is_data((found, wanted)):
        unequal = [pair for pair in zip(found, wanted) if pair[0] != pair[1]]
        return sum(1 + min(1, distance(*pair)) for pair in unequal) / (2 * len(wanted))
    return distance(found, wanted)


def with_hint(hint: str) -> str:
    return f"; {hint}" if hint else ""


def _within(where: str, found: Any, wanted: Any, depth: int) -> str:
    if inner := difference(found, wanted, depth + 1):
        return f"{where} {inner}"
    text = f"{where} has {show(found)}, but {spoiler(show(wanted))} is wanted"
    return text + with_hint(spelling_hint(found, wanted))


def _sequences(found: Any, wanted: Any, depth: int) -> str:
    unequal = [at for at, pair in enumerate(zip(found, wanted)) if pair[0] != pair[1]]
    have, want = Counter(map(repr, found)), Counter(map(repr, wanted))
    if unequal and len(found) == len(wanted):
        at = unequal[0]
        if have != want and all(isinstance(each, float) for each in (found[at], wanted[at])):
            # The others may differ by less than a tolerance.
            at = max(unequal[:300], key=lambda at: distance(found[at], wanted[at]))
        first = _within(f"at item {at + 1:,}", found[at], wanted[at], depth)
        if have == want:
            return f"has the right items in the wrong order: {first}"
        more = len(unequal) - 1
        if not more or sum((want - have).values()) > 1:
            return f"{first} (and {counted(more, 'more item')} differ)" if more else first
    missing = _surplus(wanted, want - have)
    extra = _surplus(found, have - want)
    if len(missing) == len(extra) == 1 and distance(extra[0], missing[0]) < 0.5:
        return _within("in one item", extra[0], missing[0], depth)
    if not missing and not extra:
        return ""
    sizes = f"has {counted(len(found), 'item')}, not {spoiler(f'{len(wanted):,}')}: it "
    return (sizes if len(found) != len(wanted) else "") + membership(missing, extra)


def _surplus(items: Any, counts: Counter[str]) -> list[Any]:
    by_text = {repr(each): each for each in items}
    return [by_text[text] for text in counts]
