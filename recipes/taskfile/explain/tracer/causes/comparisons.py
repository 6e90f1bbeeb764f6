"""Causes in which a value found was compared with a value wanted."""

from __future__ import annotations

import ast
import math
import re
from dataclasses import replace
from typing import Any

from ..recording.snapshots import Opaque
from ..recording.syntax import called
from ..slicing.trace import Event
from ..wording.differences import SETS, difference, membership, what_it_has, with_hint
from ..wording.near_misses import as_number, distance, spelling_hint
from ..wording.values import (
    COLLECTIONS,
    in_order,
    is_blank,
    is_data,
    show,
    shown_list,
    source,
    spoiler,
)
from .absences import about_program
from .cause import Asker, Cause, Kind
from .searches import about_membership

OPPOSITE: dict[type, type] = {
    ast.Eq: ast.NotEq,
    ast.Lt: ast.GtE,
    ast.Gt: ast.LtE,
    ast.Is: ast.IsNot,
    ast.In: ast.NotIn,
}
OPPOSITE.update({second: first for first, second in OPPOSITE.items()})
MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}
BOUNDS: dict[type, str] = {
    ast.Lt: "less than ",
    ast.LtE: "at most ",
    ast.Gt: "more than ",
    ast.GtE: "at least ",
}
WANTED_NAME = re.compile(r"exp|want|truth|gold|\bgt|_gt\b|ref|target|correct|req", re.IGNORECASE)
ABSENT = (Kind.NO_FILE, Kind.NO_FIELD, Kind.EMPTY, Kind.NO_REPLY, Kind.TOOL_CALL, Kind.EXCEPTION)
SCALES = (1e2, 1e3, 1e6, 1e9, 1e-2, 1e-3, 1e-6, 1e-9)
TYPE_NAMES = {dict: "an object", list: "a list", str: "text", int: "a whole number"}
TYPE_NAMES.update({float: "a decimal number", bool: "true or false"})
OUTSIDE = (Kind.JUDGE, Kind.PROGRAM)


def about_comparison(ask: Asker, event: Event, up: bool) -> list[Cause]:
    node = event.node
    operands = ask.slicer.trace.evaluated(event, [node.left, *node.comparators])
    if len(operands) < 2:
        return []
    left, right = operands[-2:]
    needed: type = type(node.ops[len(operands) - 2])
    needed = needed if up else OPPOSITE[needed]
    is_type_call = called(left.node) == "type" and len(left.node.args) == 1 and not left.whole
    if is_type_call and _are_types(right.value):
        value = ask.slicer.trace.arguments(left)[0]
        return about_type(ask, event, value, right, up=needed in (ast.In, ast.Eq, ast.Is))
    if needed in (ast.In, ast.NotIn):
        return about_membership(ask, event, left, right, present=needed is ast.NotIn)
    if len(node.ops) == 2 and up and needed in BOUNDS:
        found, wanted = sides(ask, left, right)
        if found.node is node.comparators[0]:
            needed = MIRRORED[needed] if found is right else needed
            return compared(ask, event, found, wanted, needed, _range(ask, event, operands))
    return about_relation(ask, event, left, right, needed)


def about_type(ask: Asker, call: Event, value: Event, kinds: Event, up: bool) -> list[Cause]:
    if (is_blank(value.value) or not up) and (causes := ask.deeper(value, not value.truth)):
        return causes
    types: Any = in_order(kinds.value) if isinstance(kinds.value, COLLECTIONS) else [kinds.value]
    names = [TYPE_NAMES.get(each) or getattr(each, "__name__", "?") for each in types]
    wanted = "a number" if {int, float} <= set(types) else " or ".join(names)
    text = f"{ask.subjects.name(value)} is {show(value.value)}, "
    text += f"but {wanted} is wanted" if up else f"and must not be {wanted}"
    return ask.leaf(Kind.CHECK, call, text, found=value)


def _are_types(value: Any) -> bool:
    members = in_order(value) if isinstance(value, COLLECTIONS) else [value]
    return bool(members) and all(isinstance(each, type) for each in members)


