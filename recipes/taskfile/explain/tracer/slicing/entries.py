"""Where the value under a key, an index or an attribute came from."""

from __future__ import annotations

import ast
from itertools import islice
from typing import Any

from ..recording.snapshots import VIEWS
from ..recording.syntax import called
from .links import Links
from .sequences import COPIES, MEMBER_LIMIT, Sequences
from .trace import Event
from .writes import Write, is_key

ORDERED = (list, tuple, dict, *VIEWS)


class Entries:
    def __init__(self, flow: Links, sequences: Sequences) -> None:
        self.flow, self.sequences = flow, sequences
        self.trace, self.writes = flow.trace, flow.writes
        self._entries: dict[Event, dict[Any, Event]] = {}

    def key_history(self, part: Event) -> tuple[Write | None, list[Write]]:
        """The last plain write to a container's key, and the updates since."""
        container = part.whole.value if part.whole else None
        writes = self.writes.to_key(container, part.key, part.time)
        for at in range(len(writes) - 1, -1, -1):
            if writes[at].writer.operator is None:
                return writes[at], writes[at + 1 :]
        return None, writes

    def stored(self, part: Event, whole: Event) -> Event | None:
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
            return self.flow.written(base)
        if isinstance(part.key, int) and (zipped := self._zipped(part, whole)):
            return zipped
        if isinstance(whole.value, (list, tuple)) and isinstance(part.key, int):
            members = self.sequences.placed(whole, part.time)
            if -len(members) <= part.key < len(members) and members[part.key].value is part.value:
                return members[part.key]
            return next((each for each in members if each.value is part.value), None)
        if getattr(whole.value, "kind", "") in ("generator", "map") and isinstance(part.key, int):
            return next(islice(self.sequences.placed(whole, part.time), part.key, None), None)
        return self._entry(self.flow.origin(whole), part)

    def _zipped(self, part: Event, pair: Event) -> Event | None:
        """The item of one of zip()'s arguments, if the pair is one that zip() made."""
        made = self.flow.origin(pair)
        if not made.whole or not isinstance(made.key, int):
            return None
        pairs = self.flow.origin(made.whole)
        if not pairs.whole and called(pairs.node) == "list" and pairs.node.args:
            pairs = self.flow.origin(self.trace.arguments(pairs)[0])
        if pairs.whole or called(pairs.node) != "zip":
            return None
        given = self.trace.arguments(pairs)
        if not 0 <= part.key < len(given):
            return None
        return self.flow.part(given[part.key], made.key, part)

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
                    return self._entry(self.flow.origin(whole), part) or default[0]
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
            values = [self.flow.written(write) for write in (base, *updates) if write]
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
                        pairs += [(name, self.flow.item(value, name, made)) for name in names]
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
                keys = list(pair[0].value) if isinstance(pair[0].value, ORDERED) else []
                if part.key in keys:
                    return self.flow.part(pair[1], keys.index(part.key), call, part.value)
            elif not isinstance(source.value, dict):
                for member in self.sequences.members(source, call.time):
                    if isinstance(member.value, tuple) and member.value[:1] == (part.key,):
                        return self.flow.item(member, 1, call)
        return None

    def _holder(self, candidates: list[Event], part: Event) -> Event | None:
        for candidate in reversed(candidates):
            if isinstance(candidate.value, dict) and part.key in candidate.value:
                moment = Event(candidate.time + 1, part.node, part.value)
                return self.flow.part(candidate, part.key, moment)
        return None
