"""Failed comparisons that may lie behind a key whose value could not be followed back."""

from __future__ import annotations

import ast

from ..recording.syntax import called
from ..slicing.trace import Event
from .cause import Asker, Cause, Kind
from .grouping import grouped

EVENT_LIMIT = 300


def suspects(ask: Asker, score: Event, taken: set[Event]) -> list[Cause]:
    """Numbers of the work that differed from the one wanted; if some name the key, only those.

    `taken` holds the comparisons that are known to explain other keys.
    """
    trace = ask.slicer.trace
    tests = [
        event
        for node in trace.program.nodes
        if isinstance(node, ast.Compare) or called(node) == "isclose"
        for event in trace.between(node)[:EVENT_LIMIT]
    ]
    own = set(ask.slicer.provenance.paths(score))
    found = [
        cause
        for test in tests[: 3 * EVENT_LIMIT]
        for cause in ask.why(test, not test.truth)
        if cause.event not in taken
        if _is_wrong_number(cause) and (not own or own.intersection(cause.files))
    ]
    key = str(score.key).lower()
    named = [cause for cause in found if f'"{key}"' in cause.text.lower()]
    return grouped(named or found)[:2]


def _is_wrong_number(cause: Cause) -> bool:
    if cause.kind is not Kind.MISMATCH or cause.incidental or not (cause.found and cause.wanted):
        return False
    is_bound = not cause.wanted.number or cause.found.number == cause.wanted.number
    return not is_bound and cause.is_equality
