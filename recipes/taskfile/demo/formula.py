"""Measuring each key's weight, by running only the grader's own sum on made-up key values."""

import ast
import builtins
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeGuard

from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.demo.grader_code import GraderCode, unwrapped
from recipes.taskfile.grading.scores import OVERALL, numeric
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.sections import Code
from recipes.taskfile.runner.grader import run_grader

TOLERANCE = 0.006
ARITHMETIC = {*vars(builtins), "math", "statistics"} - {"open", "input", "eval", "exec"}
PROBE = """
def grade(workspace_path=None, **rest):
    import math, statistics
    found = {{}}
    for index, values in enumerate({cases!r}):
        names = {{"math": math, "statistics": statistics}}
        names.update({{holder: dict(values) for holder in {holders!r}}})
        names.update({{name: values[key] for name, key in {aliases!r}.items()}})
        names.update(dict.fromkeys({factors!r}, 1.0))
        exec({statements!r}, names)
        found[str(index)] = float(eval({expression!r}, names))
    return found
"""


@dataclass(frozen=True)
class Cap:
    limit: float
    condition: str
    line: int


class Formula:
    """The statements that lead from the keys to overall_score."""

    def __init__(self, code: GraderCode, keys: Sequence[str]) -> None:
        self._code = code
        self._write = code.earning(OVERALL)
        self.keys = [key for key in keys if key != OVERALL]
        # A table of weights has the same keys, but only constants.
        computed = (each for each in code.writes if not isinstance(each.value, ast.Constant))
        self._holders = {each.holder for each in computed if each.key in keys and each.holder}
        self._holders |= code.returned_names()
        if self._write and self._write.holder:
            self._holders.add(self._write.holder)
        self._aliases = {
            value.id: key
            for key in self.keys
            if (write := code.earning(key))
            and isinstance(value := unwrapped(write.value), ast.Name)
        }
        self.caps = sorted(self._caps(), key=lambda cap: cap.limit)
        self._subtotals: dict[str, ast.expr] = {}
        for key in list(self.keys):
            self._note_if_subtotal(key)
        given = {*self._aliases, *self._holders}
        multiplied = _factors(self._write.value) if self._write else ()
        self.factors = [each.id for each in multiplied if self._slice(each, given) is None]
        """Variables other than keys that the total is multiplied by. They are taken as 1."""

    def _note_if_subtotal(self, key: str) -> None:
        """A key that is computed from other keys alone has no weight of its own."""
        write = self._code.earning(key)
        if not write or isinstance(write.value, ast.Constant):
            return
        others = {name: each for name, each in self._aliases.items() if each != key}
        statements = self._slice(write.value, {*others, *self._holders})
        if statements is None:
            return
        read = _free_names(write.value).union(*map(_free_names, statements))
        if read & self._holders or len(read & others.keys()) > 1:
            self._aliases = others
            self._subtotals[key] = write.value
            self.keys.remove(key)

    def _caps(self) -> Iterator[Cap]:
        """Each `if condition: score = min(score, limit)`."""
        if not self._write:
            return
        totals = {OVERALL}
        for write in self._code.writes:
            if write.key == OVERALL:
                totals |= _free_names(write.value) - self._holders - self._aliases.keys()
        for node in self._code.nodes:
            if isinstance(node, ast.If):
                for statement in node.body:
                    if (found := _cap_in(statement)) and found[0] in totals:
                        yield Cap(found[1], ast.unparse(node.test), node.lineno)

    def _slice(self, value: ast.expr, given: set[str]) -> list[ast.stmt] | None:
        """The statements that `value` needs. None if it needs more than keys and constants."""
        needed, found = _free_names(value) - given, []
        for statement in self._before(value):
            stored = _stored_names(statement) - given
            if stored & needed and not self._only_caps(statement):
                returns = any(isinstance(node, ast.Return) for node in ast.walk(statement))
                if returns and not isinstance(statement, ast.FunctionDef):
                    return None
                found.append(statement)
                if _replaces(statement):
                    needed -= stored
                needed |= _free_names(statement) - given
        return None if needed - ARITHMETIC else found[::-1]

    def _only_caps(self, statement: ast.stmt) -> bool:
        return isinstance(statement, ast.If) and any(
            cap.line == statement.lineno for cap in self.caps
        )

    def _before(self, value: ast.expr) -> Iterator[ast.stmt]:
        """The statements that may run before `value`, nearest first."""
        child: ast.AST = value
        for parent in self._code.ancestors(value):
            for field in ("body", "orelse", "finalbody"):
                block = getattr(parent, field, None)
                if isinstance(block, list) and child in block:
                    end = len(block) if isinstance(parent, ast.Module) else block.index(child)
                    earlier = (each for each in reversed(block[:end]) if each is not child)
                    yield from (each for each in earlier if not _is_import(each))
            child = parent

    def weights(self, task: Task, real: Mapping[str, object] | None) -> dict[str, float] | None:
        """What perfect work loses when each key is 0. None if that can't be measured.

        `real` is a result of the whole grader, which the sum must reproduce.
        """
        known = numeric(real or {})
        cases = self._cases()
        is_complete = known.get(OVERALL, 0) > 0 and all(key in known for key in self.keys)
        totals = self._run(task, [*cases, known] if is_complete else cases)
        if not totals or not math.isclose(totals[0], 1, abs_tol=TOLERANCE):
            return None
        if is_complete:
            possible = (totals[-1], *(cap.limit for cap in self.caps))
            if not any(math.isclose(each, known[OVERALL], abs_tol=TOLERANCE) for each in possible):
                return None
        found = {key: totals[0] - total for key, total in zip(self.keys, totals[1:], strict=False)}
        if not any(found.values()) or (self._may_be_points(found) and not is_complete):
            return None
        return found

    def gates(self, task: Task) -> list[str]:
        """The keys for whose 0 the grader returns early, with a total of 0."""
        if not self._write:
            return []
        given = {*self._aliases, *self._holders}
        exits = (each for each in self._before(self._write.value) if self._ends_with_zero(each))
        tests = [each.test for each in exits if self._slice(each.test, given) is not None]
        if not tests:
            return []
        cases = self._cases()
        totals = self._run(task, cases, tests)
        if not totals or not totals[0]:
            return []
        return [key for key, total in zip(self.keys, totals[1:], strict=True) if not total]

    def _ends_with_zero(self, statement: ast.stmt) -> TypeGuard[ast.If]:
        if not (isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Return)):
            return False
        inside = {node for each in statement.body for node in ast.walk(each)}
        totals = [w.value for w in self._code.writes if w.key == OVERALL and w.value in inside]
        return bool(totals) and all(getattr(each, "value", None) == 0 for each in totals)

    def _cases(self) -> list[dict[str, float]]:
        """Perfect work, and then each key at 0."""
        return [{key: float(key != zero) for key in self.keys} for zero in (None, *self.keys)]

    def _may_be_points(self, weights: dict[str, float]) -> bool:
        """In a plain sum of running totals, each may have another full mark than 1."""
        counted = (each.target for each in self._code.nodes if isinstance(each, ast.AugAssign))
        is_plain_sum = len({round(weight, 2) for weight in weights.values() if weight}) == 1
        return is_plain_sum and any(getattr(each, "id", "") in self._aliases for each in counted)

    def _run(
        self, task: Task, cases: list[dict[str, float]], exits: Sequence[ast.expr] = ()
    ) -> list[float] | None:
        """The total for each case. With `exits`, 0 if one of those conditions holds, or else 1."""
        if not self._write or not self.keys:
            return None
        given = {*self._aliases, *self._holders, *self.factors}
        source: list[str] = []
        ends = exits or [self._write.value]
        for key, value in (*self._subtotals.items(), *((OVERALL, each) for each in ends)):
            if (statements := self._slice(value, given)) is None:
                return None
            source += map(ast.unparse, statements)
            if key != OVERALL:
                source += [f"{name}[{key!r}] = {ast.unparse(value)}" for name in self._holders]
        total = ast.unparse(self._write.value)
        probe = PROBE.format(
            cases=[{k: v for k, v in case.items() if k in self.keys} for case in cases],
            holders=sorted(self._holders),
            aliases=self._aliases,
            factors=self.factors,
            statements="\n".join(source),
            expression=f"not any([{', '.join(map(ast.unparse, exits))}])" if exits else total,
        )
        with tempfile.TemporaryDirectory(prefix="opsconsole-demo-") as folder:
            probing = replace(task, grader=Code(probe, 1), grading_files=())
            result = run_grader(probing, Workspace(Path(folder)), None, consented=True)
        totals = list(numeric(result.scores).values())
        return totals if len(totals) == len(cases) and all(map(math.isfinite, totals)) else None