def about_relation(
    ask: Asker, event: Event, left: Event, right: Event, needed: type
) -> list[Cause]:
    """`left` should stand in the `needed` relation to `right`."""
    found, wanted = sides(ask, left, right)
    if found is right:
        needed = MIRRORED.get(needed, needed)
    made = ask.slicer.flow.origin(wanted)
    if not made.whole and called(made.node) == "approx" and made.node.args:
        wanted = ask.slicer.trace.arguments(made)[0]
    if needed in (ast.NotEq, ast.IsNot):
        return _must_differ(ask, event, found)
    if isinstance(found.value, SETS) and isinstance(wanted.value, SETS) and needed in BOUNDS:
        return about_subset(ask, event, found, wanted, found_is_larger=needed in (ast.Gt, ast.GtE))
    return compared(ask, event, found, wanted, needed)


def sides(ask: Asker, left: Event, right: Event) -> tuple[Event, Event]:
    """The side that comes from the solver's work, then the other."""

    def rank(event: Event) -> tuple[int, bool, bool]:
        provenance = ask.slicer.provenance
        is_literal = isinstance(event.node, ast.Constant) and not event.whole
        names = " ".join(getattr(link.node, "id", "") for link in ask.slicer.flow.chain(event))
        weight = 0 if provenance.is_answer(event) else provenance.weight(event)
        return weight, not is_literal, not WANTED_NAME.search(names)

    return (right, left) if rank(right) > rank(left) else (left, right)


def _range(ask: Asker, event: Event, operands: list[Event]) -> str:
    """Both bounds of `low <= x <= high`, the second of which may not have been evaluated."""
    last = event.node.comparators[1]
    if len(operands) == 3:
        return f"{_with_formula(ask, operands[0])} to {_with_formula(ask, operands[2])}"
    if isinstance(last, ast.Constant):
        return f"{_with_formula(ask, operands[0])} to {show(last.value)}"
    return ""


def _must_differ(ask: Asker, event: Event, found: Event) -> list[Cause]:
    if causes := ask.deeper(found, not found.truth):
        return causes
    state = "empty" if is_blank(found.value) and found.value is not None else show(found.value)
    text = f"{ask.subjects.name(found)} is {state}, which the grader rejects"
    return ask.leaf(Kind.CHECK, event, text, found=found)


def about_subset(
    ask: Asker, event: Event, found: Event, wanted: Event, found_is_larger: bool
) -> list[Cause]:
    if is_blank(found.value) and (causes := ask.deeper(found, True)):
        return causes
    try:
        have, want = set(found.value), set(wanted.value)
    except TypeError:
        return []
    missing, extra = (want - have, set()) if found_is_larger else (set(), have - want)
    if not missing and not extra:
        return []
    text = f"{ask.subjects.name(found)} {membership(missing, extra, have)}"
    if missing and have:
        text += f" ({what_it_has(in_order(missing)[0], have - want or have)})"
    names = tuple(each for each in missing if isinstance(each, str))
    is_read = bool(ask.subjects.place(found).name)
    return ask.leaf(
        Kind.CHECK, event, text, found=found, wanted=wanted, names=names if is_read else ()
    )


