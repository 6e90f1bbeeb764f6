"""Where a grader's code sets each key, and what that depends on."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from ..running.rewrite import called_name

OUTSIDE = re.compile(
    r"openai|anthropic|_judge_helper|OPENROUTER|JUDGE_MODEL|urlopen|\brequests\.|httpx|\bsocket\."
    r"|http\.client",
    re.I,
)
CHANCE = re.compile(
    r"\b(?:random|secrets|uuid|threading|futures)\.|from (?:random|secrets|uuid|concurrent\S*) "
    r"|import random as|__import__|\b(?:urandom|getpid|id|mkdtemp|mktemp)\("
)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Write:
    """Code that may give a key its value."""

    def __init__(self, node: Any, value: ast.expr | None, *, is_direct: bool = True) -> None:
        self.node, self.value = node, value
        self.is_direct = is_direct
        """False for `("key", test)` and `check("key", test)`, where other code makes the score."""


class Source:
    def __init__(self, code: str) -> None:
        self.code, self.lines = code, code.split("\n")
        self.tree = ast.parse(code)
        self.parent: dict[ast.AST, Any] = {}
        self.bindings: dict[str, list[Any]] = {}
        """For each name, in any scope, the nodes that bind it."""
        self.loads: dict[str, list[ast.Name]] = {}
        self.strings: dict[str, list[ast.Constant]] = {}
        self.writes: dict[str, list[Write]] = {}
        self.any_key_writes: list[Write] = []
        """Those whose key is computed."""
        self._lines: dict[str, int] = {}
        pending: list[ast.AST] = [self.tree]
        for node in pending:
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, ast.expr_context):
                    self.parent[child] = node
                    pending.append(child)
            self._note(node)
        for writes in self.writes.values():
            writes.sort(key=lambda each: each.node.lineno)
        self.reads_reply = any(
            "transcript" in name for name in (*self.loads, *self.strings) if " " not in name
        )

    def _note(self, node: Any) -> None:
        if isinstance(node, ast.Name):
            uses = self.loads if isinstance(node.ctx, ast.Load) else self.bindings
            uses.setdefault(node.id, []).append(node)
        elif isinstance(node, ast.Constant):
            if isinstance(node.value, str):
                self.strings.setdefault(node.value, []).append(node)
        elif isinstance(node, (ast.arg, ast.alias, ast.ClassDef, *FUNCTIONS)):
            name = getattr(node, "arg", None) or getattr(node, "asname", None) or vars(node)["name"]
            self.bindings.setdefault(name.partition(".")[0], []).append(node)
        elif isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values):
                if key:
                    self._add_write(key, Write(key, value))
        elif isinstance(node, ast.DictComp):
            self._add_write(node.key, Write(node, node.value))
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            self._add_write(node.slice, Write(node, self.assigned(node)))
        elif isinstance(node, ast.Call):
            self._note_call(node)
        elif isinstance(node, ast.Tuple):
            self._note_pair(node, node.elts)

    def _note_call(self, node: ast.Call) -> None:
        name = called_name(node)
        for keyword in node.keywords:
            if keyword.arg:
                self.writes.setdefault(keyword.arg, []).append(Write(keyword, keyword.value))
        if name == "setdefault" and len(node.args) == 2:
            self._add_write(node.args[0], Write(node, node.args[1]))
        elif name == "fromkeys" and len(node.args) == 2:
            self.any_key_writes.append(Write(node, node.args[1]))
        elif name in ("dict", "update") and node.args and called_name(node.args[0]) == "zip":
            self.any_key_writes.append(Write(node, None))
        elif isinstance(node.func, ast.Name):
            self._note_pair(node, node.args)

    def _note_pair(self, node: ast.expr, parts: list[ast.expr]) -> None:
        tests = [each for each in parts[1:] if not isinstance(each, ast.Constant)]
        if len(tests) == 1 and isinstance(getattr(parts[0], "value", None), str):
            self._add_write(parts[0], Write(node, tests[0], is_direct=False))

    def _add_write(self, key: ast.expr, write: Write) -> None:
        if not isinstance(key, ast.Constant):
            self.any_key_writes.append(write)
        elif isinstance(key.value, str):
            self.writes.setdefault(key.value, []).append(write)

    def assigned(self, target: ast.AST) -> ast.expr | None:
        """What a plain assignment gives the target. None for any other binding."""
        above = self.parent[target]
        if isinstance(above, (ast.Assign, ast.AnnAssign, ast.NamedExpr)):
            return above.value
        whole = self.parent.get(above)
        if isinstance(above, ast.Tuple) and isinstance(whole, ast.Assign):
            values = whole.value
            if isinstance(values, ast.Tuple) and len(values.elts) == len(above.elts):
                return values.elts[above.elts.index(target)]  # type: ignore[arg-type]
        return None

    def resolved(self, node: ast.expr) -> ast.expr:
        """For a name that is assigned once, its value."""
        for _ in range(8):
            bound = self.bindings.get(node.id, []) if isinstance(node, ast.Name) else []
            if len(bound) != 1 or not (value := self.assigned(bound[0])):
                break
            node = value
        return node

    def ancestors(self, node: ast.AST) -> Iterator[tuple[Any, Any]]:
        """Each enclosing node, after its child on the way."""
        while node in self.parent:
            yield node, self.parent[node]
            node = self.parent[node]

    def uses_chance(self) -> bool:
        return bool(CHANCE.search(self.code))

    def line_of(self, key: str) -> int:
        """The line that decides the key."""
        if key not in self._lines:
            self._lines[key] = self._deciding_line(key)
        return self._lines[key]

    def _deciding_line(self, key: str) -> int:
        own = self.writes.get(key, [])
        earning = [each for each in own if not _is_zero(each.value)]
        computed = [each for each in earning if not isinstance(each.value, ast.Constant)]
        highest = sorted(earning, key=lambda each: _constant_score(each.value))
        if write := next(iter(computed[-1:] or highest[-1:]), None):
            return self._line_of_write(write)
        general = [each for each in self.any_key_writes if not _is_zero(each.value)]
        if mentions := [node.lineno for node in self.strings.get(key, ())]:
            zeroes = {each.node.lineno for each in own}
            return max(set(mentions) - zeroes or zeroes)
        if general:
            return self._line_of_write(max(general, key=lambda each: each.node.lineno))
        return next((int(node.lineno) for node in self.bindings.get("grade", ())), 1)

    def _line_of_write(self, write: Write) -> int:
        value = write.value
        if isinstance(value, ast.Constant):
            tests = (up.test for _, up in self.ancestors(write.node) if isinstance(up, ast.If))
            return int(next(tests, write.node).lineno)
        if isinstance(value, ast.Call) and called_name(value) in ("float", "int") and value.args:
            value = value.args[0]
        if isinstance(value, ast.Name):
            bound = self.bindings.get(value.id, [])
            if earning := [node for node in bound if not _is_zero(self.assigned(node))]:
                return max(int(getattr(node, "lineno", 0)) for node in earning)
        return int(write.node.lineno)

    def key_near(self, line: int, keys: list[str]) -> str:
        """The first key that is decided at or after the line."""
        keys = keys or [key for key, writes in self.writes.items() if self._is_returned(writes)]
        ranked = sorted(keys, key=lambda key: (self.line_of(key) < line, self.line_of(key)))
        return ranked[0] if ranked else "overall_score"

    def _is_returned(self, writes: list[Write]) -> bool:
        return any(
            isinstance(each.node, ast.Subscript)
            or any(isinstance(up, ast.Return) for _, up in self.ancestors(each.node))
            for each in writes
            if each.is_direct and not isinstance(each.node, ast.keyword)
        )

    def outside_keys(self, keys: list[str], modules: list[str]) -> list[str]:
        """Those that may depend on a judge, a server or one of the missing modules."""
        if not modules and not OUTSIDE.search(self.code):
            return []
        marked = {
            number
            for number, line in enumerate(self.lines, 1)
            if OUTSIDE.search(line) or ("import" in line and any(name in line for name in modules))
        }
        return [key for key in keys if not self._lines_behind(key).isdisjoint(marked)]

    def _lines_behind(self, key: str) -> set[int]:
        own = [each for each in self.writes.get(key, []) if not _is_zero(each.value)]
        pending: list[Any] = [each.node for each in own or self.any_key_writes]
        pending += [each.value for each in own or self.any_key_writes if each.value]
        visited: set[ast.AST] = set()
        for start in pending:
            if start in visited:
                continue
            for child, up in self.ancestors(start):
                if isinstance(up, (ast.If, ast.While)):
                    pending.append(up.test)
                elif isinstance(up, ast.Try) and child not in up.finalbody:
                    pending += up.body
                elif isinstance(up, ast.For):
                    pending.append(up.iter)
            for node in ast.walk(start):
                visited.add(node)
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                    pending += self._definitions(node)
        return {getattr(node, "lineno", 0) for node in visited}

    def _definitions(self, name: ast.Name) -> list[ast.AST]:
        above = self.parent[name]
        if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Store):
            return []
        changes = [use for use in self.loads[name.id] if self.is_changed_at(use)]
        found: list[ast.AST] = []
        for node in (*self.bindings.get(name.id, ()), *changes):
            if isinstance(node, FUNCTIONS):
                found.append(node)
            elif not isinstance(node, ast.arg):
                statement = next(up for _, up in self.ancestors(node) if isinstance(up, ast.stmt))
                found.append(statement.iter if isinstance(statement, ast.For) else statement)
        return found

    def is_changed_at(self, use: ast.Name) -> bool:
        above = self.parent[use]
        if isinstance(above, ast.Subscript):
            return above.value is use and not isinstance(above.ctx, ast.Load)
        methods = ("append", "add", "extend", "update", "insert", "pop", "remove", "setdefault")
        return isinstance(above, ast.Attribute) and above.attr in methods


def _constant_score(value: ast.expr | None) -> float:
    constant = value.value if isinstance(value, ast.Constant) else None
    return constant if isinstance(constant, (int, float)) else 0


def _is_zero(value: ast.expr | None) -> bool:
    return isinstance(value, ast.Constant) and not value.value
