"""Data flow: where a value was before it got here."""

from __future__ import annotations

import ast
from itertools import islice
from typing import Any

from ..recording.snapshots import UNKNOWN
from ..recording.syntax import COMPREHENSIONS, called
from .trace import Event, Trace
from .writes import NO_KEY, Write, Writes, is_key

CHAIN_LIMIT = 200
MEMBER_LIMIT = 1_000
COPIES = frozenset(
    {"list", "tuple", "sorted", "reversed", "set", "frozenset", "iter", "copy", "deepcopy"}
)


class Flow:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.program = trace.program
        self.writes = Writes(trace)
        self._sources: dict[Event, Event | None] = {}
        self._entries: dict[Event, dict[Any, Event]] = {}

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
            return self._stored(event, event.whole)
        if isinstance(node, ast.Name):
            base, updates = self.writes.history(event)
            return self.written(base) if base and not updates else None
        if isinstance(node, (ast.Return, ast.NamedExpr, ast.Await)):
            return operand(event, node.value) if node.value else None
        if isinstance(node, ast.IfExp):
            return operand(event, node.body if operand(event, node.test).truth else node.orelse)
        if isinstance(node, ast.Attribute):
            return self.part(operand(event, node.value), node.attr, event)
        if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
            return self.part(operand(event, node.value), operand(event, node.slice).value, event)
        if isinstance(node, ast.Call):
            return self.trace.returned(event) or self._taken_from_container(event)
        return None

    def _taken_from_container(self, call: Event) -> Event | None:
        name, arguments = called(call.node), self.trace.arguments(call)
        receiver = self.trace.receiver(call)
        if name in ("get", "pop") and receiver and arguments and isinstance(receiver.value, dict):
            return self.part(receiver, arguments[0].value, call)
        if name == "next" and arguments:
            members = self.members(arguments[0], call.time)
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
            return self._argument(writer.target, event)
        path = writer.path
        if isinstance(writer.node, (ast.For, ast.AsyncFor, ast.comprehension)):
            found, path = self._loop_item(self.trace.operand(event, writer.node.iter), event, path)
        elif writer.value is writer.node or isinstance(writer.node, ast.ExceptHandler):
            found = event
        elif writer.value:
            found = self.trace.operand(event, writer.value)
        else:
            return None
        for index in path:
            found = found and self.item(found, index, event)
        return found

    def _loop_item(
        self, iterable: Event, turn: Event, path: tuple[int, ...]
    ) -> tuple[Event | None, tuple[int, ...]]:
        """What a loop's variable holds in this turn, and the part of the path left to unpack."""
        made, index = self.origin(iterable), turn.value
        name = "" if made.whole else called(made.node)
        given = self.trace.inputs(made) if name else []
        if name == "enumerate" and path and given:
            return self._loop_item(given[0], turn, path[1:]) if path[0] else (None, ())
        if name in ("zip", "zip_longest") and path and path[0] < len(given):
            return self._loop_item(given[path[0]], turn, path[1:])
        if name in COPIES and given and called(given[0].node) == "items" and path[:1] == (1,):
            pair = self.item(iterable, index, turn).value
            if isinstance(pair, tuple):
                return self.item(self.trace.inputs(given[0])[0], pair[0], turn), path[1:]
        if name in ("items", "values") and given and isinstance(given[0].value, dict):
            key = next(islice(given[0].value, index, None), None)
            if name == "values":
                return self.item(given[0], key, turn), path
            if path[:1] == (1,):
                return self.item(given[0], key, turn), path[1:]
            if path:
                return self.part(given[0], NO_KEY, turn, key), path[1:]
        if isinstance(iterable.value, (dict, set, frozenset)):
            key = next(islice(iterable.value, index, None), UNKNOWN)
            return self.part(iterable, NO_KEY, turn, key), path
        if isinstance(made.node, ast.GeneratorExp) and not made.whole:
            return self.trace.latest(made.node.elt, turn.time), path
        if yielded := self._yielded(made, turn.time):
            return yielded[-1], path
        return self.item(iterable, index, turn), path

    def _argument(self, parameter: ast.arg, entry: Event) -> Event | None:
        call = self.trace.caller(entry)
        if call is None:
            return None
        function, signature = self.program.parent[entry.node], entry.node
        positional = [*signature.posonlyargs, *signature.args]
        if not self.trace.calls_directly(call, function):
            return None
        given = self.trace.arguments(call)
        if isinstance(self.program.parent[function], ast.ClassDef) and positional:
            receiver = self.trace.receiver(call)
            if positional[0].arg in ("self", "cls"):
                if parameter is positional[0]:
                    return receiver
                positional = positional[1:]
        keywords = self.trace.keywords(call)
        if parameter.arg in keywords:
            return keywords[parameter.arg]
        if parameter in positional:
            index = positional.index(parameter)
            for at, node in enumerate(call.node.args[: index + 1]):
                if isinstance(node, ast.Starred):
                    return self.item(given[at], index - at, call)
            if index < len(given):
                return given[index]
        if None in keywords and parameter is not signature.kwarg:
            return self.item(keywords[None], parameter.arg, call)
        defaults = dict(zip(reversed(positional), reversed(signature.defaults)))
        default = {**defaults, **dict(zip(signature.kwonlyargs, signature.kw_defaults))}
        node = default.get(parameter)
        return self.trace.latest(node, entry.time) if node else None

    def key_history(self, part: Event) -> tuple[Write | None, list[Write]]:
        """The last plain write to a container's key, and the updates since."""
        container = part.whole.value if part.whole else None
        writes = self.writes.to_key(container, part.key, part.time)
        for at in range(len(writes) - 1, -1, -1):
            if writes[at].writer.operator is None:
                return writes[at], writes[at + 1 :]
        return None, writes

    def _stored(self, part: Event, whole: Event) -> Event | None:
        base, updates = self.key_history(part)
        if updates:
            return None
        return self.first_stored(part, whole, base)

    def first_stored(self, part: Event, whole: Event, base: Write | None) -> Event | None:
        """What the key held before any `+=`."""
        if isinstance(whole.value, dict) and is_key(part.key):
            merged = self._merged(part, whole, base.event.time if base else -1)
            if merged:
                return merged
        if base:
            return self.written(base)
        if isinstance(whole.value, (list, tuple)) and isinstance(part.key, int):
            members = self._placed(whole, part.time)
            if -len(members) <= part.key < len(members) and members[part.key].value is part.value:
                return members[part.key]
            return next((each for each in members if each.value is part.value), None)
        if getattr(whole.value, "kind", "") in ("generator", "map") and isinstance(part.key, int):
            return next(islice(self._placed(whole, part.time), part.key, None), None)
        return self._entry(self.origin(whole), part)

    def _merged(self, part: Event, whole: Event, after: int) -> Event | None:
        """The value, if update() or setdefault() put it there."""
        for write in reversed(self.writes.to_object(whole.value, part.time)[-MEMBER_LIMIT:]):
            name = called(write.writer.node)
            if write.event.time < after:
                break
            if name == "update" and (found := self._given_to(write.event, part)):
                return found
            if name == "setdefault" and after < 0:
                key, *default = self.trace.arguments(write.event)
                is_same = default and default[0].value is part.value
                if is_same and is_key(key.value) and key.value == part.key:
                    return self._entry(self.origin(whole), part) or default[0]
        return None

    def _entry(self, made: Event, part: Event) -> Event | None:
        """The value that a new dict or object was given for the key."""
        node, key = made.node, part.key
        if made.whole or not is_key(key):
            return None
        if isinstance(node, (ast.Dict, ast.DictComp)):
            return self._entries_of(made).get(key)
        if isinstance(node, ast.BinOp):
            return self._holder(
                [self.trace.operand(made, n) for n in (node.left, node.right)], part
            )
        if isinstance(node, ast.Name):  # after `scores |= more`
            base, updates = self.writes.history(made)
            values = [self.written(write) for write in (base, *updates) if write]
            return self._holder([value for value in values if value], part)
        if called(node) == "fromkeys":
            return self.trace.arguments(made)[-1]
        is_container = isinstance(made.value, dict) and called(node) in {*COPIES, "dict", "asdict"}
        is_container = is_container or called(node) == "OrderedDict"
        if is_container or (called(node)[:1].isupper() and not isinstance(made.value, dict)):
            return self._given_to(made, part)
        return None

    def _entries_of(self, made: Event) -> dict[Any, Event]:
        if made not in self._entries:
            node, pairs = made.node, []
            if isinstance(node, ast.DictComp):
                start = self.trace.operand(made, node.generators[0].iter).time
                for value in self.trace.between(node.value, start, made.time):
                    pairs.append((self.trace.operand(value, node.key).value, value))
            else:
                for key, each in zip(node.keys, node.values):
                    value = self.trace.operand(made, each)
                    if key:
                        pairs.append((self.trace.operand(made, key).value, value))
                    elif isinstance(value.value, dict):
                        names = islice(value.value, MEMBER_LIMIT)
                        pairs += [(name, self.item(value, name, made)) for name in names]
            self._entries[made] = {key: value for key, value in pairs if is_key(key)}
        return self._entries[made]

    def _given_to(self, call: Event, part: Event) -> Event | None:
        """The key's value among the arguments of dict(), update(), copy() or a class."""
        keywords = self.trace.keywords(call)
        if part.key in keywords:
            return keywords[part.key]
        is_update = called(call.node) == "update"
        given = self.trace.arguments(call) if is_update else self.trace.inputs(call)
        given += [keywords[None]] if None in keywords else []
        if found := self._holder(given, part):
            return found
        fields = list(getattr(type(call.value), "__annotations__", ()))
        if part.key in fields[: len(given)]:
            return given[fields.index(part.key)]
        for source in given:
            if called(source.node) == "zip" and len(pair := self.trace.arguments(source)) == 2:
                if isinstance(pair[0].value, (list, tuple)) and part.key in pair[0].value:
                    return self.item(pair[1], pair[0].value.index(part.key), call)
            elif not isinstance(source.value, dict):
                for member in self.members(source, call.time):
                    if isinstance(member.value, tuple) and member.value[:1] == (part.key,):
                        return self.item(member, 1, call)
        return None

    def _holder(self, candidates: list[Event], part: Event) -> Event | None:
        for candidate in reversed(candidates):
            if isinstance(candidate.value, dict) and part.key in candidate.value:
                moment = Event(candidate.time + 1, part.node, part.value)
                return self.part(candidate, part.key, moment)
        return None

    def members(self, container: Event, time: int) -> list[Event]:
        """The items of a list, a generator or a dict's values, as they were at that time."""
        made = self.origin(container)
        moment = Event(time, container.node, UNKNOWN)
        if called(made.node) == "values" and not made.whole:
            owner = self.trace.inputs(made)[0]
            keys = islice(owner.value, MEMBER_LIMIT) if isinstance(owner.value, dict) else ()
            return [self.item(owner, key, moment) for key in keys]
        placed = self._placed(container, time)
        if placed or not isinstance(container.value, (list, tuple)):
            return placed
        count = min(len(container.value), MEMBER_LIMIT)
        return [self.item(container, index, moment) for index in range(count)]

    def _placed(self, container: Event, time: int) -> list[Event]:
        """The items that the grader's own code put into the container."""
        made = self.origin(container)
        found = [] if made.whole else self._first_members(made, time)
        for write in self.writes.to_object(container.value, time)[:MEMBER_LIMIT]:
            name = called(write.writer.node)
            if name in ("append", "add", "insert") and (value := self.written(write)):
                found.append(value)
            elif name == "extend" and (value := self.written(write)):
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
            return [each for side in sides for each in self._placed(side, made.time)]
        if called(node) in COPIES and (given := self.trace.inputs(made)):
            is_values = called(given[0].node) == "values"
            return (self.members if is_values else self._placed)(given[0], made.time)
        if called(node) == "map":
            return self.callback_results(made, time)
        return self._yielded(made, time)

    def span(self, made: Event, time: int) -> tuple[int, int]:
        """When a comprehension ran. A generator runs after it is made, until the given time."""
        assert isinstance(made.node, COMPREHENSIONS)
        start = self.trace.operand(made, made.node.generators[0].iter).time
        if isinstance(made.node, ast.GeneratorExp):
            is_bounded = time < self.trace.end
            return start, time if is_bounded else self.trace.next_time(made.node, made.time)
        return start, made.time

    def _yielded(self, made: Event, time: int) -> list[Event]:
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
        callback = self.origin(self.trace.arguments(made)[0])
        if isinstance(callback.node, ast.Lambda):
            return self.trace.between(callback.node.body, made.time, time)
        name = getattr(callback.node, "id", None)
        return [
            self.trace.return_before(leaving)
            for node in self.program.nodes
            if isinstance(node, ast.FunctionDef) and node.name == name
            for leaving in self.trace.between(node, made.time, time)
        ]
