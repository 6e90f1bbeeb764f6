"""The most that a key can be, for any work. What is not understood counts as unlimited."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from typing import Any

from ..running.observation import Raised
from ..running.rewrite import called_name, site_of
from . import impossible, reach
from .computed_keys import final_scaling, is_over_items, may_write
from .contradictions import contradiction
from .impossible import Assumption, shown
from .keys import Source, Write
from .ranges import ANY, EITHER, FALSE, TRUE, Range, arithmetic, out_of_range, product, truth, union

PREDICATES = ("exists", "is_file", "is_dir", "isfile", "isinstance", "isclose", "issubset")
PARSERS = ("yaml", "toml", "eval", "pickle", "sqlite", "pandas", "openpyxl", "import_module")
MAX_STEPS = 5000


class Bounds:
    def __init__(
        self, source: Source, equalities: dict[int, Any], faults: list[Raised], parsed_json: bool
    ) -> None:
        self._source, self._equalities = source, equalities
        self._faults = {each.line: each for each in faults}
        self._parses = parsed_json or any(word in source.code for word in PARSERS)
        self._members: dict[str, ast.expr] = {}
        """The member of a literal list that a comprehension's variable stands for."""
        self._open: set[Any] = set()
        self._steps = 0
        self.reasons: list[tuple[str, int]] = []

    def most(self, key: str) -> float:
        """`reasons` then says what rules out more, with the lines."""
        self.reasons, self._steps = [], 0
        return self._key(key)[1]

    def fixed_comparisons(self) -> Iterator[tuple[ast.Compare, str]]:
        """Those that always go one way and have no alternative beside them, with the reason."""
        for node in self._source.parent:
            if isinstance(node, ast.Compare) and not node.ops[1:]:
                self.reasons, self._steps = [], 0
                if self._comparison(node) != EITHER and not self._has_alternative(node):
                    yield node, self.reasons[-1][0]

    def _has_alternative(self, node: ast.Compare) -> bool:
        for child, up in self._source.ancestors(node):
            if isinstance(up, ast.BoolOp) and isinstance(up.op, ast.Or):
                return True
            if called_name(up) in ("any", "max", "sum"):
                return True
            if isinstance(up, (ast.List, ast.Tuple)):
                return not self._is_zipped(up)
            if isinstance(up, (ast.If, ast.IfExp)) and child is up.test:
                others = up.orelse if isinstance(up, ast.If) else [up.orelse]
                inside = (each for other in others for each in ast.walk(other))
                if any(isinstance(each, (ast.If, ast.IfExp, ast.Compare)) for each in inside):
                    return True
            if isinstance(up, ast.stmt):
                return isinstance(up, (ast.Assign, ast.AugAssign))
        return False

    def _is_zipped(self, tests: ast.expr) -> bool:
        """Whether each of the tests is paired with a key of its own."""
        source = self._source
        targets = getattr(source.parent[tests], "targets", [None])
        uses = source.loads.get(getattr(targets[0], "id", ""), [tests])
        return all(called_name(source.parent[each]) == "zip" for each in uses)

    def _because(self, reason: str, node: Any) -> bool:
        if reason:
            self.reasons.append((reason, node.lineno))
        return bool(reason)

    def _resolve(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Name):
            if node.id in self._members:
                return self._members[node.id]
            if any(map(self._source.is_changed_at, self._source.loads.get(node.id, ()))):
                return node
        made = self._source.resolved(node)
        return self._text_returned(made) or made

    def _text_returned(self, call: ast.expr) -> ast.expr | None:
        """For a call of a helper that gives either nothing or one piece of text, that text."""
        bound = self._source.bindings.get(getattr(getattr(call, "func", None), "id", ""), [])
        if len(bound) != 1 or not isinstance(bound[0], ast.FunctionDef) or bound[0].decorator_list:
            return None
        results = [e.value for e in ast.walk(bound[0]) if isinstance(e, ast.Return) and e.value]
        ways = [
            way
            for each in results
            for way in ((each.body, each.orelse) if isinstance(each, ast.IfExp) else (each,))
            if not (isinstance(way, ast.Constant) and way.value in (None, ""))
        ]
        return ways[0] if len(ways) == 1 and called_name(ways[0]) in impossible.TEXT_CALLS else None

    def _key(self, key: str) -> Range:
        writes = self._source.writes.get(key, [])
        direct = [each for each in writes if each.is_direct]
        if any(not each.is_direct for each in writes):
            passed = self._written(key, [each for each in writes if not each.is_direct])
            return self._written(key, direct) if passed == FALSE else ANY
        scaling = final_scaling(self._source)
        general = [
            each
            for each in self._source.any_key_writes
            if may_write(self._source, each, key) and not (scaling and each.node is scaling[0])
        ]
        limit = self._written(key, [*direct, *general]) if direct else ANY
        if scaling:
            return arithmetic(scaling[1].op, limit, self._range(scaling[1].right))
        rescaled = any(is_over_items(each.node) for each in self._source.any_key_writes)
        return ANY if rescaled and limit != FALSE else limit

    def _written(self, identity: Any, writes: list[Write]) -> Range:
        if identity in self._open:
            return ANY
        self._open.add(identity)
        ranges, added = [], [0.0, 0.0]
        for write in writes:
            above = self._source.parent[write.node]
            value = self._range(write.value) if write.value else ANY
            if isinstance(above, ast.AugAssign) and isinstance(above.op, ast.Add):
                if not self._is_dead(write.node):
                    low, high = product(self._range(above.value), (0, self._turns(above)))
                    added = [added[0] + low, added[1] + high]
            elif value == FALSE or not self._is_dead(write.node):
                ranges.append(value)
        self._open.discard(identity)
        low, high = union(ranges)
        return low + added[0], high + added[1]

    def _turns(self, node: ast.AST) -> float:
        """How often a statement can run."""
        turns = 1.0
        for _, up in self._source.ancestors(node):
            if isinstance(up, ast.For):
                turns *= len(self._literal(up.iter)) or math.inf
            elif isinstance(up, ast.While) or getattr(up, "name", "grade") not in ("grade", None):
                return math.inf
        return turns

    def _literal(self, node: ast.expr) -> list[ast.expr]:
        made = self._resolve(node)
        members = made.elts if isinstance(made, (ast.List, ast.Tuple, ast.Set)) else []
        return [] if any(isinstance(each, ast.Starred) for each in members) else members

    def _is_dead(self, node: ast.AST) -> bool:
        source = self._source
        own = next((up for _, up in source.ancestors(node) if isinstance(up, ast.stmt)), None)
        for statement in (*reach.earlier_statements(source, node), own):
            if isinstance(statement, reach.JUMPS) and statement is not own:
                return self._because("the code that would award it comes after a return", node)
            if isinstance(statement, (ast.Assign, ast.Expr, ast.Return)) and self._raises(
                statement
            ):
                return True
        assumed = reach.guards(source, node)
        if any(self._raises(test) for test, _ in assumed):
            return True
        return self._cannot(assumed)

    def _raises(self, node: Any) -> bool:
        for line, fault in self._faults.items():
            if node.lineno <= line <= node.end_lineno:
                ways_round = (ast.Or, ast.Lambda)
                if not any(isinstance(each, ways_round) for each in ast.walk(node)):
                    self.reasons.append((f"it always raises {fault.name} ({fault.message})", line))
                    return True
        return False

    def _cannot(self, assumed: list[Assumption]) -> bool:
        """Whether the tests can't all go their way."""
        source = self._source
        for test, way in assumed:
            low, high = self._range(test)
            if (low, high) == FALSE if way else low > 0:
                return self._because(f"{shown(test)} is always {str(not way).lower()}", test)
        parts = [part for each in assumed for part in reach.conjuncts(source, *each)]
        return len(parts) > 1 and self._clash([p for p in parts if reach.is_steady(source, p[0])])

    def _clash(self, parts: list[Assumption]) -> bool:
        found = contradiction(parts, self._resolve)
        return bool(found and self._because(*found))

    def _range(self, node: ast.expr) -> Range:
        """A value that is always false counts as 0."""
        self._steps += 1
        if self._steps > MAX_STEPS:
            return ANY
        if isinstance(node, ast.Constant):
            value = node.value or 0
            return (value, value) if isinstance(value, (int, float)) else ANY
        if isinstance(node, ast.Name):
            return self._name(node)
        if isinstance(node, ast.IfExp):
            ways = ((node.body, True), (node.orelse, False))
            return union(
                [self._range(v) for v, way in ways if not self._cannot([(node.test, way)])]
            )
        if isinstance(node, ast.BoolOp):
            return self._boolean(node)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return truth(self._range(node.operand), negated=True)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return product(self._range(node.operand), (-1, -1))
        if isinstance(node, ast.Compare):
            return self._comparison(node)
        if isinstance(node, ast.BinOp):
            return arithmetic(node.op, self._range(node.left), self._range(node.right))
        if isinstance(node, ast.Lambda):
            return FALSE if self._range(node.body) == FALSE else ANY
        if isinstance(node, ast.Subscript):
            return self._stored(node)
        return self._call(node) if isinstance(node, ast.Call) else ANY

    def _name(self, node: ast.Name) -> Range:
        if node.id in self._members:
            return self._range(self._members[node.id])
        source = self._source
        bound = source.bindings.get(node.id, [])
        writes = [Write(each, source.assigned(each)) for each in bound]
        return self._written(("name", node.id), writes) if writes else ANY

    def _stored(self, node: ast.Subscript) -> Range:
        """`scores["key"]`, where the grader has stored that key in that dict itself."""
        key = impossible.constant(node.slice, self._resolve)
        stores = (each.node for each in self._source.writes.get(key, ()))
        is_own = isinstance(self._source.resolved(node.value), ast.Dict)
        if is_own and any(ast.unparse(each) == ast.unparse(node) for each in stores):
            return self._key(key)
        return ANY

    def _boolean(self, node: ast.BoolOp) -> Range:
        ranges = [self._range(each) for each in node.values]
        if isinstance(node.op, ast.Or):
            return union(ranges)
        if FALSE in ranges or self._clash(reach.conjuncts(self._source, node, True)):
            return FALSE
        return union([FALSE, ranges[-1]])

    def _comparison(self, node: ast.Compare) -> Range:
        if len(node.ops) > 1:
            return FALSE if self._clash([(node, True)]) else EITHER
        left, operator, right = node.left, node.ops[0], node.comparators[0]
        types = self._equalities.get(site_of(node), set())
        reason = impossible.never_matches(
            node, self._literal(right), types, self._parses, self._resolve
        )
        is_negative = isinstance(operator, (ast.NotIn, ast.NotEq, ast.Is))
        if not reason and type(operator) in impossible.COMPARE and not is_negative:
            reason = out_of_range(node, self._range(left), self._range(right))
        if self._because(reason, node):
            return TRUE if is_negative else FALSE
        return EITHER

    def _call(self, node: ast.Call) -> Range:
        name, given = called_name(node), node.args
        if self._because(impossible.never_found(node, self._resolve), node):
            return FALSE
        if name in (*PREDICATES, "startswith", "endswith"):
            return EITHER
        if not isinstance(node.func, ast.Name):
            return ANY
        if bound := self._source.bindings.get(name):
            if len(bound) > 1:
                return ANY
            if any(isinstance(each, ast.Lambda) and self._raises(each.body) for each in given):
                return self._handled(bound[0])
            return self._returned(bound[0])
        if not given:
            return ANY
        if name in ("any", "all", "sum", "len"):
            return self._aggregate(name, given)
        ranges = [self._range(each) for each in given]
        low, high = ranges[0]
        if name in ("min", "max") and len(given) > 1:
            choose = min if name == "min" else max
            return choose(low for low, _ in ranges), choose(high for _, high in ranges)
        if name == "round" and math.isfinite(low + high):
            digits = impossible.constant(given[1], self._resolve) if given[1:] else 0
            return (round(low, digits), round(high, digits)) if isinstance(digits, int) else ANY
        if name == "int" and math.isfinite(low + high):
            return int(low), int(high)
        simple = {"float": (low, high), "bool": truth((low, high)), "abs": (0, max(-low, high))}
        return simple.get(name, ANY)

    def _returned(self, function: Any) -> Range:
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            return ANY
        inner = list(ast.walk(function))
        if any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in inner):
            return ANY
        returns = [Write(e, e.value) for e in inner if isinstance(e, ast.Return) and e.value]
        return union([FALSE, self._written(function, returns)])

    def _handled(self, function: ast.AST) -> Range:
        """What a function that is one `try` gives when the test that it was passed raises."""
        if not isinstance(function, ast.FunctionDef) or len(function.args.args) != 1:
            return ANY
        attempt = function.body[-1]
        if not isinstance(attempt, ast.Try) or len(function.body) > 2 or attempt.finalbody:
            return ANY
        inner = (each for handler in attempt.handlers for each in ast.walk(handler))
        values = [each.value for each in inner if isinstance(each, ast.Return) and each.value]
        return union([FALSE, *map(self._range, values)])

    def _aggregate(self, name: str, given: list[ast.expr]) -> Range:
        made, members = self._resolve(given[0]), self._literal(given[0])
        terms = [self._range(each) for each in members] if name != "len" else []
        if isinstance(made, (ast.GeneratorExp, ast.ListComp)) and len(made.generators) == 1:
            loop = made.generators[0]
            if isinstance(loop.target, ast.Name):
                for member in self._literal(loop.iter):
                    self._members[loop.target.id] = member
                    term = TRUE if name == "len" else self._range(made.elt)
                    if any(self._range(test) == FALSE for test in loop.ifs):
                        term = FALSE
                    terms.append(union([term, FALSE]) if loop.ifs else term)
                    self._members.pop(loop.target.id, None)
            if name == "all" and loop.ifs:
                return EITHER
            if name == "any" and not terms and self._range(made.elt) == FALSE:
                return FALSE
        if name == "any":
            return FALSE if terms and set(terms) == {FALSE} else EITHER
        if name == "all":
            return FALSE if FALSE in terms else EITHER
        if terms and len(given) == 1:
            return sum(low for low, _ in terms), sum(high for _, high in terms)
        if name == "len":
            if isinstance(made, ast.Dict) and made.keys and None not in made.keys:
                return 0, len(made.keys)
            is_exact = members and not isinstance(made, ast.Set)
            return (len(members), len(members)) if is_exact else (0, math.inf)
        return ANY
