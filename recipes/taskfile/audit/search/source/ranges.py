"""The least and the most that a value can be, and arithmetic on such ranges."""

from __future__ import annotations

import ast
import math

from . import impossible
from .impossible import shown

Range = tuple[float, float]
ANY: Range = (-math.inf, math.inf)
EITHER: Range = (0, 1)
FALSE: Range = (0, 0)
TRUE: Range = (1, 1)


def out_of_range(test: ast.Compare, left: Range, right: Range) -> str:
    operator = type(test.ops[0])
    if operator is ast.Eq:
        # 0 also stands for None and empty text, so only ranges that lie apart prove anything.
        can_hold = left[0] <= right[1] and right[0] <= left[1]
    elif operator in (ast.Lt, ast.LtE):
        can_hold = impossible.COMPARE[operator](left[0], right[1])
    else:
        can_hold = impossible.COMPARE[operator](left[1], right[0])
    return "" if can_hold else f"{shown(test)} is never true"


def truth(value: Range, negated: bool = False) -> Range:
    if value == FALSE:
        return TRUE if negated else FALSE
    if value[0] > 0:
        return FALSE if negated else TRUE
    return EITHER


def union(ranges: list[Range]) -> Range:
    return (min(r[0] for r in ranges), max(r[1] for r in ranges)) if ranges else FALSE


def product(left: Range, right: Range) -> Range:
    ends = [a * b if a and b else 0 for a in left for b in right]
    return min(ends), max(ends)


def arithmetic(operator: ast.operator, left: Range, right: Range) -> Range:
    if isinstance(operator, ast.Add):
        return left[0] + right[0], left[1] + right[1]
    if isinstance(operator, ast.Sub):
        return left[0] - right[1], left[1] - right[0]
    if isinstance(operator, ast.Mult):
        return product(left, right)
    if isinstance(operator, (ast.Div, ast.FloorDiv)) and left == FALSE:
        return FALSE
    if isinstance(operator, (ast.Div, ast.FloorDiv)) and right[0] > 0:
        low, high = product(left, (1 / right[1], 1 / right[0]))
        if isinstance(operator, ast.Div):
            return low, high
        return (low - 1, math.floor(high + 1e-9)) if math.isfinite(high) else ANY
    if isinstance(operator, ast.Mod) and right[0] > 0 and left != ANY:
        return 0, right[1]
    return ANY