def _factors(total: ast.expr) -> Iterator[ast.Name]:
    match unwrapped(total):
        case ast.BinOp(left, ast.Mult(), right):
            for side in (left, right):
                yield from [side] if isinstance(side, ast.Name) else _factors(side)


def _cap_in(statement: ast.stmt) -> tuple[str, float] | None:
    """The name and the limit of `name = min(name, limit)`."""
    match statement:
        case ast.Assign([ast.Name(name) | ast.Subscript(slice=ast.Constant(str(name)))], value):
            match unwrapped(value):
                case ast.Call(
                    ast.Name("min"),
                    [ast.Constant(float(limit) | int(limit)), _]
                    | [_, ast.Constant(float(limit) | int(limit))],
                ):
                    return name, limit
    return None


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _replaces(statement: ast.stmt) -> bool:
    """Whether the names that it sets keep nothing of their earlier values."""
    if isinstance(statement, ast.Assign):
        return all(isinstance(each, ast.Name | ast.Tuple) for each in statement.targets)
    if isinstance(statement, ast.If):
        sides = (statement.body, statement.orelse)
        first, second = (set().union(*map(_stored_names, filter(_replaces, s))) for s in sides)
        return first & second == _stored_names(statement)
    return isinstance(statement, ast.AnnAssign | ast.FunctionDef)


def _stored_names(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef):
        return {statement.name}
    found = set()
    for node in ast.walk(statement):
        match node:
            case (
                ast.Name(name, ast.Store())
                | ast.Subscript(ast.Name(name), _, ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
            ):
                found.add(name)
    return found - _local_names(statement)


def _free_names(code: ast.AST) -> set[str]:
    read = set()
    for node in ast.walk(code):
        match node:
            case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
                read.add(name)
    return read - _local_names(code)


def _local_names(code: ast.AST) -> set[str]:
    """Those of loops, comprehensions and functions."""
    found = set()
    for node in ast.walk(code):
        if isinstance(node, ast.arg):
            found.add(node.arg)
        elif isinstance(node, ast.comprehension | ast.For | ast.FunctionDef):
            names = (each for each in ast.walk(getattr(node, "target", node)))
            found |= {n.id for n in names if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
    return found
