"""How two unequal collections or texts differ."""

from __future__ import annotations

from collections import Counter
from os.path import commonpath
from typing import Any

from .near_misses import distance, name_hint, spelling_hint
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
    if isinstance(found, str) and isinstance(wanted, str) and max(len(found), len(wanted)) > 60:
        at = len(commonpath([found, wanted]))
        start = max(0, at - 20)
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
    return ", and ".join(parts) + with_hint(hint)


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
