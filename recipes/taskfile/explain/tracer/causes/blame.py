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
from ..wording.subjects import Subjects
from ..wording.values import is_blank, listed, show, source, spoiler
from . import absences, arithmetic, calls, comparisons, fixed_scores
from .cause import Cause, Kind
from .choices import Choices
from .grouping import grouped

DEPTH_LIMIT = 120
STEP_LIMIT = 6_000
"""For one key."""
DECISION_LIMIT = 400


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
        if is_fixed and up and (lowered := fixed_scores.overwritten(self, chain)):
            return lowered
        if not causes and is_fixed and up and (made.number or 0) < 1:
            causes = fixed_scores.looked_up(self, chain)
        is_vague = all(cause.kind is Kind.VALUE or cause.incidental for cause in causes)
        if is_vague and guards and is_fixed and choices.was_chosen and bool(made.truth) != up:
            # A branch that was decided after a vague cause is nearer to the value.
            last = max((cause.event.time for cause in causes if not cause.incidental), default=-1)
            return [cause for cause in self.guarded(made) if cause.event.time > last] or causes
        if not causes and is_blank(event.value) and self.slicer.provenance.weight(event) == 2:
            return absences.about_value(self, event, up)
        return causes

    def _at_origin(self, made: Event, use: Event, up: bool) -> list[Cause]:
        node = made.node
        if self.slicer.provenance.is_transcript(made):
            is_empty = up and not made.truth
            return [Cause(Kind.NO_REPLY, made, absences.NO_REPLY)] if is_empty else []
        if made.whole:
            return self._part(made, made.whole, up)
        if isinstance(made.value, Caught):
            return self._about_exception(made)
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
            causes = calls.about_call(self, made, up)
            if called(node) in ("set", "list", "dict", "defaultdict", "Counter"):
                causes = causes + arithmetic.about_size(self, made, use.time, up)
            return causes
        if isinstance(node, ast.Subscript):
            return self.why(self.trace.operand(made, node.value), up)
        if isinstance(node, ast.JoinedStr) and is_blank(made.value):
            parts = [each.value for each in node.values if isinstance(each, ast.FormattedValue)]
            return [c for part in parts for c in self.why(self.trace.operand(made, part), up)]
        return []

    def _about_exception(self, event: Event) -> list[Cause]:
        return calls.about_assertion(self, event) or absences.about_exception(self, event)

    def _part(self, part: Event, whole: Event, up: bool) -> list[Cause]:
        if self.flow.entries.key_history(part)[1]:
            return []
        if isinstance(whole.value, dict) and is_key(part.key) and part.key not in whole.value:
            return absences.missing_field(self, part, whole, part.key)
        return arithmetic.about_interval(self, whole, up) or absences.about_value(self, part, up)

    def _either_or_both(self, event: Event, up: bool) -> list[Cause]:
        operands = self.trace.evaluated(event, event.node.values)
        is_or = isinstance(event.node.op, ast.Or)
        if is_or != up:  # the operand at which it stopped decided
            return self.why(operands[-1], up)
        found = [self.why(each, up) for each in operands]
        return grouped([cause for causes in found for cause in causes], any_one=True)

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
            return self._about_exception(event)
        if self.slicer.program.field.get(event.node) == "subject":
            statement: Any = self.slicer.program.parent[event.node]
            cases = [ast.unparse(case.pattern) for case in statement.cases]
            named = listed([case for case in cases if case != "_"], "or")
            text = f"{self.subjects.name(event)} is {show(event.value)}; "
            text += f"the grader's cases are {spoiler(named)}"
            return self.leaf(Kind.CHECK, event, text, found=event)
        up = not event.truth if wanted is None else wanted
        if isinstance(event.value, Opaque) and self.slicer.program.field[event.node] == "iter":
            event = calls.emptied(event)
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
        is_answer = provenance.is_answer(found)
        is_fixed = is_answer or not provenance.weight(found)
        if is_fixed and not (details or self._any_condition):
            return []
        if is_answer and not details:
            text = f"in the task's own answers, {spoiler(text)}"
        if provenance.facts("judge", found) and not details:
            words = text.replace(" (from the reply)", "") or "its verdict did not pass"
            return [Cause(Kind.JUDGE, event, f"it rests on a judge: {words}")]
        files = provenance.paths(found)[:5]
        for run in provenance.facts("program", found)[-1:]:
            files += absences.program_files(self, run)
        return [Cause(kind, event, text, tuple(files), **more)]


def _is_test(event: Event) -> bool:
    return not isinstance(event.value, (int, float, list, dict, set))
