"""The statements that set a variable or change a container, and when they ran."""

from __future__ import annotations

import ast
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ..recording.syntax import called
from .trace import Event, Trace

ADDERS = frozenset({"append", "add", "extend", "insert", "update", "setdefault", "appendleft"})
REMOVERS = frozenset({"remove", "discard"})
ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.NamedExpr)
NO_KEY = object()


@dataclass(frozen=True)
class Writer:
    """A place in the source that writes."""

    node: Any
    """An event of this node means that the write was done."""
    target: Any
    value: ast.expr | None = None
    operator: ast.operator | None = None
    """Set if it builds on the old value, as `+=` and append() do."""
    path: tuple[int, ...] = ()
    """Where the target stands in an unpacked tuple."""


@dataclass(frozen=True)
class Write:
    writer: Writer
    event: Event
    key: Any = NO_KEY


class Writes:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.program = trace.program
        self._writers: dict[ast.AST, Writer] = {}
        self.container_writers = [
            writer for node in self.program.nodes if (writer := self._container_writer(node))
        ]
        self._by_object: dict[int, list[Write]] = defaultdict(list)
        self._by_key: dict[tuple[int, Any], list[Write]] = defaultdict(list)
        self._names: dict[int, set[str]] = defaultdict(set)
        self._index()

    def of_variable(self, name: ast.Name) -> list[Writer]:
        return [self._writer(target) for target in self.program.bindings(name)]

    def history(self, load: Event) -> tuple[Write | None, list[Write]]:
        """A variable's last plain assignment before the load, and the updates since."""
        writers = self.of_variable(load.node)
        function = self.program.function_of(load.node)
        plain = []
        for writer in writers:
            if writer.operator is None:
                is_local = self.program.function_of(writer.target) is function
                event = self.trace.operand(load, writer.node) if is_local else None
                if event is None or not event.known:
                    event = self.trace.latest(writer.node, load.time)
                if event.known:
                    plain.append(Write(writer, event))
        base = max(plain, key=lambda write: write.event.time, default=None)
        updates = [
            Write(writer, event)
            for writer in writers
            if writer.operator
            for event in self.trace.between(writer.node, base.event.time if base else -1, load.time)
        ]
        return base, sorted(updates, key=lambda write: write.event.time)

    def to_object(self, container: Any, before: int) -> list[Write]:
        return [each for each in self._by_object.get(id(container), ()) if each.event.time < before]

    def to_key(self, container: Any, key: Any, before: int) -> list[Write]:
        found = self._by_key.get((id(container), key), ()) if is_key(key) else ()
        return [each for each in found if each.event.time < before]

    def writers_of(self, container: Any) -> list[Writer]:
        """Those that write to a name by which the container was known, whether they ran or not."""
        names = self._names.get(id(container), ())
        return [each for each in self.container_writers if ast.unparse(each.target.value) in names]

    def _writer(self, target: ast.AST) -> Writer:
        if target not in self._writers:
            self._writers[target] = self._new_writer(target)
        return self._writers[target]

    def _new_writer(self, target: Any) -> Writer:
        if isinstance(target, ast.ExceptHandler):
            return Writer(target, target)
        path: list[int] = []
        node, owner = target, self.program.parent[target]
        while isinstance(owner, (ast.Tuple, ast.List, ast.Starred)):
            if not isinstance(owner, ast.Starred):
                path.insert(0, owner.elts.index(node))
            node, owner = owner, self.program.parent[owner]
        if isinstance(owner, ast.withitem):
            return Writer(owner.context_expr, target, owner.context_expr, path=tuple(path))
        if isinstance(owner, ast.AugAssign):
            return Writer(owner, target, owner.value, owner.op)
        if not isinstance(owner, ASSIGNMENTS):
            return Writer(owner, target, path=tuple(path))
        value = owner.value
        if (
            isinstance(value, ast.BinOp)
            and isinstance(value.op, (ast.Add, ast.Sub))
            and ast.unparse(value.left) == ast.unparse(target)
        ):
            return Writer(owner, target, value.right, value.op)
        return Writer(owner, target, value, path=tuple(path))

    def _container_writer(self, node: ast.AST) -> Writer | None:
        if isinstance(node, (ast.Subscript, ast.Attribute)) and isinstance(node.ctx, ast.Store):
            return self._writer(node)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            value = node.args[-1] if node.args else None
            if called(node) in ADDERS:
                return Writer(node, node.func, value, ast.Add())
            if called(node) in REMOVERS:
                return Writer(node, node.func, value, ast.Sub())
        return None

    def _index(self) -> None:
        for writer in self.container_writers:
            for event in self.trace.between(writer.node):
                container = self.trace.operand(event, writer.target.value).value
                write = Write(writer, event, self._key(writer, event))
                self._by_object[id(container)].append(write)
                if is_key(write.key):
                    self._by_key[id(container), write.key].append(write)
        for writes in (*self._by_object.values(), *self._by_key.values()):
            writes.sort(key=lambda write: write.event.time)
        bases = {ast.unparse(each.target.value) for each in self.container_writers}
        for node in self.program.nodes:
            if isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)):
                name = node.id if isinstance(node, ast.Name) else ast.unparse(node)
                if name in bases:
                    for event in self.trace.between(node):
                        if event.value is not None and not isinstance(event.value, (str, int)):
                            self._names[id(event.value)].add(name)

    def _key(self, writer: Writer, event: Event) -> Any:
        if isinstance(writer.target, ast.Subscript):
            return self.trace.operand(event, writer.target.slice).value
        return NO_KEY if isinstance(writer.node, ast.Call) else writer.target.attr


def is_key(value: Any) -> bool:
    """Whether it can be hashed and compared without running the grader's code."""
    if type(value) is tuple:
        return all(is_key(each) for each in value)
    return value is None or isinstance(value, (str, int, float))
