"""Causes in control flow: a better value that was never assigned, a penalty that was."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import Any

from ..recording.snapshots import UNKNOWN
from ..recording.syntax import called, strings_in
from ..slicing.control import Decision
from ..slicing.trace import Event
from ..slicing.writes import NO_KEY, Write, Writer, is_key
from .cause import Asker, Cause, Kind
from .grouping import grouped
from .searches import tool_call

UPDATE_LIMIT = 400


class Choices:
    """Goes outwards along one value's chain and collects the choices that kept it short."""

    def __init__(self, ask: Asker, event: Event, up: bool, causes: list[Cause]) -> None:
        self.ask = ask
        self.trace, self.flow, self.control = ask.slicer.trace, ask.slicer.flow, ask.slicer.control
        self.program = ask.slicer.program
        self.up = up
        self.level = event.number if event.number is not None else float(bool(event.truth))
        self.own = causes
        """What was wrong with the value itself."""
        self.missed: list[Cause] = []
        self.aim = self.level
        """The best value that removing the `missed` causes would give."""
        self.was_chosen = False

    def causes(self) -> list[Cause]:
        # Beside a real check, a bare value is most often the switch to the grader's fallback.
        checks = [c for c in self.missed if c.kind is not Kind.VALUE and not c.incidental]
        return grouped(checks or self.missed, any_one=True) + self.own

    def visit(self, link: Event, key: Any = NO_KEY) -> None:
        """`key` is set if the link holds a container, of which the value is that part."""
        node = link.node
        if link.whole:
            if key is NO_KEY:
                self._key(link, link.whole)
                for outer in reversed(self.flow.chain(link.whole)):
                    self.visit(outer, link.key)
        elif isinstance(node, ast.IfExp):
            test = self.trace.operand(link, node.test)
            other = node.orelse if test.truth else node.body
            self._offer(fixed_value(other, self.up, key), [Decision(test)], other)
        elif isinstance(node, ast.Name):
            writers = self.flow.writes.of_variable(node)
            if len(writers) > 1:
                base, updates = self.flow.writes.history(link)
                if updates and key is NO_KEY and base and (first := self.flow.written(base)):
                    self.own += self.ask.without_guards(first, self.up)
                self._writers(link, writers, base.event if base else None, updates, key)
        elif isinstance(node, (ast.Return, ast.FunctionDef)):
            self._return(link, key)

    def _key(self, part: Event, whole: Event) -> None:
        writers = [w for w in self.flow.writes.writers_of(whole.value) if _may_set(w, part.key)]
        if not writers:
            return
        base, updates = self.flow.entries.key_history(part)
        first = self.flow.entries.first_stored(part, whole, base)
        if updates and first:
            self.own += self.ask.without_guards(first, self.up)
        if base is None and first and called(self.program.parent[first.node]) == "setdefault":
            first = None  # it fills only what every write before it left out
        self._writers(part, writers, base.event if base else first, updates, NO_KEY)

    def _writers(
        self, use: Event, writers: list[Writer], base: Event | None, updates: list[Write], key: Any
    ) -> None:
        self.was_chosen = True
        start = base.time if base else -1
        if key is NO_KEY:
            self.own += accumulated(self.ask, use, writers, updates, start, self.up)
        later, around = [], []
        taken = {d.event for ds in self.control.local_guards(base) for d in ds} if base else set()
        for writer in writers:
            is_merge = called(writer.node) == "update"
            if writer.operator and not is_merge:
                continue
            if writer.value is None and not is_merge:
                continue
            part = use.key if is_merge else writer.path[0] if writer.path else key
            aim = fixed_value(writer.value, self.up, part)
            later.append((aim, skipped(self.ask, writer, use, start), writer.node))
            if taken:
                earliest = min(event.time for event in taken) - 1
                before = self.control.skips(writer.node, earliest, start + 1)
                around.append((aim, [each for each in before if each.event in taken], writer.node))
        self._offer_all(later)
        self._offer_all(around)
        if base and not (self.own or self.missed):
            self._earlier_turns(base)

    def _earlier_turns(self, write: Event) -> None:
        """A loop over tiers or candidates that assigned in a later turn than it might have."""
        loops = [up for _, up in self.program.ancestors(write.node) if isinstance(up, ast.For)]
        if loops and any(isinstance(each, ast.Break) for each in ast.walk(loops[0])):
            start = self.trace.operand(write, loops[0].iter).time
            aim = fixed_value(getattr(write.node, "value", None), self.up)
            self._offer(aim, self.control.skips(write.node, start, write.time), write.node)

    def _return(self, link: Event, key: Any) -> None:
        is_end = isinstance(link.node, ast.FunctionDef)
        function = link.node if is_end else self.program.function_of(link.node)
        start = self.trace.entered_at(link) if is_end else self.trace.entry(link).time
        own, earlier = [], []
        taken = set() if is_end else {d.event for ds in self.control.local_guards(link) for d in ds}
        for other in self.control.returns(function):
            self.was_chosen = self.was_chosen or other is not link.node
            aim = fixed_value(other.value or ast.Constant(None), self.up, key)
            decisions = self.control.skips(other, start, link.time + 1)
            own.append((aim, [each for each in decisions if each.event in taken], other))
            if aim is not None or key is NO_KEY or isinstance(key, int):
                earlier.append((aim, [d for d in decisions if d.event not in taken], other))
        self._offer_all(own)
        self._offer_all(earlier)

    def _offer_all(self, options: list[tuple[float | None, list[Decision], Any]]) -> None:
        had_causes = bool(self.own or self.missed)
        for aim, decisions, node in options:
            self._offer(aim, decisions, node, had_causes)

    def _offer(
        self, aim: float | None, decisions: list[Decision], node: Any, known: bool | None = None
    ) -> None:
        """Another value that these decisions ruled out; `aim` is None if it was to be computed."""
        self.was_chosen = True
        sign = 1 if self.up else -1
        if aim is None:
            has_causes = bool(self.own or self.missed) if known is None else known
            if has_causes or (self.up and self.level >= 1):
                return
            aim = 1.0 if self.up else 0.0
        if sign * aim <= sign * self.level or sign * aim < sign * self.aim or not decisions:
            return
        if causes := through_tools(self.ask, node, self.ask.decided(decisions, any_one=True)):
            self.missed = causes if aim != self.aim else self.missed + causes
            self.aim = aim


