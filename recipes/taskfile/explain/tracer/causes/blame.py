"""Asks why a value is not larger (or true, or filled), or not smaller (or false, or empty)."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import Any

from ..recording.snapshots import Caught, Opaque
from ..recording.syntax import COMPREHENSIONS, called
from ..slicing.control import Decision
from ..slicing.slicer import Slicer
from ..slicing.trace import Event
from ..slicing.writes import is_key
from ..wording.subjects import SEARCHES, Subjects
from ..wording.values import is_blank, listed, show, source, spoiler
from . import absences, arithmetic, comparisons, searches
from .cause import Cause, Kind
from .choices import Choices
from .grouping import grouped

DEPTH_LIMIT = 120
STEP_LIMIT = 6_000
"""For one key."""
DECISION_LIMIT = 400
AGGREGATES = frozenset({"sum", "fsum", "mean", "fmean", "average", "all", "any", "min", "max"})
TYPE_NAMES = {dict: "an object", list: "a list", str: "text", int: "a whole number"}
TYPE_NAMES.update({float: "a decimal number", bool: "true or false"})


class Blame:
    def __init__(self, slicer: Slicer, any_condition: bool = False) -> None:
        """With `any_condition`, conditions that no work can change count as causes too."""
        self.slicer = slicer
        self.subjects = Subjects(slicer)
        self.trace, self.flow = slicer.trace, slicer.flow
        self._any_condition = any_condition
        self._answers: dict[tuple[Event, bool, bool], list[Cause]] = {}
        self._depth = 0
        self._steps = 0

    def explain(self, score: Event) -> list[Cause]:
        self._steps = self._depth = 0
        causes = self.why(score, True)
        chain = self.flow.chain(score)
        return grouped(causes or self.guarded(chain[-1]) or self._container_guards(score))

    def _container_guards(self, score: Event) -> list[Cause]:
        links = self.flow.chain(score.whole) if score.whole else []
        returns = (link for link in reversed(links) if isinstance(link.node, ast.Return))
        return next(filter(None, map(self.guarded, returns)), [])

    def why(self, event: Event, up: bool) -> list[Cause]:
        return self._answer(event, up, guards=True)

    def without_guards(self, event: Event, up: bool) -> list[Cause]:
        """For an accumulator's first value, which the branch around it did not choose."""
        return self._answer(event, up, guards=False)

    def deeper(self, event: Event, up: bool) -> list[Cause]:
        """The causes that say more than what the value is."""
        return [cause for cause in self.why(event, up) if cause.kind is not Kind.VALUE]

    def _answer(self, event: Event, up: bool, guards: bool) -> list[Cause]:
        is_done = (
            (event.value is True or (event.tested is True and _is_test(event))) if up else False
        )
        if not event.known or is_done or (not up and event.truth is False):
            return []
        question = (event, up, guards)
        if question not in self._answers:
            if self._depth > DEPTH_LIMIT or self._steps > STEP_LIMIT:
                return []
            self._answers[question] = []
            self._depth += 1
            self._steps += 1
            self._answers[question] = self._follow(event, up, guards)
            self._depth -= 1
        return list(self._answers[question])

    def _follow(self, event: Event, up: bool, guards: bool) -> list[Cause]:
        chain = self.flow.chain(event)
        made = chain[-1]
        if isinstance(made.value, Opaque) and not isinstance(event.value, Opaque):
            made.value = event.value  # an item of a reader is known only where it is used
        choices = Choices(self, event, up, list(self._at_origin(made, event, up)))
        for link in reversed(chain):
            choices.visit(link)
        causes = choices.causes()
        is_fixed = isinstance(made.node, (ast.Constant, ast.List, ast.Dict)) and not made.whole
        if is_fixed and up and (lowered := self._overwritten(chain)):
            return lowered
        if not causes and is_fixed and up and (made.number or 0) < 1:
            causes = self._looked_up(chain)
        if not causes and guards and is_fixed and choices.was_chosen and bool(made.truth) != up:
            return self.guarded(made)
        if not causes and is_blank(event.value) and self.slicer.provenance.weight(event) == 2:
            return absences.about_value(self, event, up)
        return causes

    def _looked_up(self, chain: list[Event]) -> list[Cause]:
        """A mark that the grader took from its own table, by a key that came from the work."""
        for part in chain:
            if not (part.whole and isinstance(part.node, (ast.Subscript, ast.Call))):
                continue
            node = part.node.slice if isinstance(part.node, ast.Subscript) else part.node.args[0]
            index, table = self.trace.operand(part, node), part.whole.value
            if self.slicer.provenance.weight(index) < 2 or part.number is None:
                continue
            if not isinstance(table, (dict, list, tuple)):
                continue
            entries = table.items() if isinstance(table, dict) else enumerate(table)
            marks = [(mark, key) for key, mark in entries if isinstance(mark, (int, float))]
            mark, best = max(marks, key=lambda each: each[0], default=(0, None))
            if mark < 1:  # weights, not marks
                continue
            if isinstance(best, int) and (causes := self.deeper(index, best > (index.number or 0))):
                return causes
            text = f"{self.subjects.name(index)} is {show(index.value)}, "
            return self.leaf(
                Kind.CHECK, part, f"{text}but {spoiler(show(best))} is wanted", found=index
            )
        return []

    def _overwritten(self, chain: list[Event]) -> list[Cause]:
        """A fixed number that replaced a higher, computed score."""
        limit = chain[-1].number
        for link in reversed(chain):
            if link.whole:
                base, _ = self.flow.key_history(link)
            else:
                base = (
                    self.flow.writes.history(link)[0] if isinstance(link.node, ast.Name) else None
                )
            if base is None or limit is None or base.writer.value is None:
                continue
            earlier = Event(base.event.time, link.node, None)
            earlier.whole, earlier.key = link.whole, link.key
            if not link.whole and not self.flow.source(earlier):
                earlier = self._last_load(earlier)
            previous = earlier if earlier.number is not None else self.flow.source(earlier)
            if previous and limit < (previous.number or 0) <= 1:
                is_computed = not isinstance(self.flow.origin(previous).node, ast.Constant)
                if is_computed and (reasons := self.guarded(base.event)):
                    before = previous.number or 0
                    return [arithmetic.capped(base.event, before, limit, reasons)]
        return []

    def _last_load(self, load: Event) -> Event:
        """An accumulator's value is recorded only where it is read."""
        program = self.slicer.program
        _, updates = self.flow.writes.history(load)
        loads = [
            self.trace.latest(node, load.time)
            for node in program.nodes
            if isinstance(node, ast.Name) and node.id == load.node.id
        ]
        last = max(loads, key=lambda event: event.time)
        return last if updates and last.time > updates[-1].event.time else load

    def _at_origin(self, made: Event, use: Event, up: bool) -> list[Cause]:
        node = made.node
        if self.slicer.provenance.is_transcript(made):
            is_empty = up and not made.truth
            return [Cause(Kind.NO_REPLY, made, absences.NO_REPLY)] if is_empty else []
        if made.whole:
            return self._part(made, made.whole, up)
        if isinstance(made.value, Caught):
            return absences.about_exception(self, made)
        if isinstance(node, ast.Compare):
            return comparisons.about_comparison(self, made, up)
        if isinstance(node, ast.BoolOp):
            return self._either_or_both(made, up)
        if isinstance(node, ast.UnaryOp):
            return self.why(
                self.trace.operand(made, node.operand), up == isinstance(node.op, ast.UAdd)
            )
        if isinstance(node, ast.BinOp):
            return arithmetic.about_operation(self, made, up)
        if isinstance(node, (ast.List, ast.Set, ast.Dict, *COMPREHENSIONS)):
            is_generator = isinstance(node, ast.GeneratorExp)
            return arithmetic.about_size(
                self, made, self.trace.end if is_generator else use.time, up
            )
        if isinstance(node, ast.Call):
            causes = self._call(made, up)
            if called(node) in ("set", "list", "dict", "defaultdict", "Counter"):
                causes = causes + arithmetic.about_size(self, made, use.time, up)
            return causes
        if isinstance(node, ast.Subscript):
            return self.why(self.trace.operand(made, node.value), up)
        if isinstance(node, ast.JoinedStr) and is_blank(made.value):
            parts = [each.value for each in node.values if isinstance(each, ast.FormattedValue)]
            return [c for part in parts for c in self.why(self.trace.operand(made, part), up)]
        return []

    def _part(self, part: Event, whole: Event, up: bool) -> list[Cause]:
        if self.flow.key_history(part)[1]:
            return []
        if isinstance(whole.value, dict) and is_key(part.key) and part.key not in whole.value:
            return absences.missing_field(self, part, whole, part.key)
        return absences.about_value(self, part, up)

    def _either_or_both(self, event: Event, up: bool) -> list[Cause]:
        operands = self.trace.evaluated(event, event.node.values)
        is_or = isinstance(event.node.op, ast.Or)
        if is_or != up:  # the operand at which it stopped decided
            return self.why(operands[-1], up)
        found = [self.why(each, up) for each in operands]
        return grouped([cause for causes in found for cause in causes], any_one=True)

    def _call(self, call: Event, up: bool) -> list[Cause]:
        name, given = called(call.node), self.trace.inputs(call)
        if touch := self.slicer.files.touch(call):
            return absences.about_file(self, call, touch, up) or self._unknown_call(call, up)
        if not given:
            return []
        first = given[0]
        if name in SEARCHES and (causes := searches.about_regex(self, call, up)) is not None:
            return causes
        if name in AGGREGATES and call.node.args and not self.trace.receiver(call):
            return arithmetic.about_aggregate(self, call, up)
        if name in ("abs", "fabs") and not up:
            return arithmetic.about_error(self, call, first) or self.why(
                first, (first.number or 0) < 0
            )
        if name in ("isclose", "allclose") and len(given) > 1 and up:
            return comparisons.about_closeness(self, call, first, given[1])
        if name == "isinstance" and len(given) == 2:
            return self._type_check(call, first, given[1], up)
        if name == "filter":
            answers = self.flow.callback_results(call, self.trace.end)
            wrong = [Decision(each) for each in answers if each.truth != up]
            return self.decided(wrong, any_one=False, wanted=up)
        if name == "len":
            is_built = not isinstance(first.value, (str, bytes)) or is_blank(first.value)
            causes = self.deeper(first, up) if is_built else []
            return causes or absences.about_value(self, call, up)
        if arithmetic.is_copy(call) or name in ("abs", "sqrt", "exp", "keys", "values", "items"):
            if is_blank(call.value) and isinstance(first.value, Opaque):
                first = _emptied(first)
            return self.why(first, up)
        if len(given) > 1 and (causes := self._method(call, name, first, given[1], up)) is not None:
            return causes
        return self._unknown_call(call, up)

    def _method(
        self, call: Event, name: str, owner: Event, other: Event, up: bool
    ) -> list[Cause] | None:
        if isinstance(owner.value, (str, bytes)):
            edges = {"startswith": " at its start", "endswith": " at its end"}
            if name in edges or (name == "count" and not (up and call.truth)):
                return searches.about_substring(
                    self, call, other, owner, not up, edges.get(name, "")
                )
            if name in ("find", "rfind") and call.value == -1:
                return searches.about_substring(self, call, other, owner, present=False)
        if name == "count" and isinstance(owner.value, list) and isinstance(other.value, bool):
            members = self.flow.members(owner, call.time)
            return grouped([c for each in members for c in self.why(each, up == other.value)])
        if name in ("issubset", "issuperset") and up:
            found, wanted = comparisons.sides(self, owner, other)
            is_larger = (found is owner) == (name == "issuperset")
            return comparisons.about_subset(self, call, found, wanted, is_larger)
        if name in ("intersection", "difference"):
            return arithmetic.about_sets(self, call, owner, other, name == "intersection", up)
        return None

    def _type_check(self, call: Event, value: Event, kinds: Event, up: bool) -> list[Cause]:
        if (is_blank(value.value) or not up) and (causes := self.deeper(value, not value.truth)):
            return causes
        types: Any = kinds.value if isinstance(kinds.value, tuple) else (kinds.value,)
        names = [TYPE_NAMES.get(each) or getattr(each, "__name__", "?") for each in types]
        wanted = "a number" if {int, float} <= set(types) else " or ".join(names)
        text = f"{self.subjects.name(value)} is {show(value.value)}, "
        text += f"but {wanted} is wanted" if up else f"and must not be {wanted}"
        return self.leaf(Kind.CHECK, call, text, found=value)

    def _unknown_call(self, call: Event, up: bool) -> list[Cause]:
        if up and (is_blank(call.value) or not call.truth):
            for operand in self.trace.inputs(call):
                is_joined = called(call.node) == "join" and is_blank(call.value)
                if (is_blank(operand.value) or is_joined) and (
                    causes := self.deeper(operand, True)
                ):
                    return causes
        if called(call.node) in ("ratio", "quick_ratio") and (matcher := self.trace.receiver(call)):
            made = self.flow.origin(matcher)
            texts = self.trace.inputs(made)[-2:] if called(made.node) else []
            if len(texts) == 2 and up and call.value != 1:
                return comparisons.compared(self, call, *comparisons.sides(self, *texts))
        return absences.about_value(self, call, up)

    def guarded(self, event: Event) -> list[Cause]:
        """The causes of the nearest branch around the event that the work could have turned."""
        for decisions in self.slicer.control.guards(event):
            if causes := self.decided(decisions, any_one=True):
                return causes
        return []

    def decided(
        self, decisions: list[Decision], any_one: bool, wanted: bool | None = None
    ) -> list[Cause]:
        """Why the decisions went as they did. Of a loop's many, those that got furthest count."""
        ranks: dict[Any, list[Decision]] = {}
        for decision in dict.fromkeys(decisions):
            ranks.setdefault(self._rank(decision, any_one), []).append(decision)
        passed_over: list[Cause] = []
        for rank in sorted(ranks, reverse=True):
            causes = [
                replace(cause, decision=decision)
                for decision in ranks[rank][:DECISION_LIMIT]
                for cause in self._turned(decision.event, wanted)
            ]
            if any(not cause.incidental for cause in causes):
                return grouped(causes, any_one)
            passed_over = passed_over or causes
        return grouped(passed_over, any_one)

    def _rank(self, decision: Decision, any_one: bool) -> tuple[int, int]:
        event = decision.event
        is_part = event.whole is not None or not isinstance(event.node, ast.expr)
        if event.tested is None and (is_part or self.slicer.program.field[event.node] != "iter"):
            line = 0  # a member of all() or any()
        else:
            line = getattr(event.value, "line", None) or self.slicer.program.line(event.node)
        made = self.flow.origin(event)
        is_and = isinstance(made.node, ast.BoolOp) and isinstance(made.node.op, ast.And)
        if any_one and is_and and not made.whole and self._repeats(event):
            return line, len(self.trace.evaluated(made, made.node.values))
        return line, 0

    def _repeats(self, event: Event) -> bool:
        return (
            self.trace.occurrence(event) > 0
            or self.trace.next_time(event.node, event.time) < self.trace.end
        )

    def _turned(self, event: Event, wanted: bool | None) -> list[Cause]:
        if not event.known:
            return []
        if isinstance(event.value, Caught):
            return absences.about_exception(self, event)
        if self.slicer.program.field.get(event.node) == "subject":
            statement: Any = self.slicer.program.parent[event.node]
            cases = [ast.unparse(case.pattern) for case in statement.cases]
            named = listed([case for case in cases if case != "_"], "or")
            text = f"{self.subjects.name(event)} is {show(event.value)}; "
            text += f"the grader's cases are {spoiler(named)}"
            return self.leaf(Kind.CHECK, event, text, found=event)
        up = not event.truth if wanted is None else wanted
        if isinstance(event.value, Opaque) and self.slicer.program.field[event.node] == "iter":
            event = _emptied(event)
        causes = self.why(event, up)
        if causes or (self.slicer.provenance.weight(event) == 0 and not self._any_condition):
            return causes
        if not isinstance(event.node, ast.expr) or event.tested is None:
            return []
        text = f"{spoiler(source(event.node, 90))} is {'true' if event.truth else 'false'}"
        return self.leaf(Kind.VALUE, event, text, found=event)

    def leaf(self, kind: Kind, event: Event, text: str, **more: Any) -> list[Cause]:
        """A cause, unless nothing that the solver does could change it."""
        provenance = self.slicer.provenance
        found = more.get("found") or event
        details = more.get("details", ())
        if not (provenance.weight(found) or details or self._any_condition):
            return []
        if provenance.facts("judge", found) and not details:
            words = text.replace(" (from the reply)", "") or "its verdict did not pass"
            return [Cause(Kind.JUDGE, event, f"it rests on a judge: {words}")]
        files = provenance.paths(found)[:5]
        for run in provenance.facts("program", found)[-1:]:
            files += absences.program_files(self, run)
        return [Cause(kind, event, text, tuple(files), **more)]


def _is_test(event: Event) -> bool:
    return not isinstance(event.value, (int, float, list, dict, set))


def _emptied(iterator: Event) -> Event:
    """An iterator that is known to have given nothing."""
    iterator.tested = False
    return iterator
