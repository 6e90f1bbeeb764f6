"""The recorded events, and how to find an event's operands and its caller."""

from __future__ import annotations

import ast
from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import Any

from ..recording.snapshots import UNKNOWN, Opaque
from ..recording.syntax import DEFINITIONS, Program, called, last_operand

SIMPLE = (str, bytes, int, float, list, tuple, dict, set, frozenset)


class Event:
    """One evaluation of a node. A part (`whole[key]`) is made up later, and is not in the log."""

    __slots__ = ("key", "node", "tested", "time", "value", "whole")

    def __init__(self, time: int, node: Any, value: Any, tested: bool | None = None) -> None:
        self.time = time
        self.node = node
        self.value = value
        self.tested = tested
        self.whole: Event | None = None
        self.key: Any = None

    @property
    def known(self) -> bool:
        return self.time >= 0

    @property
    def truth(self) -> bool | None:
        """None if it can't be told without running the grader's code."""
        if self.tested is not None:
            return self.tested
        if self.value is None or isinstance(self.value, SIMPLE):
            return bool(self.value)
        return None if isinstance(self.value, Opaque) else True

    @property
    def number(self) -> float | None:
        is_number = isinstance(self.value, (int, float))
        if is_number or type(self.value).__name__ in ("Decimal", "Fraction"):
            try:
                return float(self.value)
            except (OverflowError, ValueError):
                return None
        return None


class Trace:
    def __init__(self, program: Program, log: list[tuple[int, Any, bool | None]]) -> None:
        self.program = program
        self.events = [
            Event(time, program.nodes[site], value, tested)
            for time, (site, value, tested) in enumerate(log)
        ]
        self.end = len(log)
        self._times: dict[ast.AST, list[int]] = defaultdict(list)
        for event in self.events:
            self._times[event.node].append(event.time)
        self._entries: dict[int, int] = {}
        """The time at which a function was entered, by the time at which it was left."""
        for node in program.nodes:
            if isinstance(node, DEFINITIONS):
                self._pair_calls(node)

    def _pair_calls(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        entered = []
        for time in sorted(self._times[function.args] + self._times[function]):
            if self.events[time].node is function.args:
                entered.append(time)
            elif entered:
                self._entries[time] = entered.pop()

    def between(self, node: ast.AST, start: int = -1, end: int | None = None) -> list[Event]:
        """The node's events after `start` and before `end`."""
        times = self._times[node]
        last = len(times) if end is None else bisect_left(times, end)
        return [self.events[time] for time in times[bisect_right(times, start) : last]]

    def occurrence(self, event: Event) -> int:
        return bisect_left(self._times[event.node], event.time)

    def latest(self, node: ast.AST, time: int) -> Event:
        at = bisect_left(self._times[node], time)
        return self.events[self._times[node][at - 1]] if at else Event(-1, node, UNKNOWN)

    def next_time(self, node: ast.AST, time: int) -> int:
        at = bisect_right(self._times[node], time)
        return self._times[node][at] if at < len(self._times[node]) else self.end

    def operand(self, event: Event, node: ast.AST) -> Event:
        """The node's last event before this one, in the same call of their function."""
        function = self.program.function_of(event.node)
        found = self.latest(node, event.time)
        if not isinstance(function, DEFINITIONS):
            return found
        time = event.time
        while found.known:
            left = self.latest(function, time)
            if left.time < found.time or left.time not in self._entries:
                break
            time = self._entries[left.time]  # step over a recursive call
            found = self.latest(node, time)
        return found

    def evaluated(self, event: Event, nodes: list[ast.expr]) -> list[Event]:
        """The operands of `and`, `or` or a chained comparison, up to where it stopped."""
        found: list[Event] = []
        for node in nodes:
            operand = self.operand(event, node)
            if found and operand.time <= found[-1].time:
                break
            found.append(operand)
        return found

    def arguments(self, call: Event) -> list[Event]:
        nodes = [each.value if isinstance(each, ast.Starred) else each for each in call.node.args]
        return [self.operand(call, node) for node in nodes]

    def keywords(self, call: Event) -> dict[str | None, Event]:
        return {each.arg: self.operand(call, each.value) for each in call.node.keywords}

    def receiver(self, call: Event) -> Event | None:
        """The object whose method is called. A module is not one."""
        if not isinstance(call.node.func, ast.Attribute):
            return None
        found = self.operand(call, call.node.func.value)
        return None if isinstance(found.value, type(ast)) else found

    def callee(self, call: Event) -> Event:
        """The function that is called, or the module or object that it is taken from."""
        function = call.node.func
        return self.operand(
            call, function.value if isinstance(function, ast.Attribute) else function
        )

    def inputs(self, call: Event) -> list[Event]:
        """A call's receiver and arguments."""
        receiver = self.receiver(call)
        given = [*self.arguments(call), *self.keywords(call).values()]
        return [receiver, *given] if receiver else given

    def entry(self, event: Event) -> Event:
        """The start of the call in which the event happened."""
        function: Any = self.program.function_of(event.node)
        if function is self.program.tree:
            return Event(-1, function, UNKNOWN)
        return self.operand(event, function.args)

    def caller(self, entry: Event) -> Event | None:
        """The call that led to this entry, as it stood when its arguments were ready."""
        if entry.time <= 0:
            return None
        last = self.events[entry.time - 1].node
        for _, call in self.program.ancestors(last):
            if isinstance(call, ast.Call):
                is_ready = last_operand(call) is last
                return Event(entry.time, call, UNKNOWN) if is_ready else None
        return None

    def calls_directly(self, call: Event, function: Any) -> bool:
        """False for a library's call of a callback, such as the key of sorted()."""
        name = getattr(function, "name", "<lambda>")
        if called(call.node) == name:
            return True
        value = self.operand(call, call.node.func).value
        if isinstance(value, Opaque):  # a bound method that was stored or looked up by name
            is_method = isinstance(self.program.parent[function], ast.ClassDef)
            return value.kind == "method" and is_method
        if isinstance(value, type):
            return name == "__init__"
        return getattr(getattr(value, "__code__", None), "co_name", None) == name

    def returned(self, call: Event) -> Event | None:
        """The `return`, lambda body or end that gave a call of the grader's own function."""
        ready = self.operand(call, last_operand(call.node))
        if not ready.known or ready.time + 1 >= call.time:
            return None
        entry = self.events[ready.time + 1]
        if not isinstance(entry.node, ast.arguments):
            return None
        function = self.program.parent[entry.node]
        if not self.calls_directly(call, function) or getattr(function, "name", "") == "__init__":
            return None
        last = self.events[call.time - 1]
        if isinstance(function, ast.Lambda):
            return last if last.node is function.body else None
        return self.return_before(last) if last.node is function else None

    def return_before(self, leaving: Event) -> Event:
        """The `return` that ended a call, which a `finally` may have followed."""
        for time in range(leaving.time - 1, self._entries.get(leaving.time, 0), -1):
            node = self.events[time].node
            if isinstance(node, ast.Return) and self.program.function_of(node) is leaving.node:
                return self.events[time]
        return leaving

    def entered_at(self, leaving: Event) -> int:
        return self._entries.get(leaving.time, -1)
