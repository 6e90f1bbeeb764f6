"""Tests that can each hold, but not together."""

from __future__ import annotations

import ast
import math
import re
from typing import Any

from .impossible import COMPARE, Assumption, Resolve, constant, shown

IMPURE = re.compile(r"\b(next|pop|read|readline|random|time|now)\(")
OPPOSITES: dict[type, type] = {
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Lt: ast.GtE, ast.GtE: ast.Lt, ast.Gt: ast.LtE,
    ast.LtE: ast.Gt, ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
}  # fmt: skip
MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}


def contradiction(assumed: list[Assumption], resolve: Resolve) -> tuple[str, ast.expr] | None:
    """Tests that can't all go their way, and one of them."""
    ways: dict[str, bool] = {}
    limits: dict[str, list[tuple[type, Any]]] = {}
    for test, way in assumed:
        text = ast.unparse(test)
        if IMPURE.search(text):
            continue
        parts = [test.left, *test.comparators] if isinstance(test, ast.Compare) else []
        if isinstance(test, ast.Compare) and isinstance(test.ops[0], (ast.NotIn, ast.NotEq)):
            positive = ast.Compare(test.left, [OPPOSITES[type(test.ops[0])]()], test.comparators)
            if len(parts) == 2 and ways.setdefault(ast.unparse(positive), not way) == way:
                return f"{shown(positive)} must be both true and false", test
        elif ways.setdefault(text, way) != way:
            return f"{shown(test)} must be both true and false", test
        if not isinstance(test, ast.Compare) or (len(parts) > 2 and not way):
            continue
        for left, operator, right in zip(parts, test.ops, parts[1:]):
            kind = type(operator) if way else OPPOSITES[type(operator)]
            subject, limit = left, constant(right, resolve)
            if limit is None:
                subject, limit, kind = right, constant(left, resolve), MIRRORED.get(kind, kind)
            if kind in COMPARE and isinstance(limit, (int, float, str)):
                known = limits.setdefault(ast.unparse(subject), [])
                known.append((kind, limit))
                if not _can_meet(known):
                    return f"{shown(subject)} must meet conditions that exclude each other", test
    return None


def _can_meet(limits: list[tuple[type, Any]]) -> bool:
    values = [limit for _, limit in limits]
    if any(isinstance(each, str) for each in values):
        return len({limit for kind, limit in limits if kind is ast.Eq}) < 2
    candidates = [-math.inf, math.inf, *((a + b) / 2 for a in values for b in values)]
    return any(all(COMPARE[kind](each, limit) for kind, limit in limits) for each in candidates)
