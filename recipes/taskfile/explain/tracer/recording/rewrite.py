"""Rewrites a grader so that each expression reports its value to a Recorder.

Every function and loop gets two bodies. The full one records everything. The light one, which
takes over in long loops, only notes the first time that each condition goes each way. In both,
every operand is evaluated once and in the original order, and is tested for truth only where the
original tests it.
"""

from __future__ import annotations

import ast
import copy
from typing import Any

from .syntax import COMPREHENSIONS, DEFINITIONS, Program, own_nodes, suppresses

PREFIX = "_opsconsole_"
UNTOUCHED = frozenset({"annotation", "returns", "pattern", "format_spec", "type_params"})


def rewrite(program: Program) -> ast.Module:
    full = Rewriter(program, light=Rewriter(program, light=None))
    tree: ast.Module = full.children(program.tree)
    return ast.fix_missing_locations(tree)


class Rewriter:
    """Builds new nodes and leaves the program's own tree as it is."""

    def __init__(self, program: Program, light: Rewriter | None) -> None:
        self.program = program
        self.light = light
        """The rewriter of the light bodies, or None if this is it."""

    def children(self, node: Any, *skipped: str) -> Any:
        new = copy.copy(node)
        for name, value in ast.iter_fields(node):
            if name in UNTOUCHED or name in skipped:
                continue
            if name == "test" or (name == "guard" and value):
                setattr(new, name, self.test(value))
            elif isinstance(value, list):
                setattr(new, name, self.each(value))
            elif isinstance(value, ast.AST):
                setattr(new, name, self.one(value))
        return new

    def each(self, nodes: list[Any]) -> list[Any]:
        if nodes and isinstance(nodes[0], ast.stmt):
            return [new for node in nodes for new in self.statement(node)]
        return [self.one(node) if isinstance(node, ast.AST) else node for node in nodes]

    def one(self, node: Any) -> Any:
        if isinstance(node, ast.expr):
            return self.expression(node)
        if not node._fields:
            return node
        new = self.children(node, "type")
        if isinstance(node, ast.ExceptHandler):
            new.body.insert(0, self.report("caught" if self.light else "note_caught", node))
        elif type(node).__name__ == "match_case" and self.light:
            new.body.insert(0, self.report("value", node, ast.Constant(None)))
        return new

    def statement(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, (ast.Global, ast.Nonlocal)):  # moved to the top of the function
            return [ast.copy_location(ast.Pass(), node)]
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return [node]
        if isinstance(node, DEFINITIONS):
            return [self.function(node)]
        if isinstance(node, ast.ClassDef):
            new = copy.copy(node)
            new.body = [self.function(s) if isinstance(s, DEFINITIONS) else s for s in node.body]
            return [new]
        if isinstance(node, (ast.For, ast.AsyncFor, ast.While)):
            return [self.loop(node)]
        if type(node).__name__ == "TypeAlias":
            return [node]
        return self.simple_statement(node) if self.light else [self.children(node)]

    def simple_statement(self, node: ast.stmt) -> list[ast.stmt]:
        new = self.children(node)
        if isinstance(node, ast.Return):
            new.value = self.call("value", node, new.value or ast.Constant(None))
        elif isinstance(node, (ast.Break, ast.Continue)):
            return [self.report("value", node, ast.Constant(None)), new]
        elif isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign)) and node.value:
            return [new, self.report("value", node, ast.Constant(None))]
        elif suppresses(node):
            handler = ast.ExceptHandler(None, None, [self.report("caught", node), ast.Raise()])
            new.body = [ast.copy_location(ast.Try(new.body, [handler], [], []), node)]
        return [new]

    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.stmt:
        new: ast.FunctionDef = self.children(node, "body", "decorator_list")
        inside = list(own_nodes(node))
        declared: list[ast.stmt] = [s for s in inside if isinstance(s, (ast.Global, ast.Nonlocal))]
        docstring = node.body[:1] if ast.get_docstring(node) is not None else []
        body = self.each(node.body)
        if self.light:
            pauses = any(isinstance(n, (ast.Yield, ast.YieldFrom, ast.Await)) for n in inside)
            if not pauses:
                leaving = self.report("value", node, ast.Constant(None))
                body = [ast.copy_location(ast.Try(body, [], [], [leaving]), node)]
            gate = self.call("enter", node.args)
            body = [ast.copy_location(ast.If(gate, body, self.light.each(node.body)), node)]
        else:
            body.insert(0, self.report("tick", node.args))
        new.body = [*docstring, *declared, *body]
        return new

    def loop(self, node: ast.For | ast.AsyncFor | ast.While) -> ast.stmt:
        new: Any = self.children(node, "body")
        body = self.each(node.body)
        if not self.light:
            new.body = [self.report("tick", node), *body]
            return new  # type: ignore[no-any-return]
        if isinstance(node, ast.While):
            new.test = ast.IfExp(self.is_open(node), new.test, self.light.test(node.test))
        else:
            new.iter = self.call("start", node, new.iter)
        gate = self.call("iterate", node)
        new.body = [ast.copy_location(ast.If(gate, body, self.light.each(node.body)), node)]
        return new  # type: ignore[no-any-return]

    def expression(self, node: ast.expr) -> ast.expr:
        new = self.unrecorded(node)
        is_target = not isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if is_target or isinstance(node, (ast.Starred, ast.Slice, ast.FormattedValue)):
            return new
        if self.light:
            return self.call("value", node, new)
        is_element = self.program.field[node] == "elt" and not isinstance(node, ast.Constant)
        if is_element or isinstance(node, ast.Compare):
            return self.call("outcome", node, new)
        return new

    def unrecorded(self, node: ast.expr) -> ast.expr:
        """The expression with its operands rewritten."""
        new: Any
        if isinstance(node, COMPREHENSIONS):
            new = self.comprehension(node)
        elif isinstance(node, ast.Lambda):
            new = self.children(node)
            if self.light:
                gate = self.call("enter", node.args)
                new.body = ast.IfExp(gate, new.body, self.light.expression(node.body))
            else:
                new.body = ast.IfExp(self.call("tick", node.args), new.body, ast.Constant(None))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            new = self.children(node, "func")
            new.func = self.children(node.func)
        elif isinstance(node, ast.JoinedStr):
            new = copy.copy(node)
            new.values = [v if isinstance(v, ast.Constant) else self.one(v) for v in node.values]
        elif isinstance(node, ast.Set) and all(isinstance(e, ast.Constant) for e in node.elts):
            new = node  # Python folds it, and a set built item by item may have another order
        elif type(node).__name__ == "TemplateStr":
            new = node
        else:
            new = self.children(node)
        return new  # type: ignore[no-any-return]

    def comprehension(self, node: Any) -> Any:
        new = copy.copy(node)
        new.generators = []
        outer = None
        for clause in node.generators:
            source = self.within(outer, "expression", clause.iter)
            if self.light:
                source = self.call("start", clause, source)
                gate: ast.expr = ast.BoolOp(
                    ast.Or(), [self.call("iterate", clause), ast.Constant(True)]
                )
            else:
                gate = self.call("tick", clause)
            tests = [gate, *(self.within(clause, "test", test) for test in clause.ifs)]
            new.generators.append(ast.comprehension(clause.target, source, tests, clause.is_async))
            outer = clause
        for name in ("key", "value") if isinstance(node, ast.DictComp) else ("elt",):
            setattr(new, name, self.within(outer, "expression", getattr(node, name)))
        return new

    def within(self, clause: ast.AST | None, method: str, node: ast.expr) -> ast.expr:
        """Part of a comprehension, recorded only while the clause's iterations are."""
        new: ast.expr = getattr(self, method)(node)
        if clause is None or not self.light:
            return new
        return ast.IfExp(self.is_open(clause), new, getattr(self.light, method)(node))

    def test(self, node: ast.expr) -> ast.expr:
        """An expression of which only the truth is used."""
        new: ast.expr
        if isinstance(node, ast.BoolOp):
            new = ast.BoolOp(node.op, [self.test(value) for value in node.values])
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            new = ast.UnaryOp(node.op, self.test(node.operand))
        elif self.light:
            new = self.unrecorded(node)
        else:
            failed = ast.UnaryOp(ast.Not(), self.noted(node, False))
            new = ast.IfExp(self.unrecorded(node), self.noted(node, True), failed)
        return self.call("test", node, new) if self.light else ast.copy_location(new, node)

    def noted(self, node: ast.expr, truth: bool) -> ast.expr:
        """Always true. It makes a call only the first time."""
        number = ast.Constant(2 * self.program.site[node] + truth)
        seen = ast.Subscript(_helper("seen"), number, ast.Load())
        return ast.BoolOp(ast.Or(), [seen, ast.Call(_helper("note"), [number], [])])

    def is_open(self, node: ast.AST) -> ast.expr:
        return ast.Subscript(_helper("is_open"), ast.Constant(self.program.site[node]), ast.Load())

    def call(self, helper: str, node: ast.AST, *arguments: ast.expr) -> ast.expr:
        site = ast.Constant(self.program.site[node])
        return ast.copy_location(ast.Call(_helper(helper), [site, *arguments], []), node)

    def report(self, helper: str, node: ast.AST, *arguments: ast.expr) -> ast.stmt:
        return ast.copy_location(ast.Expr(self.call(helper, node, *arguments)), node)


def _helper(name: str) -> ast.Name:
    return ast.Name(PREFIX + name, ast.Load())