def compared(
    ask: Asker, event: Event, found: Event, wanted: Event, needed: type = ast.Eq, span: str = ""
) -> list[Cause]:
    """`found` should stand in the `needed` relation to `wanted`, and does not."""
    for run in ask.slicer.provenance.facts("program", found)[-1:]:
        if causes := about_program(ask, found, run):
            return [replace(cause, event=event) for cause in causes]
    if needed is ast.Eq and (pairs := _unequal_members(ask, found, wanted)):
        return [cause for pair in pairs for cause in compared(ask, event, *pair)]
    goal = spoiler(span or BOUNDS.get(needed, "") + _with_formula(ask, wanted))
    details = _behind(ask, found, wanted, needed)
    if details and isinstance(wanted.value, (bool, type(None))):
        return details
    if details and all(cause.kind in OUTSIDE for cause in details):
        return details
    if details and all(cause.kind in ABSENT for cause in details) and not found.truth:
        is_bare = needed in BOUNDS and not wanted.truth
        return [_with_goal(cause, "" if is_bare else goal) for cause in details]
    is_error = needed in (ast.Lt, ast.LtE) and _is_error(ask, found)
    if details and is_error and all(cause.kind in (Kind.MISMATCH, *ABSENT) for cause in details):
        return [_with_tolerance(ask, cause, event, found, wanted) for cause in details[:3]]
    name = ask.subjects.name(found)
    contrast = difference(found.value, wanted.value) if needed is ast.Eq else ""
    if isinstance(found.value, Opaque):
        text = f"{source(event.node, 80)} does not hold for {name}"
    elif contrast:
        text = f"{name} {contrast}"
    else:
        text = f"{_stated(ask, found)}, but {goal} is wanted{_as_written(ask, found, wanted)}"
        text += with_hint(spelling_hint(found.value, wanted.value)) + _passed_over(ask, found)
    return ask.leaf(
        Kind.COUNT if details else Kind.MISMATCH,
        event,
        text,
        found=found,
        wanted=wanted,
        details=tuple(details),
        is_equality=needed is ast.Eq,
        incidental=needed is ast.Eq and _matched_elsewhere(ask, event, wanted),
    )


def _behind(ask: Asker, found: Event, wanted: Event, needed: type) -> list[Cause]:
    """Why the value found is what it is, where the grader counted it or fell back on it."""
    read = ask.subjects.read_value(found) if found.number else None
    if read and (read is found or needed is ast.Eq):  # the solver wrote it, so nothing lies behind
        return []
    if needed in BOUNDS:
        up = needed in (ast.Gt, ast.GtE)
    elif found.number is not None and wanted.number is not None:
        up = found.number < wanted.number
    elif is_blank(found.value) or is_blank(wanted.value):
        up = is_blank(found.value)
    else:
        made = ask.slicer.flow.origin(found)
        if not made.whole and not isinstance(made.node, ast.Constant):
            return []
        up = bool(made.whole)
    # Nothing counts below zero, so what made it zero is the cause whichever way it must go.
    return ask.deeper(found, up or not found.truth)


def _is_error(ask: Asker, event: Event, depth: int = 0) -> bool:
    """Whether the number measures how far two values are apart."""
    made = ask.subjects.unconverted(event)
    if made.whole or depth > 3:
        return False
    if isinstance(made.node, ast.BinOp) and isinstance(made.node.op, (ast.Div, ast.Mult)):
        operands = (ask.slicer.trace.operand(made, n) for n in (made.node.left, made.node.right))
        return any(_is_error(ask, each, depth + 1) for each in operands)
    if called(made.node) in ("max", "mean") and not made.node.args:  # of an array
        return any(_is_error(ask, each, depth + 1) for each in ask.slicer.trace.inputs(made))
    if called(made.node) in ("max", "min") and len(given := ask.slicer.trace.arguments(made)) == 1:
        members = ask.slicer.flow.sequences.members(given[0], made.time)
        return any(_is_error(ask, each, depth + 1) for each in members[:1])
    return called(made.node) in ("abs", "fabs")


def _with_tolerance(ask: Asker, cause: Cause, event: Event, error: Event, most: Event) -> Cause:
    if cause.kind is not Kind.MISMATCH:
        return cause
    is_absolute = called(ask.subjects.unconverted(error).node) in ("abs", "fabs", "max", "min")
    allowed = f"{most.number:.6g}" if most.number is not None else show(most.value)
    if ask.subjects.formula(most):  # it may be a share of the wanted value
        allowed = spoiler(allowed)
    words = f" (within {allowed})" if is_absolute else f" (within a relative error of {allowed})"
    return replace(cause.extended(words), event=event)


def _with_goal(cause: Cause, goal: str) -> Cause:
    if goal and cause.kind is Kind.NO_FIELD:
        return cause.extended(f"; {goal} is wanted")
    return cause