def accumulated(
    ask: Asker, use: Event, writers: list[Writer], updates: list[Write], start: int, up: bool
) -> list[Cause]:
    """The `+=` and append() that did not run, those that added too little, and the penalties."""
    causes: list[Cause] = []
    for write in updates[:UPDATE_LIMIT]:
        amount = ask.slicer.flow.written(write)
        lowers = isinstance(write.writer.operator, (ast.Sub, ast.Div))
        if called(write.writer.node) or write.writer.operator is None:  # an item more or less
            causes += ask.guarded(write.event) if up == lowers else []
        elif amount:
            own = ask.why(amount, up != lowers) if not isinstance(amount.value, (str, list)) else []
            causes += own or (ask.guarded(write.event) if _harms(write, amount, up) else [])
    for writer in writers:
        if writer.operator is None or (called(writer.node) == "update" and use.whole):
            continue
        amount_fixed = fixed_value(writer.value, up) if not called(writer.node) else 1
        raises = isinstance(writer.operator, (ast.Add, ast.BitOr)) == ((amount_fixed or 1) > 0)
        if raises == up and amount_fixed != 0 and not isinstance(writer.operator, ast.Mult):
            decisions = skipped(ask, writer, use, start)
            decisions = [d for d in decisions if not _made_up_for(ask, d, writer, updates)]
            causes += through_tools(ask, writer.node, ask.decided(decisions, any_one=False))
    return grouped(causes)


def _harms(write: Write, amount: Event, up: bool) -> bool:
    operator, number = write.writer.operator, amount.number
    if isinstance(operator, (ast.Mult, ast.Div)):
        factor_lowers = number is not None and (number < 1) == isinstance(operator, ast.Mult)
        return number != 1 and factor_lowers == up
    if not amount.truth or isinstance(operator, ast.BitAnd):
        return False
    lowers = isinstance(operator, ast.Sub) != (number is not None and number < 0)
    return lowers == up


def _made_up_for(ask: Asker, decision: Decision, writer: Writer, updates: list[Write]) -> bool:
    """Whether the branch that was taken added as much by another statement."""
    trace, program = ask.slicer.trace, ask.slicer.program
    branch = program.parent[decision.event.node]
    if not isinstance(branch, ast.If):
        return False
    missed = fixed_value(writer.value, True) if not called(writer.node) else None
    again = trace.next_time(decision.event.node, decision.event.time)
    for other in {write.writer for write in updates[:UPDATE_LIMIT]} - {writer}:
        ran = trace.between(other.node, decision.event.time, again)
        if ran and program.contains(branch, other.node):
            given = fixed_value(other.value, True)
            if missed is None or (given is not None and given >= missed):
                return True
    return False


