"""The lines of a grader that decided a key, with or without what gives an answer away."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache

from recipes.core.grading.explanation import Explanation
from recipes.taskfile.reading.sections import Code

MASK = "•••"
MAX_LINES = 8


@dataclass(frozen=True)
class SourceLine:
    number: int
    """In the task file."""
    text: str
    values: tuple[tuple[int, str], ...]
    """The column in `text` and the value of each operand."""


@dataclass(frozen=True)
class _Literal:
    """A stretch of one line that may hold an answer."""

    row: int
    start: int
    end: int
    value: str


def excerpt(
    grader: Code, explanation: Explanation, keys: Collection[str], *, spoilers: bool
) -> list[SourceLine]:
    """Without `spoilers`, comments and literals are masked, unless the sentence gives them too.

    A line often holds more answers than the one that was asked about.
    """
    lines = grader.text.split("\n")
    values = explanation.values if spoilers else explanation.spoiler_free_values
    literals = () if spoilers else _literals(grader.text)
    if literals is None:
        return []
    told = {*keys, *explanation.files, *(name.rpartition("/")[2] for name in explanation.files)}
    deciding = explanation.line
    numbers = sorted({deciding, *(line for line, _, _ in values)}, key=lambda n: abs(n - deciding))
    found = []
    for number in sorted({deciding - 1, deciding + 1, *numbers[: MAX_LINES - 2]}):
        row = number - grader.line
        if not 0 <= row < len(lines) or not lines[row].strip():
            continue
        if not spoilers and number not in numbers and lines[row].lstrip().startswith("#"):
            continue
        text = lines[row]
        shown = [(column, value) for line, column, value in values if line == number]
        for each in reversed([each for each in literals if each.row == row]):
            if each.value in told or (number in numbers and _is_said(each.value, explanation)):
                continue
            text = text[: each.start] + MASK + text[each.end :]
            shift = len(MASK) - (each.end - each.start)
            shown = [(at + shift if at >= each.end else min(at, each.start), v) for at, v in shown]
        found.append(SourceLine(number, text.replace("\t", " ").rstrip(), tuple(shown)))
    return found


def _is_said(value: str, explanation: Explanation) -> bool:
    """Whether the sentence has the value, and does not also withhold it somewhere."""
    pattern = re.compile(rf"(?<![\w.]){re.escape(value)}(?!\w|\.\d)")
    times = len(pattern.findall(explanation.spoiler_free))
    return bool(value) and 0 < times == len(pattern.findall(explanation.text))


@lru_cache(2)
def _literals(code: str) -> tuple[_Literal, ...] | None:
    """In order. None if the code is not Python that this version can read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(_spoiler_literals(ast.parse(code), compared=False))
        tokens = list(tokenize.generate_tokens(io.StringIO(code).readline))
    except (SyntaxError, ValueError, RecursionError, tokenize.TokenError):
        return None
    lines = code.split("\n")
    found = [
        _Literal(token.start[0] - 1, token.start[1] + 1, token.end[1], "")
        for token in tokens
        if token.type == tokenize.COMMENT
    ]
    for node in nodes:
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        value = str(node.value) if isinstance(node, ast.Constant) else ""
        for row in range(first, last + 1):
            data = lines[row].encode()  # the tree's columns count bytes
            start = node.col_offset if row == first else len(data) - len(data.lstrip())
            end = node.end_col_offset if row == last else len(data)
            found.append(_Literal(row, len(data[:start].decode()), len(data[:end].decode()), value))
    found.sort(key=lambda each: (each.row, each.start))
    return tuple(
        each
        for before, each in zip([None, *found], found, strict=False)
        if not (before and before.row == each.row and each.start < before.end)
    )


def _spoiler_literals(node: ast.AST, compared: bool) -> Iterator[ast.expr]:
    """The literals under `node`, other than the names of fields and the scores 0.0 and 1.0."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Constant(None | "") | ast.keyword("encoding" | "errors"):
            return
        case ast.Constant(float(0.0 | 1.0) | bool()) if not compared:
            return
        case ast.Constant() | ast.JoinedStr():
            yield node
            return
        case ast.Subscript(slice=ast.Constant() as name):
            children.remove(name)
        case ast.Call(ast.Attribute(attr="get"), [ast.Constant() as name, *_]):
            children.remove(name)
    for child in children:
        yield from _spoiler_literals(child, compared or isinstance(node, ast.Compare))
