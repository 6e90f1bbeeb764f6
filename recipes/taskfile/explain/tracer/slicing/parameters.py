"""Where the value of a function's parameter came from."""

from __future__ import annotations

import ast
from typing import Any

from ..recording.snapshots import UNKNOWN
from ..recording.syntax import called, last_operand
from .links import Links
from .trace import Event

CALLS_BACK = frozenset({"map", "filter", "submit", "sorted", "min", "max"})


class Parameters:
    def __init__(self, flow: Links) -> None:
        self.flow = flow
        self.trace, self.program = flow.trace, flow.trace.program

    def argument(self, parameter: ast.arg, entry: Event) -> Event | None:
        call = self.trace.caller(entry)
        function, signature = self.program.parent[entry.node], entry.node
        positional = [*signature.posonlyargs, *signature.args]
        if call is None or not self.trace.calls_directly(call, function):
            return self._from_library(parameter, positional, entry)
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
                    return self.flow.item(given[at], index - at, call)
            if index < len(given):
                return given[index]
        if None in keywords and parameter is not signature.kwarg:
            return self.flow.item(keywords[None], parameter.arg, call)
        defaults = dict(zip(reversed(positional), reversed(signature.defaults)))
        default = {**defaults, **dict(zip(signature.kwonlyargs, signature.kw_defaults))}
        node = default.get(parameter)
        return self.trace.latest(node, entry.time) if node else None

    def extra_argument(self, collected: Event, key: Any) -> Event | None:
        """The argument that stands under this key, if `collected` is `*args` or `**kwargs`."""
        if collected.whole or not isinstance(collected.node, ast.Name):
            return None
        base, _ = self.flow.writes.history(collected)
        if base is None or not isinstance(base.writer.target, ast.arg):
            return None
        parameter, signature = base.writer.target, base.event.node
        call = self.trace.caller(base.event)
        if call is None or not self.trace.calls_directly(call, self.program.parent[signature]):
            return None
        if parameter is signature.kwarg and isinstance(key, str):
            return self.trace.keywords(call).get(key)
        if parameter is not signature.vararg or not isinstance(key, int):
            return None
        given = self.trace.arguments(call)
        is_spread = any(isinstance(each, ast.Starred) for each in call.node.args)
        from_end = len(collected.value) - key
        return given[-from_end] if not is_spread and 0 < from_end <= len(given) else None

    def _from_library(
        self, parameter: ast.arg, positional: list[ast.arg], entry: Event
    ) -> Event | None:
        """What map(), filter(), sorted() or a pool of threads passed to a callback."""
        call = self._handed_to(entry)
        if call is None or parameter not in positional:
            return None
        given = self.trace.arguments(call)
        if called(call.node) in ("map", "filter", "submit"):
            given = given[1:]
        place = positional.index(parameter)
        if place >= len(given):
            return None
        value = self._first_use(parameter, entry)
        if called(call.node) == "submit":
            return given[place] if given[place].value is value else None
        index = len(self.trace.between(entry.node, call.time - 1, entry.time))
        items = given[place].value
        if isinstance(items, (list, tuple)) and not (index < len(items) and items[index] is value):
            # The function was entered in other ways too, as a recursive one is.
            index = next((at for at, item in enumerate(items) if item is value), -1)
        return self.flow.part(given[place], index, entry, value) if index >= 0 else None

    def _handed_to(self, entry: Event) -> Event | None:
        """The latest call that was given the entered function, when its arguments were ready."""
        function = self.program.parent[entry.node]
        name = getattr(function, "name", "<lambda>")
        calls = [
            Event(ready.time + 1, call, UNKNOWN)
            for call in self.program.calls
            if called(call) in CALLS_BACK
            for each in (*call.args[:1], *(keyword.value for keyword in call.keywords))
            if each is function or getattr(each, "id", None) == name
            if (ready := self.trace.latest(last_operand(call), entry.time)).known
        ]
        return max(calls, key=lambda call: call.time, default=None)

    def _first_use(self, parameter: ast.arg, entry: Event) -> Any:
        """The parameter's value, which is recorded only where it is read."""
        times = (
            self.trace.next_time(node, entry.time)
            for node in ast.walk(self.program.parent[entry.node])
            if isinstance(node, ast.Name) and node.id == parameter.arg
        )
        time = min(times, default=self.trace.end)
        return self.trace.events[time].value if time < self.trace.end else UNKNOWN
