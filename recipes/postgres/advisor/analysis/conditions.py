"""What an index could do with one term of a filter or a join."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Literal

import postgast
from postgast import pg_query_pb2 as pb

from recipes.postgres.advisor.analysis.catalog import Column, Table
from recipes.postgres.sql import expressions
from recipes.postgres.sql.expressions import OPAQUE, last_name, references, to_sql, uncast
from recipes.postgres.sql.index import Key, quote

Kind = Literal["equal", "list", "range", "gin", "gist", "other"]

RANGES = {"<", "<=", ">", ">="}
CONTAINS = {"@>", "<@", "&&", "?", "?|", "?&", "@?", "@@"}
SPATIAL = {"R", "G"}  # the type categories of ranges and of geometry
SIMILAR = {"~~", "~~*", "~", "~*", "%"}
AGGREGATES = {"count", "sum", "avg", "min", "max", "array_agg", "string_agg", "bool_or", "bool_and"}
MAX_STATES = 12
FEW_VALUES = 50
MIN_LABEL_SKEW = 1.5  # the most common value's share of the rows, over an even share
MIN_NUMBER_DOMINANCE = 0.8  # the most common value's share of the rows
LABELS = {"S", "E"}  # the type categories of strings and of enums


@dataclass(eq=False)
class Condition:
    kind: Kind
    key: Key | None  # the side that an index would hold
    columns: frozenset[str]
    sql: str | None = None  # if it needs no parameter and no other table
    partners: frozenset[str] = frozenset()  # the aliases on its other side
    fixed: bool = False  # part of the query's meaning, and so fit for a partial index
    names_a_value: bool = False
    is_cutoff: bool = False  # a constant bound on a number with few values, such as a rating
    arms: list[list["Condition"]] = field(default_factory=list)  # of an OR
    selectivity: float = 0.3


@dataclass(frozen=True)
class ConditionReader:
    """Reads the terms of a query as conditions on one of its tables."""

    table: Table
    alias: str
    resolve: Callable[[str], str]  # a partition's alias to that of its parent
    trigrams: str | None  # pg_trgm's schema
    given: Collection[str] = ()  # values that are known to be parameters

    def aliases(self, node: pb.Node) -> set[str]:
        return {self.resolve(alias) for alias, _ in references(node)}

    def key(self, node: pb.Node) -> Key | None:
        """The node as an index key, if it depends on this table's row and nothing else."""
        columns = tuple(dict.fromkeys(name for _, name in references(node)))
        if self.aliases(node) != {self.alias} or not set(columns) <= set(self.table.columns):
            return None
        calls = postgast.find_nodes(node, pb.FuncCall)
        if expressions.has_parameter(node) or any(
            call.HasField("over") or last_name(call.funcname) in AGGREGATES for call in calls
        ):
            return None
        if node.HasField("type_cast") and node.type_cast.arg.HasField("column_ref"):
            source = self.table.columns[columns[0]].type
            target = last_name(node.type_cast.type_name.names)
            if source == target or (source, target) == ("varchar", "text"):
                node = node.type_cast.arg
        return Key(
            quote(columns[0]) if node.HasField("column_ref") else f"({to_sql(node)})", columns
        )

    def condition(self, node: pb.Node) -> Condition:
        columns = frozenset(
            name for alias, name in references(node) if self.resolve(alias) == self.alias
        )
        partners = frozenset(self.aliases(node) - {self.alias})
        sql = None if partners or expressions.has_parameter(node) else to_sql(node)
        found = Condition("other", None, columns, sql, partners)
        form = node.WhichOneof("node")
        if form == "a_expr":
            self._comparison(node.a_expr, found)
        elif form == "null_test":
            found.key, found.fixed = self.key(node.null_test.arg), True
            if found.key and node.null_test.nulltesttype == pb.IS_NULL:
                found.kind = "list"  # it finds rows as = does, but gives later keys no order
        elif form == "bool_expr" and node.bool_expr.boolop == pb.OR_EXPR:
            found.arms = [
                [self.condition(term) for term in expressions.operands(arm, pb.AND_EXPR)]
                for arm in expressions.operands(node, pb.OR_EXPR)
            ]
            terms = [term for arm in found.arms for term in arm]
            found.fixed = all(term.fixed for term in terms)
            found.names_a_value = any(term.names_a_value for term in terms)
            found.sql = sql and f"({sql})"
        else:
            flag = node.bool_expr.args[0] if form == "bool_expr" else node
            flag = flag.boolean_test.arg if flag.HasField("boolean_test") else flag
            if flag.HasField("column_ref") and (key := self.key(flag)):
                found.kind, found.key, found.fixed = "equal", key, True
        found.fixed &= sql is not None
        return found

    def _comparison(self, test: pb.A_Expr, found: Condition) -> None:
        operator = last_name(test.name)
        own, other = test.lexpr, test.rexpr
        if own.HasField("row_expr") and other.HasField("row_expr") and operator in RANGES:
            own, other = own.row_expr.args[0], other.row_expr.args[0]  # a page after a cursor
        if self.alias not in self.aliases(own):
            own, other = other, own
        if not (key := self.key(own)) or OPAQUE in found.partners:
            return
        if self.alias in self.aliases(other):
            found.fixed = all(uncast(side).HasField("column_ref") for side in (own, other))
            return
        column = self.table.columns[key.columns[0]]
        in_list = test.kind == pb.AEXPR_OP_ANY
        if operator in ("=", "<>") and key.is_column and self._names_a_state(column, other):
            found.fixed = found.names_a_value = True
        elif operator in ("<>", ">", "<") and uncast(other).HasField("a_const"):
            found.fixed = expressions.constants(other) in (["0"], [""]) and not self.given
        if test.kind not in (pb.AEXPR_OP, pb.AEXPR_OP_ANY) or (in_list and own is not test.lexpr):
            return
        found.key = key
        if operator == "=":
            found.kind = "list" if in_list else "equal"
        elif operator in RANGES:
            found.kind = "range"
            found.is_cutoff = key.is_column and bool(found.sql) and self._is_cutoff(column, other)
        elif operator in CONTAINS:
            spatial = (key.is_column and column.category in SPATIAL) or "range(" in key.sql
            found.kind = "gist" if spatial else "gin"
            if operator in ("@>", "@?") and column.type == "jsonb":
                found.key = replace(key, opclass="jsonb_path_ops")
        elif operator in ("~~", "~", "^@") and _is_anchored(operator, other):
            padded = key.is_column and column.type == "bpchar"
            found.kind = "range"
            found.key = replace(key, opclass="bpchar_pattern_ops" if padded else "text_pattern_ops")
        elif operator in SIMILAR and self.trigrams:
            found.kind, found.key = "gin", replace(key, opclass=f"{self.trigrams}.gin_trgm_ops")

    def _is_given(self, value: pb.Node) -> bool:
        return any(given in text for given in self.given for text in expressions.constants(value))

    def _is_cutoff(self, column: Column, value: pb.Node) -> bool:
        few = column.category == "N" and 0 < (column.distinct or 0) <= FEW_VALUES
        constant = uncast(value).HasField("a_const") and not self._is_given(value)
        return few and constant and not column.is_key

    def _names_a_state(self, column: Column, value: pb.Node) -> bool:
        """Whether the value is one of a few states, whose rows are unevenly distributed."""
        if column.is_key or not uncast(value).HasField("a_const"):
            return False
        if self._is_given(value) or not column.distinct or column.distinct > MAX_STATES:
            return False
        least = (
            MIN_LABEL_SKEW / column.distinct if column.category in LABELS else MIN_NUMBER_DOMINANCE
        )
        return column.top_frequency >= least


def _is_anchored(operator: str, pattern: pb.Node) -> bool:
    text = uncast(pattern).a_const.sval.sval
    start = {"~~": r"[^%_]", "~": r"\^\w", "^@": "."}[operator]
    return bool(re.match(start, text))
