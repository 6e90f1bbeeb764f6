"""Causes behind sums, ratios, counts, all(), any(), min() and max()."""

from __future__ import annotations

import ast
from collections import Counter
from dataclasses import replace
from datetime import timedelta

from ..recording.syntax import COMPREHENSIONS, called
from ..slicing.control import Decision
from ..slicing.sequences import COPIES
from ..slicing.trace import Event
from ..wording.differences import SETS
from ..wording.values import COLLECTIONS, is_blank, show, shown_list, source, spoiler
from .cause import Asker, Cause, Kind
from .choices import accumulated, through_tools
from .comparisons import about_closeness, about_subset, sides
from .grouping import grouped

MEMBER_LIMIT = 400


def about_operation(ask: Asker, event: Event, up: bool) -> list[Cause]:
    trace, operator = ask.slicer.trace, event.node.op
    left, right = trace.operand(event, event.node.left), trace.operand(event, event.node.right)
    if isinstance(event.value, SETS) and not isinstance(operator, ast.BitOr):
        return about_sets(ask, event, left, right, isinstance(operator, ast.BitAnd), up)
    if isinstance(left.value, Counter) and isinstance(right.value, Counter):
        return about_closeness(ask, event, left, right) if left.value != right.value else []
    if isinstance(operator, ast.Pow) and not up and (causes := about_error(ask, event, left)):
        return causes
    if isinstance(operator, (ast.Div, ast.FloorDiv)) and event.number is not None:
        return _ratio(ask, event, left, right, up)
    if isinstance(operator, ast.Sub):
        return grouped(ask.why(left, up) + ask.why(right, not up))
    if isinstance(operator, ast.Mult):
        for factor, other in ((left, right), (right, left)):
            if (factor.number or 0) < 0 and not ask.slicer.provenance.weight(factor):
                return ask.why(other, not up)
    return grouped(ask.why(left, up) + ask.why(right, up), isinstance(operator, ast.BitOr))


def about_error(ask: Asker, event: Event, inner: Event) -> list[Cause]:
    """abs(a - b) or (a - b) ** 2 should be smaller."""
    made = ask.slicer.flow.origin(inner)
    if made.whole or not isinstance(made.node, ast.BinOp):
        return []
    left, right = (ask.slicer.trace.operand(made, n) for n in (made.node.left, made.node.right))
    if isinstance(made.node.op, ast.Sub):
        return about_closeness(ask, made, left, right)
    return about_error(ask, event, left)


def about_interval(ask: Asker, interval: Event, up: bool) -> list[Cause]:
    """Two dates or times should be nearer to each other."""
    if not isinstance(interval.value, timedelta) or (interval.value < timedelta()) != up:
        return []
    return about_error(ask, interval, interval)


def about_sets(
    ask: Asker, event: Event, left: Event, right: Event, is_overlap: bool, up: bool
) -> list[Cause]:
    found, wanted = sides(ask, left, right)
    if is_overlap and not up:
        text = f"{ask.subjects.name(found)} should not have {shown_list(event.value)}"
        return ask.leaf(Kind.CHECK, event, text, found=found)
    if not is_overlap and up:
        return []
    if not is_overlap and not isinstance(getattr(event.node, "op", None), ast.BitXor):
        return about_subset(ask, event, found, wanted, found_is_larger=found is right)
    lacking = about_subset(ask, event, found, wanted, found_is_larger=True)
    return lacking or about_subset(ask, event, found, wanted, found_is_larger=False)


def _ratio(ask: Asker, event: Event, part: Event, whole: Event, up: bool) -> list[Cause]:
    if not up:
        return ask.why(part, False)
    if part.number == whole.number:
        return []
    details = ask.deeper(part, True)
    made = ask.subjects.unconverted(part)
    is_computed = isinstance(made.node, (ast.BinOp, ast.UnaryOp)) and not made.whole
    is_share = is_computed or called(made.node) in ("min", "max", "abs")
    is_count = isinstance(part.value, int) and 0 <= part.value < (whole.number or 0)
    if details and (
        all(cause.kind is Kind.JUDGE for cause in details) or (is_share and not is_count)
    ):
        return details
    if not details and (ask.slicer.provenance.weight(whole) == 0 or is_share):
        read = ask.subjects.read_value(part) or part
        text = f"{ask.subjects.name(read)} is {show(read.value)}"
        text += f", which gives {spoiler(ask.subjects.formula(event))}"
        if read is part:
            text = f"{ask.subjects.name(part)} is {show(part.value)}, "
            text += f"of the {spoiler(show(whole.value))} wanted"
        return ask.leaf(Kind.VALUE, event, text, found=read, wanted=whole)
    text = f"the grader counts {show(part.value)} of {show(whole.value)}"
    if not details:
        text += f" in {source(event.node)}"
    kind = Kind.COUNT if details else Kind.VALUE
    return ask.leaf(kind, event, text, found=part, wanted=whole, details=tuple(details))


def about_size(ask: Asker, container: Event, time: int, up: bool) -> list[Cause]:
    """Why a collection that the grader built has too few items, or too many."""
    flow, made = ask.slicer.flow, container
    causes: list[Cause] = []
    if isinstance(made.node, COMPREHENSIONS):
        causes = through_tools(ask, made.node, _filtered(ask, made, time, up))
    if isinstance(made.value, (list, set, dict)):
        use = Event(time, made.node, made.value)
        writers = [
            writer if writer.operator else replace(writer, operator=ast.Add(), value=None)
            for writer in flow.writes.writers_of(made.value)
        ]
        updates = flow.writes.to_object(made.value, time)
        causes += accumulated(ask, use, writers, updates, made.time, up)
    if not causes and not up and isinstance(made.value, COLLECTIONS) and made.value:
        text = f"the grader objects to {spoiler(shown_list(made.value))}"
        return ask.leaf(Kind.VALUE, made, text, found=made)
    return grouped(causes)


