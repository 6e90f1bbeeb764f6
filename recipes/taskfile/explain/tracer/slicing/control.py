"""Control dependence: why a statement ran, and why one did not."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..recording.syntax import FUNCTIONS, LOOPS, called, strings_in, suppresses
from .trace import Event, Trace

JUMPS = (ast.Return, ast.Break, ast.Continue)
TOOL_EVENTS = frozenset(
    {"toolCall", "toolResult", "tool_use", "tool_result", "tool_call", "tool_calls", "toolCalls"}
    | {"function_call", "tool"}
)


@dataclass(frozen=True)
class Decision:
    """A test, a caught exception, a match's subject, or what an empty loop went over."""

    event: Event
    jump: Event | None = None
    """The return, break or continue that it led to."""


class Control:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.program = trace.program
        self._jumps: dict[ast.AST, list[ast.stmt]] = defaultdict(list)
        """By the loop or function that each one leaves."""
        for node in self.program.nodes:
            if isinstance(node, JUMPS):
                self._jumps[self._left_by(node)].append(node)

    def _left_by(self, jump: ast.stmt) -> ast.AST:
        if not isinstance(jump, ast.Return):
            for child, parent in self.program.ancestors(jump):
                if isinstance(parent, LOOPS) and self.program.field[child] == "body":
                    return parent
        return self.program.function_of(jump)

    def returns(self, function: ast.AST) -> list[ast.Return]:
        return [jump for jump in self._jumps[function] if isinstance(jump, ast.Return)]

    def guards(self, event: Event) -> Iterator[list[Decision]]:
        """What let the event happen, from the nearest branch outwards, and then its callers'."""
        current: Event | None = event
        while current and current.known:
            yield from self.local_guards(current)
            current = self.trace.caller(self.trace.entry(current))

    def local_guards(self, event: Event) -> Iterator[list[Decision]]:
        parent: Any
        for child, parent in self.program.ancestors(event.node):
            field = self.program.field[child]
            if isinstance(parent, (ast.If, ast.IfExp)) and field != "test":
                yield [Decision(self.trace.operand(event, parent.test))]
            elif isinstance(parent, ast.ExceptHandler) and field == "body":
                yield [Decision(self.trace.operand(event, parent))]
            elif type(parent).__name__ == "Match" and field == "cases":
                yield [Decision(self.trace.operand(event, parent.subject))]
            elif isinstance(parent, ast.For) and field == "orelse":
                start = self.trace.operand(event, parent.iter).time
                breaks = [jump for jump in self._jumps[parent] if isinstance(jump, ast.Break)]
                yield [each for jump in breaks for each in self.skips(jump, start - 1, event.time)]

    def skips(self, node: ast.AST, start: int, end: int) -> list[Decision]:
        """The decisions between the two times that kept this node from running."""
        found: list[Decision] = []
        parent: Any
        for child, parent in self.program.ancestors(node):
            field = self.program.field[child]
            if isinstance(parent, (ast.If, ast.IfExp)) and field != "test":
                tests = self.trace.between(parent.test, start, end)
                found += [Decision(test) for test in tests if test.truth != (field == "body")]
            elif isinstance(parent, ast.For) and field == "body":
                found += map(Decision, self.empty_runs(parent, start, end))
            elif isinstance(parent, ast.Try) and field in ("body", "orelse"):
                found += self._raised_before(node, parent.handlers, start, end)
            elif suppresses(parent) and field == "body":
                found += self._raised_before(node, [parent], start, end)
            elif type(parent).__name__ == "Match" and field == "cases":
                for subject in self.trace.between(parent.subject, start, end):
                    again = self.trace.next_time(subject.node, subject.time)
                    if not self.trace.between(child, subject.time, again):
                        found.append(Decision(subject))
            if field == "body" and isinstance(parent, (*LOOPS, *FUNCTIONS)):
                found += self._jumped_over(node, parent, start, end)
        return found

    def empty_runs(self, loop: ast.For | ast.comprehension, start: int, end: int) -> list[Event]:
        """What the loop went over, each time that it had nothing to go over."""
        return [
            iterable
            for iterable in self.trace.between(loop.iter, start, end)
            if not iterable.truth
            and self.trace.next_time(loop, iterable.time)
            >= self.trace.next_time(loop.iter, iterable.time)
        ]

    def _raised_before(
        self, node: Any, handlers: list[Any], start: int, end: int
    ) -> list[Decision]:
        return [
            Decision(caught)
            for handler in handlers
            for caught in self.trace.between(handler, start, end)
            if caught.value.line <= node.end_lineno
        ]

    def _jumped_over(self, node: Any, left: ast.AST, start: int, end: int) -> list[Decision]:
        found = []
        for jump in self._jumps[left]:
            if (jump.lineno, jump.col_offset) >= (node.lineno, node.col_offset):
                continue
            if self.program.contains(jump, node):
                continue
            for event in self.trace.between(jump, start, end):
                nearest = next(self.local_guards(event), [])
                found += [Decision(decision.event, event) for decision in nearest]
        return found

    def deciders(self, statements: tuple[ast.AST, ...]) -> list[ast.AST]:
        """The tests, iterables and handlers in the source that choose which statements run."""
        found: list[ast.AST] = []
        for statement in statements:
            for _, parent in self.program.ancestors(statement):
                if isinstance(parent, (ast.If, ast.While)):
                    found.append(parent.test)
                elif isinstance(parent, ast.For):
                    found.append(parent.iter)
                    found += self.governing_tests(statement, within=parent)
                elif isinstance(parent, ast.Try):
                    found += parent.handlers
                if len(statements) > 1 and all(
                    self.program.contains(parent, s) for s in statements
                ):
                    break  # what lies around them all does not choose between them
        return list(dict.fromkeys(found))

    def governing_tests(self, node: ast.AST, within: ast.AST | None = None) -> list[ast.expr]:
        """The conditions in the source that must hold, or must not jump, for the node to run."""
        tests = []
        for child, parent in self.program.ancestors(node):
            if isinstance(parent, (ast.If, ast.IfExp)) and self.program.field[child] == "body":
                tests.append(parent.test)
            if isinstance(child, ast.stmt):
                block = getattr(parent, self.program.field[child])
                for earlier in block[: block.index(child)]:
                    if isinstance(earlier, ast.If) and isinstance(earlier.body[-1], JUMPS):
                        tests.append(earlier.test)
            if parent is within:
                break
        return tests

    def tool_words(self, node: ast.AST) -> list[str] | None:
        """If the node runs only for an agent's tool call, the words that it is told apart by."""
        tests: list[ast.AST] = [*self.governing_tests(node), node]
        tests += [up.iter for _, up in self.program.ancestors(node) if isinstance(up, ast.For)]
        if not any(strings_in(test) & TOOL_EVENTS for test in tests):
            return None
        compared = [
            side
            for test in reversed(tests)
            for each in ast.walk(test)
            if isinstance(each, ast.Compare)
            for side in (each.left, *each.comparators)
            if isinstance(side, (ast.Constant, ast.List, ast.Tuple, ast.Set))
        ]
        words = [word for side in compared for word in sorted(strings_in(side))]
        ordinary = TOOL_EVENTS | {"message", "assistant", "text", ""}
        return [word for word in dict.fromkeys(words) if word not in ordinary]

    def call_sites(self, function: ast.AST) -> list[ast.Call]:
        name = getattr(function, "name", None)
        return [call for call in self.program.calls if called(call) == name]
