"""Where a grader's code sets each key. Nothing is run."""

import ast
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from recipes.taskfile.reading.sections import Code

MAX_LINES = 6
MAX_READS = 3
CLOSING = {ast.List: "]", ast.Tuple: ")", ast.Set: "}"}


@dataclass(frozen=True)
class Write:
    """One place that gives a key a value."""

    key: str
    value: ast.expr
    holder: str
    """The variable that holds the scores. Empty for a dict that is returned as it is written."""


class GraderCode:
    def __init__(self, code: Code) -> None:
        self._lines = [""] * code.line + code.text.split("\n")
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse("\n" * (code.line - 1) + code.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.tree = ast.Module([], [])
        self.nodes = list(ast.walk(self.tree))
        self.parent = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        names = (node for node in self.nodes if isinstance(node, ast.Name))
        self._reads = Counter(each.id for each in names if isinstance(each.ctx, ast.Load))
        functions = (node for node in self.tree.body if isinstance(node, ast.FunctionDef))
        self.grade = next((each for each in functions if each.name == "grade"), None)
        writes = (write for node in self.nodes for write in self._writes_in(node))
        self.writes = sorted(writes, key=lambda each: each.value.lineno)

    def _writes_in(self, node: ast.AST) -> Iterator[Write]:
        match node:
            case ast.Subscript(ast.Name(holder), ast.Constant(str(key)), ast.Store()):
                if isinstance(statement := self.parent[node], ast.Assign | ast.AugAssign):
                    yield Write(key, statement.value, holder)
            case ast.Dict(keys, values) if (owner := self._holder_of(node)) is not None:
                for name, value in zip(keys, values, strict=True):
                    if isinstance(name, ast.Constant) and isinstance(name.value, str):
                        yield Write(name.value, value, owner)

    def _holder_of(self, node: ast.AST) -> str | None:
        match self.parent[node]:
            case ast.Return():
                return ""
            case (
                ast.Assign([ast.Name(holder)])
                | ast.AnnAssign(ast.Name(holder))
                | ast.AugAssign(ast.Name(holder))
                | ast.Call(ast.Attribute(ast.Name(holder), "update"))
            ):
                return holder
        return None

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def function_of(self, node: ast.AST) -> ast.AST | None:
        return next(
            (each for each in self.ancestors(node) if isinstance(each, ast.FunctionDef)), None
        )

    def returned_names(self) -> set[str]:
        returns = (node for node in self.nodes if isinstance(node, ast.Return))
        own = (node.value for node in returns if self.function_of(node) is self.grade)
        return {each.id for each in own if isinstance(each, ast.Name)}

    def returned_keys(self) -> list[str]:
        """The keys that grade() may return with a number."""
        holders = {"", *self.returned_names()}
        writes = [
            each
            for each in self.writes
            if each.holder in holders and self.function_of(each.value) is self.grade
        ]
        texts = {each.key for each in writes if _is_no_number(each.value)}
        return [key for key in dict.fromkeys(each.key for each in writes) if key not in texts]

    def earning(self, key: str) -> Write | None:
        """The write that gives the key full marks: not one that sets it to 0 or to a part."""
        writes = [each for each in self.writes if each.key == key]
        if computed := [each for each in writes if _highest(each.value) is None]:
            return computed[-1]
        best = max(writes, key=lambda each: _highest(each.value) or 0, default=None)
        return best if best and _highest(best.value) else None

    def excerpt(self, key: str) -> list[tuple[int, str]]:
        """The lines that earn a key: its value, the conditions behind it, and what they seek."""
        if not (write := self.earning(key)):
            return []
        value = write.value
        parts: list[ast.expr | ast.stmt] = [value]
        if isinstance(value, ast.Constant):
            parts += self._conditions(value, 1)
        numbers = _numbers(parts)
        if isinstance(value, ast.Constant):
            numbers |= self._else_lines(value, 1)
        start = next(
            each for each in self.ancestors(value) if isinstance(each, ast.stmt | ast.Dict)
        )
        if isinstance(start, ast.stmt):
            numbers.add(start.lineno)
        lists: dict[int, str] = {}
        for part in parts:  # grows, with the nearest sources first
            for source in filter(None, map(self._assignment, self._rare_names(part))):
                joined = self._on_one_line(source)
                is_flag = isinstance(source.value, ast.Constant)
                found = [source, *(self._conditions(source, 2) if is_flag else ())]
                more = numbers | ({source.lineno} if joined else _numbers(found))
                if is_flag:
                    more |= self._else_lines(source, 2)
                if source not in parts and len(more) <= MAX_LINES:
                    numbers = more
                    parts += found
                    if joined:
                        lists[source.lineno] = joined
        return [
            (number, text.replace(self._lines[number].strip(), lists[number], 1))
            if number in lists
            else (number, text)
            for number, text in self.lines(sorted(numbers))
        ]

    def _conditions(self, node: ast.AST, most: int) -> list[ast.expr]:
        """The tests of the nearest branches around the node."""
        branches = (each for each in self.ancestors(node) if isinstance(each, ast.If))
        return [branch.test for branch in islice(branches, most)]

    def _else_lines(self, node: ast.AST, most: int) -> set[int]:
        """Without its `else`, a branch would read as the opposite of what it does."""
        way = [node, *self.ancestors(node)]
        branches = ((child, up) for child, up in pairwise(way) if isinstance(up, ast.If))
        return {
            number
            for child, branch in islice(branches, most)
            if child in branch.orelse
            for number in range((branch.body[-1].end_lineno or 0) + 1, branch.orelse[0].lineno + 1)
            if self._lines[number].lstrip().startswith("else")
        }

    def _rare_names(self, part: ast.AST) -> list[ast.Name]:
        """A variable that is read everywhere, such as the file's text, says nothing of one key."""
        names = (node for node in ast.walk(part) if isinstance(node, ast.Name))
        read = (each for each in names if isinstance(each.ctx, ast.Load))
        return [each for each in read if self._reads[each.id] <= MAX_READS]

    def _on_one_line(self, source: ast.Assign) -> str:
        """A list that is written an item to a line, such as the patterns sought. Else empty."""
        value = source.value
        if not isinstance(value, ast.List | ast.Tuple | ast.Set) or not value.elts:
            return ""
        items = value.elts
        if items[0].lineno == source.lineno or any(e.lineno != e.end_lineno for e in items):
            return ""
        # Columns are counted in bytes.
        texts = (
            self._lines[each.lineno].encode()[each.col_offset : each.end_col_offset].decode()
            for each in items
        )
        opening = self._lines[source.lineno].partition("#")[0].strip()
        return f"{opening}{', '.join(texts)}{CLOSING[type(value)]}"

    def lines(self, numbers: list[int]) -> list[tuple[int, str]]:
        shown = [number for number in numbers if 0 < number < len(self._lines)][:MAX_LINES]
        texts = textwrap.dedent("\n".join(self._lines[number] for number in shown)).split("\n")
        if len(numbers) > MAX_LINES:
            texts[-1] += " …"
        return list(zip(shown, texts, strict=False))

    def _assignment(self, name: ast.Name) -> ast.Assign | None:
        """The last one before the name is read, if it computes something or sets a flag."""
        found = [
            node
            for node in self.nodes
            if isinstance(node, ast.Assign)
            and node.lineno < name.lineno
            and any(getattr(target, "id", "") == name.id for target in node.targets)
        ]
        last = max(found, key=lambda node: node.lineno, default=None)
        if last and isinstance(last.value, ast.Constant):
            return last if last.value.value and self._conditions(last, 1) else None
        return last


def _highest(value: ast.expr) -> float | None:
    """The most that a constant, or a choice between constants, can give. Else None."""
    match value:
        case ast.Constant(constant):
            return constant if isinstance(constant, int | float) else 0
        case ast.IfExp(_, body, orelse):
            first, second = _highest(body), _highest(orelse)
            return None if first is None or second is None else max(first, second)
    return None


def _numbers(parts: Sequence[ast.expr | ast.stmt]) -> set[int]:
    return {n for part in parts for n in range(part.lineno, (part.end_lineno or 0) + 1)}


def unwrapped(value: ast.expr) -> ast.expr:
    """The value inside `round()` and `float()`."""
    match value:
        case ast.Call(ast.Name("round" | "float"), [inner, *_]):
            return unwrapped(inner)
    return value


def _is_no_number(value: ast.expr) -> bool:
    match value:
        case ast.Constant(str()) | ast.JoinedStr() | ast.Dict() | ast.List() | ast.ListComp():
            return True
        case ast.Call(ast.Attribute(attr="get"), [_, default]) | ast.IfExp(body=default):
            return _is_no_number(default)
        case ast.Subscript(slice=ast.Slice()) | ast.Call(ast.Attribute(attr="join" | "strip")):
            return True
        case ast.Call(ast.Name("str" | "repr" | "list" | "sorted" | "dict")):
            return True
    return False
