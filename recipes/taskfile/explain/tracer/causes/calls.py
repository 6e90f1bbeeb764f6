"""Causes behind a call of Python's or a library's function."""

from __future__ import annotations

import ast
import re

from ..recording.snapshots import Opaque
from ..recording.syntax import called
from ..slicing.control import Decision
from ..slicing.trace import Event
from ..wording.subjects import SEARCHES
from ..wording.values import is_blank
from . import absences, arithmetic, comparisons, searches
from .cause import Asker, Cause
from .grouping import grouped

AGGREGATES = frozenset({"sum", "fsum", "mean", "fmean", "average", "all", "any", "min", "max"})
RELATIONS: dict[str, type] = {"eq": ast.Eq, "ne": ast.NotEq, "lt": ast.Lt, "le": ast.LtE}
RELATIONS.update(gt=ast.Gt, ge=ast.GtE, equals=ast.Eq, array_equal=ast.Eq)
EQUALITY_ASSERTION = re.compile(r"assert(?!Not|Less|Greater)\w*([Ee]qual|allclose)")


def about_call(ask: Asker, call: Event, up: bool) -> list[Cause]:
    name, given = called(call.node), ask.slicer.trace.inputs(call)
    if touch := ask.slicer.files.touch(call):
        return absences.about_file(ask, call, touch, up) or _unknown_call(ask, call, up)
    if not given:
        return []
    first = given[0]
    if name in SEARCHES and (causes := searches.about_regex(ask, call, up)) is not None:
        return causes
    if name in AGGREGATES and _is_array(ask, first):
        return ask.why(first, up) or _unknown_call(ask, call, up)
    if len(given) == 2 and (relation := _relation(ask, call)):
        needed = relation if up else comparisons.OPPOSITE[relation]
        return comparisons.about_relation(ask, call, first, given[1], needed)
    if name in AGGREGATES and call.node.args and not ask.slicer.trace.receiver(call):
        return arithmetic.about_aggregate(ask, call, up)
    if name in ("abs", "fabs") and not up:
        return arithmetic.about_error(ask, call, first) or ask.why(first, (first.number or 0) < 0)
    if name in ("isclose", "allclose") and len(given) > 1 and up:
        return comparisons.about_closeness(ask, call, first, given[1])
    if name == "isinstance" and len(given) == 2:
        return comparisons.about_type(ask, call, first, given[1], up)
    if name == "filter":
        answers = ask.slicer.flow.sequences.callback_results(call, ask.slicer.trace.end)
        wrong = [Decision(each) for each in answers if each.truth != up]
        return ask.decided(wrong, any_one=False, wanted=up)
    if name == "reduce":
        steps = ask.slicer.flow.sequences.callback_results(call, call.time)
        if causes := grouped([cause for each in steps for cause in ask.why(each, up)]):
            return causes
    if name == "total_seconds" and (causes := arithmetic.about_interval(ask, first, up)):
        return causes
    if name == "len":
        is_built = not isinstance(first.value, (str, bytes)) or is_blank(first.value)
        causes = ask.deeper(first, up) if is_built else []
        return causes or absences.about_value(ask, call, up)
    if arithmetic.is_copy(call) or name in ("abs", "sqrt", "exp", "keys", "values", "items"):
        if is_blank(call.value) and isinstance(first.value, Opaque):
            first = emptied(first)
        return ask.why(first, up)
    if len(given) > 1 and (causes := _method(ask, call, name, first, given[1], up)) is not None:
        return causes
    return _unknown_call(ask, call, up)


def about_assertion(ask: Asker, caught: Event) -> list[Cause]:
    """A library's assertEqual() or assert_allclose() that raised."""
    operands = ask.slicer.provenance.failed_operands(caught)
    if caught.value.kind != "AssertionError" or not operands:
        return []
    last = max(operands, key=lambda each: each.time)
    ancestors = ask.slicer.program.ancestors(last.node)
    node = next((parent for _, parent in ancestors if isinstance(parent, ast.Call)), None)
    if node is None or len(node.args) < 2 or not EQUALITY_ASSERTION.fullmatch(called(node)):
        return []
    call = Event(last.time + 1, node, False)
    first, second = ask.slicer.trace.arguments(call)[:2]
    return comparisons.about_relation(ask, call, first, second, ast.Eq)


def _is_array(ask: Asker, event: Event) -> bool:
    """Whether it is a list that was computed whole, as a library's array is."""
    made = ask.slicer.flow.origin(event)
    is_computed = isinstance(made.node, ast.Compare) or called(made.node) in ("abs", "isclose")
    return is_computed and not made.whole and isinstance(made.value, list)


def _relation(ask: Asker, call: Event) -> type | None:
    """The comparison that a function such as operator.eq() makes."""
    function = ask.slicer.trace.callee(call).value
    is_builtin = isinstance(function, type(len))
    return RELATIONS.get(function.__name__ if is_builtin else called(call.node))


def _method(
    ask: Asker, call: Event, name: str, owner: Event, other: Event, up: bool
) -> list[Cause] | None:
    if isinstance(owner.value, (str, bytes)):
        edges = {"startswith": " at its start", "endswith": " at its end"}
        if name in edges or (name == "count" and not (up and call.truth)):
            return searches.about_substring(ask, call, other, owner, not up, edges.get(name, ""))
        if name in ("find", "rfind") and call.value == -1:
            return searches.about_substring(ask, call, other, owner, present=False)
    if name == "count" and isinstance(owner.value, list) and isinstance(other.value, bool):
        members = ask.slicer.flow.sequences.members(owner, call.time)
        return grouped([c for each in members for c in ask.why(each, up == other.value)])
    if name in ("issubset", "issuperset") and up:
        found, wanted = comparisons.sides(ask, owner, other)
        is_larger = (found is owner) == (name == "issuperset")
        return comparisons.about_subset(ask, call, found, wanted, is_larger)
    if name in ("intersection", "difference"):
        return arithmetic.about_sets(ask, call, owner, other, name == "intersection", up)
    return None


def _unknown_call(ask: Asker, call: Event, up: bool) -> list[Cause]:
    if up and (is_blank(call.value) or not call.truth):
        for operand in ask.slicer.trace.inputs(call):
            is_joined = called(call.node) == "join" and is_blank(call.value)
            if (is_blank(operand.value) or is_joined) and (causes := ask.deeper(operand, True)):
                return causes
    if called(call.node) in ("ratio", "quick_ratio") and (
        matcher := ask.slicer.trace.receiver(call)
    ):
        made = ask.slicer.flow.origin(matcher)
        texts = ask.slicer.trace.inputs(made)[-2:] if called(made.node) else []
        if len(texts) == 2 and up and call.value != 1:
            return comparisons.compared(ask, call, *comparisons.sides(ask, *texts))
    return absences.about_value(ask, call, up)


def emptied(iterator: Event) -> Event:
    """An iterator that is known to have given nothing."""
    iterator.tested = False
    return iterator