def _with_formula(ask: Asker, event: Event) -> str:
    is_own = ask.slicer.provenance.weight(event) == 0
    formula = ask.subjects.formula(event) if is_own else ""
    return f"{show(event.value)} ({formula})" if formula else show(event.value)


def _stated(ask: Asker, found: Event) -> str:
    """`X is 5`, with what the solver wrote if the grader computed the 5 from it."""
    subjects = ask.subjects
    read = subjects.read_value(found)
    if read and read is not found:
        steps = f"{subjects.formula(found) or source(found.node)} is {show(found.value)}"
        return f"{subjects.name(read)} is {show(read.value)}, so {spoiler(steps)}"
    text = f"{subjects.name(found)} is {show(found.value)}"
    raw = subjects.unconverted(found)
    if raw.number is not None and found.number is not None and raw.number != found.number:
        text += f" ({show(raw.value)} before rounding)"
    return text


def _passed_over(ask: Asker, found: Event) -> str:
    """The other numbers, if the grader chose this one among them with min(key=...)."""
    links = (link for link in ask.slicer.flow.chain(found) if not link.whole)
    choice = next((link for link in links if called(link.node) == "min"), None)
    if not choice or not choice.node.keywords or found.number is None:
        return ""
    items = ask.slicer.trace.inputs(choice)[0].value
    if not isinstance(items, COLLECTIONS):
        return ""
    others = {each for each in in_order(items) if isinstance(each, (int, float))} - {found.value}
    nearest = sorted(others, key=lambda each: distance(each, found.value))
    return f" (the grader chose it over {shown_list(nearest)})" if nearest else ""


def _as_written(ask: Asker, found: Event, wanted: Event) -> str:
    """The wanted value in the solver's unit, if the grader scaled what it read."""
    read = ask.subjects.read_value(found)
    written = as_number(read.value) if read else None
    if not (written and found.number and wanted.number):
        return ""
    scales = (scale for scale in SCALES if math.isclose(written / found.number, scale))
    scale = next(scales, None)
    return f" (that is {spoiler(show(wanted.number * scale))} there)" if scale else ""


def _matched_elsewhere(ask: Asker, event: Event, wanted: Event) -> bool:
    """Whether the same comparison held for this wanted value with some other item."""
    if not isinstance(event.node, ast.Compare) or not is_data(wanted.value):
        return False
    trace = ask.slicer.trace
    others = (each for each in trace.between(event.node) if each.truth != event.truth)
    values: Any = (trace.operand(each, wanted.node).value for each in others)
    return any(is_data(value) and value == wanted.value for value in values)


def about_closeness(ask: Asker, call: Event, first: Event, second: Event) -> list[Cause]:
    """math.isclose(), abs(a - b) and the like."""
    found, wanted = sides(ask, first, second)
    made = ask.slicer.flow.origin(found)
    is_ratio = isinstance(made.node, ast.BinOp) and isinstance(made.node.op, ast.Div)
    if is_ratio and not made.whole and wanted.number == 1:
        operands = [ask.slicer.trace.operand(made, n) for n in (made.node.left, made.node.right)]
        found, wanted = sides(ask, *operands)
    causes = compared(ask, call, found, wanted)
    limits = ask.slicer.trace.keywords(call).items() if isinstance(call.node, ast.Call) else ()
    allowed = ", ".join(f"{name} {show(each.value)}" for name, each in limits)
    return [c.extended(f" ({allowed})") if allowed and c.wanted else c for c in causes]


def _unequal_members(ask: Asker, found: Event, wanted: Event) -> list[tuple[Event, Event]]:
    """For `(a, b) == (1, 2)`, the pairs that differ."""
    flow = ask.slicer.flow
    made = flow.origin(found)
    is_display = isinstance(made.node, ast.Tuple) and not made.whole
    if not (
        is_display and isinstance(wanted.value, tuple) and is_data((found.value, wanted.value))
    ):
        return []
    count = len(wanted.value) if len(found.value) == len(wanted.value) else 0
    pairs = [(flow.item(found, at, found), flow.item(wanted, at, wanted)) for at in range(count)]
    return [(first, second) for first, second in pairs if first.value != second.value]