def skipped(ask: Asker, writer: Writer, use: Event, start: int) -> list[Decision]:
    """The decisions since `start` that kept the writer from setting what is used here."""
    control, program = ask.slicer.control, ask.slicer.program
    decisions = control.skips(writer.node, start, use.time)
    key = use.key if use.whole else NO_KEY
    if isinstance(writer.target, ast.Subscript) and is_key(key):
        slot = writer.target.slice
        decisions = [d for d in decisions if _peek(ask, slot, d.event) in (UNKNOWN, key)]
    function = program.function_of(writer.node)
    if (
        function is not program.function_of(use.node)
        and program.function_of(function) is not program.tree
    ):
        for call in control.call_sites(function):
            words = strings_in(call)
            if not isinstance(key, str) or key in words or not words:
                decisions += control.skips(call, start, use.time)
    return decisions


def _peek(ask: Asker, node: ast.expr, at: Event) -> Any:
    """The value that a simple key would have had at that moment, or UNKNOWN."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        load = Event(at.time, node, UNKNOWN)
        base, _ = ask.slicer.flow.writes.history(load)
        program = ask.slicer.program
        if base and program.contains(program.parent[base.writer.node], at.node):
            is_loop = isinstance(base.writer.node, ast.For)
            source = ask.slicer.flow.source(load)
            if is_loop and not program.contains(base.writer.node, at.node):
                return UNKNOWN
            if isinstance(base.writer.node, ast.Assign) and base.writer.node.lineno > program.line(
                at.node
            ):
                return UNKNOWN
            is_plain = source and (is_key(source.value) or isinstance(source.value, dict))
            return source.value if source and is_plain else UNKNOWN
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        row = _peek(ask, node.value, at)
        return dict.get(row, node.slice.value, UNKNOWN) if isinstance(row, dict) else UNKNOWN
    if isinstance(node, ast.JoinedStr):
        parts = [getattr(each, "value", None) for each in node.values]
        values = [_peek(ask, each, at) if isinstance(each, ast.expr) else each for each in parts]
        if UNKNOWN not in values and not any(getattr(v, "format_spec", None) for v in node.values):
            return "".join(map(str, values))
    return UNKNOWN


def _may_set(writer: Writer, key: Any) -> bool:
    target = writer.target
    if called(writer.node):
        given = writer.value
        if called(writer.node) != "update":
            return False
        if isinstance(given, ast.Dict):
            return key in strings_in(given)
        return given is not None or any(each.arg == key for each in writer.node.keywords)
    if isinstance(target, ast.Attribute):
        return bool(target.attr == key)
    return not isinstance(target.slice, ast.Constant) or (is_key(key) and target.slice.value == key)


def fixed_value(node: ast.AST | None, up: bool, key: Any = NO_KEY) -> float | None:
    """What the source shows a value (or its part) to be, as a number. None if it is computed."""
    if isinstance(node, ast.IfExp):
        arms = [fixed_value(arm, up, key) for arm in (node.body, node.orelse)]
        known = [arm for arm in arms if arm is not None]
        return (max if up else min)(known) if len(known) == 2 else None
    if key is not NO_KEY:
        return _fixed_part(node, up, key)
    if isinstance(node, ast.Constant):
        return float(node.value if isinstance(node.value, (int, float)) else bool(node.value))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        inner = fixed_value(node.operand, not up)
        return -inner if inner is not None else None
    if isinstance(node, (ast.List, ast.Tuple, ast.Dict)):
        return None if (node.keys if isinstance(node, ast.Dict) else node.elts) else 0.0
    return None


def _fixed_part(node: ast.AST | None, up: bool, key: Any) -> float | None:
    if (
        isinstance(node, (ast.Tuple, ast.List))
        and isinstance(key, int)
        and 0 <= key < len(node.elts)
    ):
        return fixed_value(node.elts[key], up)
    if isinstance(node, ast.DictComp):
        return fixed_value(node.value, up)
    if isinstance(node, ast.Dict):
        for name, value in zip(node.keys, node.values):
            if isinstance(name, ast.Constant) and is_key(key) and name.value == key:
                return fixed_value(value, up)
    return 0.0 if isinstance(node, ast.Constant) else None


def through_tools(ask: Asker, node: ast.AST, causes: list[Cause]) -> list[Cause]:
    """The causes, or one that says so if the node needs a tool call in the transcript."""
    if not causes or (words := ask.slicer.control.tool_words(node)) is None:
        return causes
    if not any(ask.slicer.provenance.facts("reply", cause.event) for cause in causes):
        return causes
    return [replace(tool_call(causes[0].event, words), decision=causes[0].decision)]