def _filtered(ask: Asker, made: Event, time: int, up: bool) -> list[Cause]:
    trace = ask.slicer.trace
    start, end = ask.slicer.flow.sequences.span(made, time)
    decisions: list[Decision] = []
    for clause in made.node.generators:
        if up:
            decisions += map(Decision, ask.slicer.control.empty_runs(clause, start - 1, end))
        for test in clause.ifs if up else clause.ifs[-1:]:
            events = trace.between(test, start, end)
            decisions += [Decision(each) for each in events if each.truth != up]
    if not up and decisions:  # only those that passed every filter were counted
        decisions = [each for each in decisions if each.event.node is decisions[-1].event.node]
    causes = ask.decided(decisions, any_one=False)
    return causes or ask.deeper(trace.operand(made, made.node.generators[0].iter), up)


def about_aggregate(ask: Asker, call: Event, up: bool) -> list[Cause]:
    """sum(), mean(), all(), any(), min() or max()."""
    name, given = called(call.node), ask.slicer.trace.arguments(call)
    is_listed = len(given) > 1 and name in ("min", "max")
    members = (
        given
        if is_listed
        else ask.slicer.flow.sequences.members(given[0], call.time)[-MEMBER_LIMIT:]
    )
    if name in ("min", "max"):
        return _extreme(ask, call, members, up) or _too_few(ask, call, given[0], members, up)
    if name in ("all", "any"):
        wrong = [Decision(each) for each in members if each.truth != up]
        if name == "any" and up and not isinstance(given[0].value, COLLECTIONS):
            wrong = [Decision(each) for each in members]
        causes = ask.decided(wrong, any_one=(name == "any") == up, wanted=up)
        causes = through_tools(ask, call.node, causes)
        return causes or (ask.deeper(given[0], True) if name == "any" and up else [])
    if not up:
        members = sorted(members, key=lambda each: -(each.number or 0))
    causes = [cause for each in members for cause in ask.why(each, up)]
    # A list of marks is short because of its marks; a tally of ones, because of what was left out.
    is_tally = all(isinstance(each.node, ast.Constant) and not each.whole for each in members)
    made = ask.slicer.flow.origin(given[0])
    if isinstance(made.node, COMPREHENSIONS) and not made.whole:
        if is_tally or not causes:
            causes += about_size(ask, made, call.time, up)
    elif not causes:
        causes = ask.deeper(given[0], up)
    return grouped(causes)


def _too_few(ask: Asker, call: Event, first: Event, members: list[Event], up: bool) -> list[Cause]:
    return ask.deeper(first, True) if not members or is_blank(first.value) else []


def _extreme(ask: Asker, call: Event, members: list[Event], up: bool) -> list[Cause]:
    is_min = called(call.node) == "min"
    chosen = next((m for m in members if m.value is call.value), None)
    others = [each for each in members if each is not chosen]
    if chosen is None or call.number is None:
        return []
    if is_min != up:  # any member could move the result, and the nearest would most easily
        ranked = sorted(members, key=lambda each: abs((each.number or 0) - (call.number or 0)))
        found = [causes for each in ranked[:40] if (causes := ask.why(each, up))]
        every = [cause for causes in found for cause in causes]
        if all(cause.kind is Kind.MISMATCH for cause in every):
            return grouped(every, any_one=True)
        return found[0]
    before = max((each.number or 0 for each in others), default=0)
    if up and len(members) <= 3 and call.number < min(before, 1) and _is_limit(ask, chosen):
        reasons = ask.why(chosen, True) or ask.guarded(call)
        rest = [cause for each in others for cause in ask.why(each, True)]
        return [capped(call, before, call.number, reasons), *rest]
    causes = ask.why(chosen, up)
    for other in others[:20] if up else ():
        causes = causes + (ask.why(other, True) if (other.number or 0) < 1 else [])
    return grouped(causes)


def _is_limit(ask: Asker, event: Event) -> bool:
    """Whether the number is one that the grader's source fixes, and not a mark."""
    made = ask.slicer.flow.origin(event)
    if called(made.node) == "min" and not made.whole:
        given = ask.slicer.trace.arguments(made)
        members = (
            given if len(given) > 1 else ask.slicer.flow.sequences.members(given[0], made.time)
        )
        return any(each.value is made.value and _is_limit(ask, each) for each in members)
    is_fixed = isinstance(made.node, ast.Constant) and not made.whole
    return is_fixed and (made is event or 0 < (made.number or 0) < 1)


def capped(event: Event, before: float, limit: float, reasons: list[Cause]) -> Cause:
    while len(reasons) == 1 and reasons[0].cap and reasons[0].details:
        reasons = list(reasons[0].details)
    reasons = [each for each in reasons if not each.cap] or [
        detail for each in reasons[:1] for detail in each.details
    ]
    text = f"a cap lowers the score from {before:.4g} to {limit:.4g}"
    files = tuple(path for each in reasons for path in each.files)
    return Cause(Kind.CAP, event, text, files, tuple(reasons), cap=(before, limit))


def is_copy(call: Event) -> bool:
    return called(call.node) in {*COPIES, "float", "int", "bool", "round", "len", "dict", "Counter"}
