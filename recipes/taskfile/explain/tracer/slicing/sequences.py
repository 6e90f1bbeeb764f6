"""Where the items of a list, a set or a generator came from."""

from __future__ import annotations

import ast
from itertools import islice

from ..recording.snapshots import UNKNOWN
from ..recording.syntax import COMPREHENSIONS, called, last_operand
from .links import Links
from .trace import Event
from .writes import NO_KEY

MEMBER_LIMIT = 1_000
COPIES = frozenset(
    {"list", "tuple", "sorted", "reversed", "set", "frozenset", "iter", "copy", "deepcopy"}
)


class Sequences:
    def __init__(self, flow: Links) -> None:
        self.flow = flow
        self.trace, self.program, self.writes = flow.trace, flow.trace.program, flow.writes

    def members(self, container: Event, time: int) -> list[Event]:
        """The items of a list, a generator or a dict's values, as they were at that time."""
        made = self.flow.origin(container)
        moment = Event(time, container.node, UNKNOWN)
        if called(made.node) == "values" and not made.whole:
            owner = self.trace.inputs(made)[0]
            keys = islice(owner.value, MEMBER_LIMIT) if isinstance(owner.value, dict) else ()
            return [self.flow.item(owner, key, moment) for key in keys]
        placed = self.placed(container, time)
        if placed or not isinstance(container.value, (list, tuple)):
            return placed
        count = min(len(container.value), MEMBER_LIMIT)
        return [self.flow.item(container, index, moment) for index in range(count)]

    def placed(self, container: Event, time: int) -> list[Event]:
        """The items that the grader's own code put into the container."""
        made = self.flow.origin(container)
        found = [] if made.whole else self._first_members(made, time)
        for write in self.writes.to_object(container.value, time)[:MEMBER_LIMIT]:
            name = called(write.writer.node)
            if name in ("append", "add", "insert") and (value := self.flow.written(write)):
                found.append(value)
            elif name == "extend" and (value := self.flow.written(write)):
                found += self.members(value, write.event.time)
        return found

    def _first_members(self, made: Event, time: int) -> list[Event]:
        node = made.node
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            found = []
            for each in node.elts:
                if isinstance(each, ast.Starred):
                    found += self.members(self.trace.operand(made, each.value), made.time)
                else:
                    found.append(self.trace.operand(made, each))
            return found
        if isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp)):
            return self.trace.between(node.elt, *self.span(made, time))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            sides = [self.trace.operand(made, side) for side in (node.left, node.right)]
            return [each for side in sides for each in self.placed(side, made.time)]
        if called(node) in COPIES and (given := self.trace.inputs(made)):
            is_values = called(given[0].node) == "values"
            return (self.members if is_values else self.placed)(given[0], made.time)
        if called(node) == "map":
            return self.callback_results(made, time)
        if called(node) == "gather":
            return self._gathered(made, time)
        return self.yielded(made, time)

    def _gathered(self, made: Event, time: int) -> list[Event]:
        """What the grader's coroutines returned, in the order in which they ended."""
        waiting = self.program.function_of(made.node)
        found = [
            event
            for node in self.program.nodes
            if isinstance(node, ast.Return)
            if isinstance(function := self.program.function_of(node), ast.AsyncFunctionDef)
            if function is not waiting
            for event in self.trace.between(node, made.time, time)
        ]
        return sorted(found, key=lambda event: event.time)

    def span(self, made: Event, time: int) -> tuple[int, int]:
        """When a comprehension ran. A generator runs after it is made, until the given time."""
        assert isinstance(made.node, COMPREHENSIONS)
        start = self.trace.operand(made, made.node.generators[0].iter).time
        if isinstance(made.node, ast.GeneratorExp):
            is_bounded = time < self.trace.end
            return start, time if is_bounded else self.trace.next_time(made.node, made.time)
        return start, made.time

    def yielded(self, made: Event, time: int) -> list[Event]:
        if getattr(made.value, "kind", None) != "generator" or not called(made.node):
            return []
        found = [
            event
            for node in self.program.nodes
            if isinstance(node, ast.Yield) and node.value
            if getattr(self.program.function_of(node), "name", "") == called(made.node)
            for event in self.trace.between(node.value, made.time, time)
        ]
        return sorted(found, key=lambda event: event.time)

    def callback_results(self, made: Event, time: int) -> list[Event]:
        """What the function given to map() or filter() answered for each item."""
        callback = self.flow.origin(self.trace.arguments(made)[0])
        # A pool of threads starts on the items before its map() returns.
        start = self.trace.operand(made, last_operand(made.node)).time
        if isinstance(callback.node, ast.Lambda):
            return self.trace.between(callback.node.body, start, time)
        name = getattr(callback.node, "id", None)
        return [
            self.trace.return_before(leaving)
            for node in self.program.nodes
            if isinstance(node, ast.FunctionDef) and node.name == name
            for leaving in self.trace.between(node, start, time)
        ]

    def loop_item(
        self, iterable: Event, turn: Event, path: tuple[int, ...]
    ) -> tuple[Event | None, tuple[int, ...]]:
        """What a loop's variable holds in this turn, and the part of the path left to unpack."""
        made, index = self.flow.origin(iterable), turn.value
        name = "" if made.whole else called(made.node)
        given = self.trace.inputs(made) if name else []
        if name == "enumerate" and path and given:
            return self.loop_item(given[0], turn, path[1:]) if path[0] else (None, ())
        if name in ("zip", "zip_longest") and path and path[0] < len(given):
            return self.loop_item(given[path[0]], turn, path[1:])
        if name in COPIES and given and called(given[0].node) == "items" and path[:1] == (1,):
            pair = self.flow.item(iterable, index, turn).value
            if isinstance(pair, tuple):
                return self.flow.item(self.trace.inputs(given[0])[0], pair[0], turn), path[1:]
        if name in ("items", "values") and given and isinstance(given[0].value, dict):
            key = next(islice(given[0].value, index, None), None)
            if name == "values":
                return self.flow.item(given[0], key, turn), path
            if path[:1] == (1,):
                return self.flow.item(given[0], key, turn), path[1:]
            if path:
                return self.flow.part(given[0], NO_KEY, turn, key), path[1:]
        if isinstance(iterable.value, (dict, set, frozenset)):
            key = next(islice(iterable.value, index, None), UNKNOWN)
            return self.flow.part(iterable, NO_KEY, turn, key), path
        if isinstance(made.node, ast.GeneratorExp) and not made.whole:
            return self.trace.latest(made.node.elt, turn.time), path
        if yielded := self.yielded(made, turn.time):
            return yielded[-1], path
        return self.flow.item(iterable, index, turn), path
