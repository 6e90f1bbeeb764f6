"""What must hold for a piece of the grader's code to run."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .impossible import Assumption
from .keys import FUNCTIONS, Source

JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def earlier_statements(source: Source, node: ast.AST) -> Iterator[ast.stmt]:
    """Those that must have run to their end before the node is reached."""
    for child, up in source.ancestors(node):
        for name in ("body", "orelse", "finalbody"):
            block = getattr(up, name, None)
            if isinstance(block, list) and child in block:
                yield from block[: block.index(child)]
        if isinstance(up, ast.Try) and child in up.orelse:
            yield from up.body
        if isinstance(up, FUNCTIONS):
            return


def guards(source: Source, node: ast.AST) -> list[Assumption]:
    found: list[Assumption] = []
    for child, up in source.ancestors(node):
        if isinstance(up, ast.If) and child is not up.test:
            found.append((up.test, child in up.body))
        elif isinstance(up, FUNCTIONS):
            break
    for statement in earlier_statements(source, node):
        if isinstance(statement, ast.If) and isinstance(statement.body[-1], JUMPS):
            found.append((statement.test, False))
    return found


def conjuncts(source: Source, test: ast.expr, way: bool, depth: int = 0) -> list[Assumption]:
    """The simple tests that must each go one way for this one to go `way`."""
    made = source.resolved(test)
    if depth < 8 and isinstance(made, (ast.BoolOp, ast.UnaryOp, ast.Compare)):
        test = made
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return conjuncts(source, test.operand, not way, depth + 1)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == way:
        return [part for each in test.values for part in conjuncts(source, each, way, depth + 1)]
    return [(test, way)]


def is_steady(source: Source, test: ast.expr) -> bool:
    """Whether the test means the same wherever it stands."""
    names = [node.id for node in ast.walk(test) if isinstance(node, ast.Name)]
    return not any(
        len(source.bindings.get(name, ())) > 1 or any(map(source.is_changed_at, source.loads[name]))
        for name in names
        if name in source.loads
    )
