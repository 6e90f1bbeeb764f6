"""Joins causes that are better told together, and drops those that say nothing new."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..wording.near_misses import distance
from ..wording.values import listed, show
from .cause import Cause, Kind


def grouped(causes: list[Cause], any_one: bool = False) -> list[Cause]:
    """`any_one` says that removing one of the causes would be enough."""
    if len(causes) < 2:
        return causes
    causes = [cause for cause in causes if not cause.incidental] or causes
    groups: dict[Any, list[Cause]] = {}
    for cause in causes:
        groups.setdefault(_group_of(cause, any_one), []).append(cause)
    joined = [_joined(group, any_one) for group in groups.values()]
    return sorted(joined, key=lambda cause: cause.kind in (Kind.VALUE, Kind.TOOL_CALL))


def _group_of(cause: Cause, any_one: bool) -> Any:
    if cause.search and (any_one or not cause.search.any_one):
        return "search", cause.search.where
    if cause.kind in (Kind.NO_REPLY, Kind.JUDGE, Kind.TOOL_CALL):
        return cause.kind
    if cause.kind is Kind.NO_FILE and any_one:
        return cause.kind
    if cause.kind is Kind.NO_FIELD and cause.names and not any_one:
        return cause.event.node, cause.names
    if cause.kind is Kind.MISMATCH and cause.wanted and not cause.incidental:
        return cause.event.node, show(cause.wanted.value), id(cause.wanted.value)
    return cause.text, cause.search and cause.search.sought


def _joined(group: list[Cause], any_one: bool) -> Cause:
    first = group[0]
    if len(group) == 1:
        return first
    if first.search:
        searches = [cause.search for cause in group if cause.search]
        sought = tuple(dict.fromkeys(each for search in searches for each in search.sought))
        search = replace(
            first.search,
            sought=sought,
            examples=tuple(each for search in searches for each in search.examples),
            patterns=tuple(each for search in searches for each in search.patterns),
            hint=next((search.hint for search in searches if search.hint), ""),
            any_one=(any_one or first.search.any_one) and len(sought) > 1,
        )
        return replace(first, search=search)
    others = len({cause.text for cause in group}) - 1
    if first.kind is Kind.MISMATCH and others:
        return _closest(group)
    if first.kind is Kind.NO_FIELD and others:
        return first.extended(f"; so do {others:,} more")
    return first


def _closest(group: list[Cause]) -> Cause:
    """Of several values that were compared with one wanted value, the nearest, then the rest."""
    ranked = sorted(group, key=_distance)
    values = list(dict.fromkeys(show(each.found.value, 30) for each in ranked if each.found))
    if len(values) < 2:
        return ranked[0]
    rest = listed(values[1:], room=130)
    return ranked[0].extended(f" (the closest of {len(values):,} values tried; also {rest})")


def _distance(cause: Cause) -> float:
    return distance(cause.found.value, cause.wanted.value) if cause.found and cause.wanted else 1.0
