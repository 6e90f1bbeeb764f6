"""Data flow: where a value was before it got here."""

from __future__ import annotations

import ast
from typing import Any

from ..recording.snapshots import UNKNOWN
from ..recording.syntax import called
from .entries import Entries
from .parameters import Parameters
from .sequences import Sequences
from .trace import Event, Trace
from .writes import NO_KEY, Write, Writes, is_key

CHAIN_LIMIT = 200
RETURN_LIMIT = 100
WAITS = frozenset({"run", "run_until_complete", "result"})


class Flow:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.program = trace.program
        self.writes = Writes(trace)
        self._sources: dict[Event, Event | None] = {}
        self.sequences = Sequences(self)
        self.entries = Entries(self, self.sequences)
        self._parameters = Parameters(self)

    def chain(self, event: Event) -> list[Event]:
        """The event, then each place that the same value came through, back to where it arose."""
        links = [event]
        while len(links) < CHAIN_LIMIT and (source := self.source(links[-1])):
            links.append(source)
        return links

    def origin(self, event: Event) -> Event:
        return self.chain(event)[-1]

    def source(self, event: Event) -> Event | None:
        if event not in self._sources:
            self._sources[event] = None  # ends a cycle
            found = self._source(event) if event.known else None
            self._sources[event] = found if found and found.known else None
        return self._sources[event]

    def _source(self, event: Event) -> Event | None:
        node, operand = event.node, self.trace.operand
        if event.whole:
            extra = self._parameters.extra_argument(self.origin(event.whole), event.key)
            return extra or self.entries.stored(event, event.whole)
        if isinstance(node, ast.Name):
            base, updates = self.writes.history(event)
            return self.written(base) if base and not updates else None
        if isinstance(node, ast.Await) and called(node.value) != "gather":
            return self._handed_back(event) or operand(event, node.value)
        if isinstance(node, (ast.Return, ast.NamedExpr, ast.Await)):
            return operand(event, node.value) if node.value else None
        if isinstance(node, ast.IfExp):
            return operand(event, node.body if operand(event, node.test).truth else node.orelse)
        if isinstance(node, ast.Attribute):
            last = self.trace.events[event.time - 1]
            if isinstance(last.node, ast.FunctionDef) and last.node.name == node.attr:  # a property
                return self.trace.return_before(last)
            return self.part(operand(event, node.value), node.attr, event)
        if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
            return self.part(operand(event, node.value), operand(event, node.slice).value, event)
        if called(node) in WAITS and (returned := self._handed_back(event)):
            return returned
        if isinstance(node, ast.Call):
            return self.trace.returned(event) or self._taken_from_container(event)
        return None

    def _handed_back(self, event: Event) -> Event | None:
        """The latest `return` of this very value, which a thread or an event loop passed on."""
        if event.value is None:
            return None
        returns = (
            each
            for node in self.program.nodes
            if isinstance(node, ast.Return)
            for each in self.trace.between(node, end=event.time)[-RETURN_LIMIT:]
            if each.value is event.value
        )
        return max(returns, key=lambda each: each.time, default=None)

    def _taken_from_container(self, call: Event) -> Event | None:
        name, arguments = called(call.node), self.trace.arguments(call)
        receiver = self.trace.receiver(call)
        if name in ("get", "pop") and receiver and arguments and isinstance(receiver.value, dict):
            return self.part(receiver, arguments[0].value, call)
        if name == "next" and arguments:
            members = self.sequences.members(arguments[0], call.time)
            return members[-1] if members and members[-1].value is call.value else None
        return None

    def part(self, whole: Event, key: Any, at: Event, value: Any = NO_KEY) -> Event:
        """`whole[key]` as it was at the given event, whose value it has unless one is given."""
        part = Event(at.time, at.node, at.value if value is NO_KEY else value)
        part.whole, part.key = whole, key
        return part

    def item(self, whole: Event, key: Any, at: Event) -> Event:
        container, value = whole.value, UNKNOWN
        if isinstance(container, dict) and is_key(key):
            value = dict.get(container, key, UNKNOWN)
        elif isinstance(container, (list, tuple)) and isinstance(key, int) and key < len(container):
            value = container[key]
        return self.part(whole, key, at, value)

    def written(self, write: Write) -> Event | None:
        """The value that a write stored."""
        writer, event = write.writer, write.event
        if isinstance(writer.target, ast.arg):
            return self._parameters.argument(writer.target, event)
        path = writer.path
        if isinstance(writer.node, (ast.For, ast.AsyncFor, ast.comprehension)):
            found, path = self.sequences.loop_item(
                self.trace.operand(event, writer.node.iter), event, path
            )
        elif writer.value is writer.node or isinstance(writer.node, ast.ExceptHandler):
            found = event
        elif writer.value:
            found = self.trace.operand(event, writer.value)
        else:
            return None
        for index in path:
            found = found and self.item(found, index, event)
        return found
