"""Rewrites a grader so that its comparisons, lookups and searches go through an observer."""

from __future__ import annotations

import ast
from types import CodeType

FILE = "<audited grader>"
OBSERVER = "__observer__"
COLUMNS = 1000
SEARCHES = frozenset({"search", "match", "fullmatch", "findall", "finditer"})
SUBSTRINGS = frozenset({"startswith", "endswith", "count", "find", "rfind", "index"})
SET_TESTS = frozenset({"issubset", "issuperset", "intersection", "difference", "isdisjoint"})
FOLDER_TESTS = frozenset({"is_dir", "isdir", "iterdir", "listdir", "scandir", "walk"})
GLOBS = frozenset({"glob", "rglob", "iglob"})
CLOCKS = frozenset(
    {"now", "utcnow", "today", "time", "time_ns", "monotonic", "perf_counter", "localtime"}
    | {"gmtime", "strftime"}
)
ORDERED = frozenset({"list", "tuple", "iter", "enumerate", "zip", "join", "max", "min", "sorted"})
OTHERS = frozenset({"get", "pop", "isclose", "isinstance", "hash", "dict", "deepcopy"})
PLAIN = (ast.Constant, ast.Name, ast.Load, ast.BinOp, ast.Add, ast.Sub, ast.Mult)
"""Code that may be evaluated early, as the last part of `a < b < c`."""
WATCHED = SEARCHES | SUBSTRINGS | SET_TESTS | FOLDER_TESTS | GLOBS | CLOCKS | ORDERED | OTHERS


def site_of(node: ast.expr) -> int:
    """One number for a place in the code."""
    return node.lineno * COLUMNS + min(node.col_offset, COLUMNS - 1)


def called_name(node: ast.AST) -> str:
    """`f` of `f(x)` and of `a.f(x)`. Empty for anything else."""
    if not isinstance(node, ast.Call):
        return ""
    return str(getattr(node.func, "attr", None) or getattr(node.func, "id", ""))


def observed(code: str) -> CodeType:
    return compile(_Rewriter().visit(ast.parse(code)), FILE, "exec", dont_inherit=True)


def _observe(method: str, at: ast.expr, *arguments: ast.expr | str | bool) -> ast.Call:
    observer = ast.copy_location(ast.Name(OBSERVER, ast.Load()), at)
    function = ast.copy_location(ast.Attribute(observer, method, ast.Load()), at)
    given = [
        each if isinstance(each, ast.expr) else ast.copy_location(ast.Constant(each), at)
        for each in (site_of(at), *arguments)
    ]
    return ast.copy_location(ast.Call(function, given, []), at)


class _Rewriter(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        of_length = any(called_name(each) == "len" for each in (node.left, *node.comparators))
        is_plain = all(isinstance(each, PLAIN) for each in ast.walk(node.comparators[-1]))
        self.generic_visit(node)
        if len(node.ops) == 1:
            name = type(node.ops[0]).__name__
            return _observe("compare", node, name, node.left, node.comparators[0], of_length)
        if len(node.ops) == 2 and is_plain:
            first, second = (type(each).__name__ for each in node.ops)
            return _observe("between", node, first, second, node.left, *node.comparators, of_length)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, (ast.Sub, ast.BitAnd)):
            return _observe("combine", node, type(node.op).__name__, node.left, node.right)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load) and not isinstance(node.slice, (ast.Slice, ast.Tuple)):
            return _observe("item", node, node.value, node.slice)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = called_name(node)
        self.generic_visit(node)
        if name not in WATCHED:
            return node
        call = _observe("call", node, name, node.func, *node.args)
        call.keywords = node.keywords
        return call

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        node.iter = _observe("loop", node.iter, node.iter)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = _observe("loop", node.iter, node.iter)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        at = ast.copy_location(ast.Constant(None), node)
        node.body.insert(0, ast.copy_location(ast.Expr(_observe("caught", at)), node))
        return node
