"""A grader's syntax tree, with each node's parent and each name's scope."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
FUNCTIONS = (*DEFINITIONS, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.AsyncFor, ast.While)


class Program:
    def __init__(self, code: str, filename: str) -> None:
        self.filename = filename
        self.tree = ast.parse(code, filename)
        self.lines = re.split(r"\r\n?|\n", code)
        self.nodes: list[ast.AST] = [self.tree]
        self.parent: dict[ast.AST, ast.AST] = {}
        self.field: dict[ast.AST, str] = {}
        for node in self.nodes:
            for name, value in ast.iter_fields(node):
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST) and not isinstance(child, ast.expr_context):
                        self.nodes.append(child)
                        self.parent[child], self.field[child] = node, name
        self.site = {node: number for number, node in enumerate(self.nodes)}
        self.calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        self._functions: dict[ast.AST, ast.AST] = {}
        self._bindings = self._find_bindings()

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each (child, parent) on the way up to the enclosing function, which comes last."""
        while node in self.parent:
            parent = self.parent[node]
            yield node, parent
            if isinstance(parent, FUNCTIONS) and self.field[node] == "body":
                return
            node = parent

    def function_of(self, node: ast.AST) -> ast.AST:
        """The enclosing function, or the module."""
        if node not in self._functions:
            parents = [parent for _, parent in self.ancestors(node)]
            self._functions[node] = parents[-1] if parents else self.tree
        return self._functions[node]

    def contains(self, outer: ast.AST, node: ast.AST) -> bool:
        return node is outer or any(parent is outer for _, parent in self.ancestors(node))

    def statement_of(self, node: ast.AST) -> ast.AST:
        while not isinstance(node, ast.stmt) and node in self.parent:
            node = self.parent[node]
        return node

    def line(self, node: ast.AST) -> int:
        # Python folds constants, so a line that holds only a constant may never run.
        if isinstance(node, ast.Constant):
            node = self.statement_of(node)
        while not hasattr(node, "lineno") and node in self.parent:
            node = self.parent[node]
        return int(getattr(node, "lineno", 1))

    def column(self, node: ast.expr) -> int:
        """In characters; the tree counts bytes."""
        return len(self.lines[node.lineno - 1].encode()[: node.col_offset].decode(errors="ignore"))

    def bindings(self, name: ast.Name) -> list[ast.AST]:
        """Every target, parameter and handler that sets this variable."""
        for scope in self._scopes(name):
            if (scope, name.id) in self._bindings:
                return self._bindings[scope, name.id]
        return []

    def _scopes(self, node: ast.AST) -> Iterator[ast.AST]:
        outside = None
        while node in self.parent:
            parent = self.parent[node]
            if isinstance(parent, ast.comprehension) and self.field[node] == "iter":
                owner = self.parent[parent]
                if isinstance(owner, COMPREHENSIONS) and owner.generators[0] is parent:
                    outside = owner
            in_function = isinstance(parent, FUNCTIONS) and self.field[node] == "body"
            if in_function or (isinstance(parent, COMPREHENSIONS) and parent is not outside):
                yield parent
            node = parent
        yield self.tree

    def _find_bindings(self) -> dict[tuple[ast.AST, str], list[ast.AST]]:
        shared = {
            (self.function_of(node), name)
            for node in self.nodes
            if isinstance(node, (ast.Global, ast.Nonlocal))
            for name in node.names
        }
        found: dict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        outer = []
        for node in self.nodes:
            if isinstance(node, ast.arg):
                found[self.parent[self.parent[node]], node.arg].append(node)
            elif isinstance(node, ast.ExceptHandler) and node.name:
                found[self.function_of(node), node.name].append(node)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                is_walrus = isinstance(self.parent[node], ast.NamedExpr)
                scope = self.function_of(node) if is_walrus else next(self._scopes(node))
                if (scope, node.id) in shared:
                    outer.append(node)
                else:
                    found[scope, node.id].append(node)
        for target in outer:
            owners = (scope for scope in self._scopes(target) if (scope, target.id) in found)
            found[next(owners, self.tree), target.id].append(target)
        return dict(found)


def called(node: ast.AST) -> str:
    """The last name of what a call calls: `search` for `re.search(...)`."""
    if isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute):
            return node.func.attr
        if isinstance(node.func, ast.Name):
            return node.func.id
    return ""


def last_operand(call: ast.Call) -> ast.expr:
    """What is evaluated just before the call is made."""
    if call.keywords:
        return call.keywords[-1].value
    if call.args:
        return call.args[-1].value if isinstance(call.args[-1], ast.Starred) else call.args[-1]
    return call.func.value if isinstance(call.func, ast.Attribute) else call.func


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes below this one, without those of nested functions and classes."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (*FUNCTIONS, ast.ClassDef)):
            yield from own_nodes(child)


def strings_in(node: ast.AST) -> set[str]:
    return {
        each.value
        for each in ast.walk(node)
        if isinstance(each, ast.Constant) and isinstance(each.value, str)
    }


def suppresses(node: ast.AST) -> bool:
    """Whether this is a `with suppress(...)` statement."""
    return isinstance(node, ast.With) and any(
        called(item.context_expr) == "suppress" for item in node.items
    )
