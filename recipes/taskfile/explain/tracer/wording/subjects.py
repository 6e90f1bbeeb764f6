"""Names a value as its solver knows it: a field of a file, the reply, a program's output."""

from __future__ import annotations

import ast
import os
import re
from dataclasses import dataclass, field
from typing import Any

from ..recording.syntax import called
from ..slicing.slicer import Slicer
from ..slicing.trace import Event
from ..slicing.writes import NO_KEY
from .values import code, listed, shortened, show, source

# Calls whose result is, to a reader, still the thing that went in.
CONVERSIONS = frozenset(
    {"float", "int", "str", "bool", "round", "Decimal", "list", "tuple", "set", "sorted", "dict"}
    | {"strip", "lstrip", "rstrip", "lower", "upper", "casefold", "replace", "decode", "encode"}
    | {"loads", "load", "safe_load", "dumps", "read", "keys", "values", "items", "join", "copy"}
    | {"StringIO", "normalize", "sub", "translate", "removeprefix", "removesuffix", "iter"}
    | {"DictReader", "reader", "splitlines", "readlines", "split", "frozenset", "get"}
    | {"quantize", "Fraction", "Counter", "array", "asarray", "tolist", "item", "astype"}
)
UNITS = {"DictReader": "row", "reader": "line", "splitlines": "line", "readlines": "line"}
SEARCHES = frozenset({"search", "match", "fullmatch", "findall", "finditer"})
REPLY = "the reply"
STREAMS = frozenset({"stdout", "stderr", "returncode"})
SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"}


@dataclass
class Place:
    name: str = ""
    """The file, or a source such as `REPLY`. Empty if the value was computed."""
    keys: list[Any] = field(default_factory=list)
    unit: str = ""
    """What the first index counts."""
    is_match: bool = False


class Subjects:
    def __init__(self, slicer: Slicer) -> None:
        self.slicer = slicer
        self.trace, self.flow, self.provenance = slicer.trace, slicer.flow, slicer.provenance

    def name(self, event: Event) -> str:
        place = self.place(event)
        if place.name:
            return _described(place)
        made = self.unconverted(event)
        name = "" if made.whole else called(made.node)
        if name == "len":
            return self._size(self.trace.arguments(made)[0])
        if name == "count" and len(given := self.trace.inputs(made)) > 1:
            return f"the count of {show(given[1].value)} in {self.name(given[0])}"
        if name == "getsize" or (made.whole and made.key == "st_size"):
            return f"the size in bytes of {self.origins(made)}"
        if values := self._collected(event):
            return values
        if name and (path := self.slicer.files.module_file(self.trace.callee(made).value)):
            given_values = ", ".join(show(each.value, 30) for each in self.trace.arguments(made))
            return f"`{name}({given_values})` in {path}"
        label = self._query(made) or self.label(event)
        origins = self.origins(event)
        return f"{label} (from {origins})" if origins else label

    def _query(self, made: Event) -> str:
        """Words for a value that an SQL query gave."""
        for _ in range(4):
            if made.whole:
                made = self.flow.origin(made.whole)
            elif called(made.node).startswith("fetch") and (cursor := self.trace.receiver(made)):
                made = self.flow.origin(cursor)
        if made.whole or called(made.node) != "execute" or not made.node.args:
            return ""
        query = self.trace.arguments(made)[0].value
        return (
            f"the result of {code(' '.join(query.split()), 120)}" if isinstance(query, str) else ""
        )

    def _collected(self, event: Event) -> str:
        """Words for a list or set that the grader filled from one field or column."""
        if not isinstance(event.value, (list, set)):
            return ""
        places = [self.place(each) for each in self.flow.sequences.members(event, event.time)[:3]]
        fields = {(place.name, place.keys[-1]) for place in places if place.name and place.keys}
        if len(fields) != 1 or not isinstance(places[0].keys and places[0].keys[-1], str):
            return ""
        name, key = fields.pop()
        return f"the list of {show(key)} values in {name}"

    def text_name(self, event: Event) -> str:
        """Like name(), for a text that is searched: one file's cleaned text is that file."""
        place = self.place(event)
        if place.name:
            return _described(place)
        origins = self.origins(event)
        if origins == REPLY:
            return origins
        return f"the text of {origins} ({self.label(event)})" if origins else self.label(event)

    def label(self, event: Event) -> str:
        """The grader's own words for it: a variable's name, or else the expression."""
        for link in self.flow.chain(event):
            if link.whole and isinstance(link.key, str) and isinstance(link.whole.value, dict):
                return show(link.key)
            if isinstance(link.node, ast.Name) and not link.whole:
                targets = self.slicer.program.bindings(link.node)
                if not any(isinstance(target, ast.arg) for target in targets):
                    return source(link.node)
        return source(event.node) if isinstance(event.node, ast.expr) else "a value"

    def origins(self, event: Event) -> str:
        paths = self.provenance.paths(event)
        own = [path for path in paths if not self.slicer.files.is_given(path)]
        names = [REPLY] if self.provenance.facts("reply", event) else []
        if names and not self.provenance.facts("read", event):
            own = []  # a log that was looked for in vain, before the reply was used
        own = ["the workspace" if path == "." else path for path in own]
        runs = self.provenance.facts("program", event)[:1]
        names += [f"the output of {self.command(run)}" for run in runs]
        return listed([*own, *names] or paths, room=60)

    def command(self, run: Event) -> str:
        given = self.trace.inputs(run)
        words = given[0].value if given else "a program"
        if isinstance(words, (list, tuple)) and words:
            parts = [each if isinstance(each, str) else show(each) for each in words]
            words = " ".join([os.path.basename(parts[0]), *parts[1:]])
        text = self.slicer.files.shorten(words if isinstance(words, str) else show(words))
        return code(" ".join(text.split()), 60)

    def unconverted(self, event: Event) -> Event:
        """Where the value arose, looking through float(), round() and the like."""
        made = self.flow.origin(event)
        while not made.whole and called(made.node) in ("float", "int", "round", "str", "bool"):
            if not made.node.args:
                break
            made = self.flow.origin(self.trace.arguments(made)[0])
        return made

    def place(self, event: Event) -> Place:
        place = Place()
        current: Event | None = event
        for _ in range(60):
            if current is None or not current.known:
                break
            current = self._step(self.flow.origin(current), place)
        return place

    def _step(self, made: Event, place: Place) -> Event | None:
        """Notes what this link adds to the place, and gives the next one."""
        if self.provenance.is_transcript(made):
            place.name, place.keys, place.unit = REPLY, [], ""
        elif made.whole:
            if isinstance(made.whole.value, re.Match):
                return made.whole
            if made.key != "st_size":
                place.keys.insert(0, made.key)
                return made.whole
        elif touch := self.slicer.files.touch(made):
            if touch.call not in ("getsize", "stat") and not touch.is_probe:
                place.name = "the workspace" if touch.path == "." else touch.path
                place.unit = "file" if touch.is_listing else place.unit
        elif self.provenance.runs_program(made):
            place.name = f"the output of {self.command(made)}"
            place.keys = [key for key in place.keys if isinstance(key, str) and key not in STREAMS]
        elif isinstance(made.node, ast.BoolOp):
            operands = self.trace.evaluated(made, made.node.values)
            return max(reversed(operands), key=self.provenance.weight)
        elif isinstance(made.node, ast.Call):
            return self._through_call(made, place)
        elif isinstance(made.node, ast.JoinedStr) and len(made.node.values) == 1:
            return self.trace.operand(made, getattr(made.node.values[0], "value", made.node))
        return None

    def _through_call(self, call: Event, place: Place) -> Event | None:
        name, given = called(call.node), self.trace.inputs(call)
        if not given:
            return None
        main = max(given, key=self.provenance.weight)
        if name in ("group", "groups") or name in SEARCHES:
            place.is_match, place.keys = True, []
            return main if name in SEARCHES else given[0]
        if name == "join" and self.origins(main) == REPLY:
            place.name = REPLY
        if name == "split":
            is_lines = any(each.value == "\n" for each in given[1:] if isinstance(each.value, str))
            place.unit = "line" if is_lines else "word" if len(given) == 1 else "part"
        place.unit = UNITS.get(name, place.unit)
        return main if name in CONVERSIONS and not place.name else None

    def _size(self, container: Event) -> str:
        place = self.place(container)
        if isinstance(container.value, (str, bytes)):
            return f"the length of {self.text_name(container)}"
        if not place.name:
            return f"the number of items in {self.name(container)}"
        if place.is_match:
            return f"the number of matches{self._pattern(container)} in {place.name}"
        unit = place.unit if place.unit and not place.keys else "item"
        return f"the number of {unit}s in {_described(place)}"

    def _pattern(self, matches: Event) -> str:
        made = self.flow.origin(matches)
        for _ in range(3):
            given = self.trace.inputs(made) if called(made.node) and not made.whole else []
            if given and called(made.node) in SEARCHES:
                pattern = getattr(given[0].value, "pattern", given[0].value)
                return f" for /{shortened(str(pattern), 60)}/"
            made = self.flow.origin(given[0]) if given else made
        return ""

    def formula(self, event: Event, depth: int = 0) -> str:
        """The arithmetic that gave a number, with values in place of names. Empty if none did."""
        made = self.unconverted(event)
        node = made.node
        if made.whole or depth > 2 or made.number is None:
            return ""
        if isinstance(node, ast.BinOp) and type(node.op) in SYMBOLS:
            sides = []
            for side in (self.trace.operand(made, each) for each in (node.left, node.right)):
                inner = self.formula(side, depth + 1)
                sides.append(f"({inner})" if inner and inner[-1] != ")" else inner)
                sides[-1] = sides[-1] or show(side.value)
            return f" {SYMBOLS[type(node.op)]} ".join(sides)
        if called(node) in ("abs", "min", "max") and len(node.args) <= 3:
            given = self.trace.arguments(made)
            if all(each.number is not None for each in given):
                parts = [self.formula(each, depth + 1) or show(each.value) for each in given]
                return f"{called(node)}({', '.join(parts)})"
        return ""

    def read_value(self, event: Event, depth: int = 0) -> Event | None:
        """The value in the solver's work from which a number was computed."""
        if self.place(event).name:
            return event
        made = self.unconverted(event)
        if made.whole or depth > 4:
            return None
        operands = []
        if isinstance(made.node, ast.BinOp):
            operands = [self.trace.operand(made, n) for n in (made.node.left, made.node.right)]
        elif called(made.node) in ("abs", "min", "max", "log", "log10", "sqrt"):
            operands = self.trace.arguments(made)
        work = (each for each in operands if self.provenance.weight(each) == 2)
        return next(filter(None, (self.read_value(each, depth + 1) for each in work)), None)


def _described(place: Place) -> str:
    words = place.name
    keys = [key for key in place.keys if key is not NO_KEY]
    unit = place.unit
    if unit and keys and isinstance(keys[0], int):
        words = f"{_nth(unit, keys.pop(0))} of {words}"
    path = ""
    for key in keys:
        if isinstance(key, int) and not path:
            words = f"{_nth('column' if unit == 'line' else 'item', key)} of {words}"
        elif isinstance(key, int):
            path += f"[{key}]"
        elif isinstance(key, str):
            path += f".{key}" if path else key
    if path == "fieldnames":
        return f"the header of {words}"
    words = f"{show(path)} in {words}" if path else words
    return f"the value read from {words}" if place.is_match else words


def _nth(unit: str, index: int) -> str:
    if index < 0:
        return f"the last {unit}" if index == -1 else f"{unit} {-index} from the end"
    return f"{unit} {index + 1:,}"
