"""One term of a filter or a join, as seen from one table."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import postgast
from postgast import pg_query_pb2 as pb

from recipes.core.system.text import shortened
from recipes.postgres.sql import syntax
from recipes.postgres.sql.expressions import (
    OPAQUE,
    and_terms,
    has_parameter,
    last_name,
    operands,
    references,
    to_sql,
)

PROBE_TABLE = "pg_temp.opsconsole_probe"
SPELLINGS = {"~~": "LIKE", "~~*": "ILIKE", "!~~": "NOT LIKE", "!~~*": "NOT ILIKE"}
MAX_SHOWN_LENGTH = 90


@dataclass(frozen=True, eq=False)
class Term:
    shown: str
    columns: frozenset[str]
    sql: str | None  # None if it needs a parameter or another table's row
    probe_sql: str  # with a stand-in for such a value
    is_join: bool
    side: pb.Node | None  # what it tests, if that is a value of this row alone
    operator: str
    value: pb.Node | None  # what `side` is compared with
    is_equality: bool
    arms: tuple[tuple["Term", ...], ...]  # of an OR


def read_term(node: pb.Node, aliases: Collection[str]) -> Term:
    others = {alias for alias, _ in references(node)} - set(aliases)
    constant = not others and not has_parameter(node)
    side, operator, value = _parts(node, aliases)
    arms: tuple[tuple[Term, ...], ...] = ()
    probe_sql = to_sql(node)
    if node.HasField("bool_expr") and node.bool_expr.boolop == pb.OR_EXPR:
        arms = tuple(
            tuple(read_term(term, aliases) for term in operands(arm, pb.AND_EXPR))
            for arm in operands(node, pb.OR_EXPR)
        )
        probe_sql = " OR ".join(" AND ".join(f"({t.probe_sql})" for t in arm) for arm in arms)
    elif OPAQUE in others:
        probe_sql = "true"
    elif side and value and not constant and node.HasField("a_expr"):
        probe_sql = _with_stand_in(node, side, value)
    return Term(
        shown=shown(node, aliases),
        columns=own_columns(node, aliases),
        sql=to_sql(node) if constant else None,
        probe_sql=probe_sql,
        is_join=bool(others - {OPAQUE}),
        side=side,
        operator=operator,
        value=value,
        is_equality=operator in ("=", "IN", "IS NULL", ""),
        arms=arms,
    )


def own_columns(node: pb.Node, aliases: Collection[str]) -> frozenset[str]:
    return frozenset(name for alias, name in references(node) if alias in aliases)


def is_own(node: pb.Node, aliases: Collection[str]) -> bool:
    """Whether it depends on this table's row, and on no other's."""
    found = {alias for alias, _ in references(node)}
    return bool(found) and found <= set(aliases)


def _parts(node: pb.Node, aliases: Collection[str]) -> tuple[pb.Node | None, str, pb.Node | None]:
    """The tested value, the operator and the other value. A bare boolean has no operator."""
    match node.WhichOneof("node"):
        case "a_expr":
            return _comparison(node.a_expr, aliases)
        case "null_test":
            is_null = node.null_test.nulltesttype == pb.IS_NULL
            return node.null_test.arg, "IS NULL" if is_null else "IS NOT NULL", None
        case "boolean_test":
            test = pb.BoolTestType.Name(node.boolean_test.booltesttype).replace("_", " ")
            return node.boolean_test.arg, "" if test in ("IS TRUE", "IS FALSE") else test, None
        case "bool_expr" if node.bool_expr.boolop == pb.NOT_EXPR:
            side, operator, value = _parts(node.bool_expr.args[0], aliases)
            return side, "NOT" if operator else "", value
        case "bool_expr":
            return None, "OR", None
        case "func_call" if last_name(node.func_call.funcname) == "starts_with":
            return node.func_call.args[0], "^@", node.func_call.args[1]
    return node if is_own(node, aliases) else None, "", None


def _comparison(
    test: pb.A_Expr, aliases: Collection[str]
) -> tuple[pb.Node | None, str, pb.Node | None]:
    operator = last_name(test.name)
    operator = SPELLINGS.get(operator, operator)
    on_left = is_own(test.lexpr, aliases) and not own_columns(test.rexpr, aliases)
    on_right = is_own(test.rexpr, aliases) and not own_columns(test.lexpr, aliases)
    if test.kind == pb.AEXPR_OP_ANY:
        operator = "IN" if operator == "=" and on_left else f"{operator} ANY"
    elif test.kind == pb.AEXPR_OP_ALL:
        operator = "NOT IN" if operator == "<>" and on_left else f"{operator} ALL"
    elif test.kind == pb.AEXPR_DISTINCT:
        operator = "IS DISTINCT FROM"
    if on_left:
        return test.lexpr, operator, test.rexpr
    return (test.rexpr, operator, test.lexpr) if on_right else (None, operator, None)


def _with_stand_in(node: pb.Node, side: pb.Node, value: pb.Node) -> str:
    copy = pb.Node()
    copy.CopyFrom(node)
    test = copy.a_expr
    array = "ARRAY" if test.kind in (pb.AEXPR_OP_ANY, pb.AEXPR_OP_ALL) else ""
    for subquery in and_terms(array + stand_in(side)):
        (test.rexpr if test.rexpr == value else test.lexpr).CopyFrom(subquery)
    return to_sql(copy)


def stand_in(side: pb.Node) -> str:
    """A value of the same type, which is fixed for a scan but unknown to the planner."""
    return f"(SELECT {to_sql(side)} FROM {PROBE_TABLE} WHERE false)"


def shown(node: pb.Node, aliases: Collection[str] | None = None) -> str:
    """Much as the user wrote it: without the casts that Postgres adds, or the given aliases."""
    tree = syntax.parse("SELECT WHERE true")
    where = tree.stmts[0].stmt.select_stmt.where_clause
    where.CopyFrom(node)
    for column in postgast.find_nodes(where, pb.ColumnRef):
        if aliases is None or column.fields[0].string.sval in aliases:
            del column.fields[:-1]
    text = postgast.deparse(tree).removeprefix("SELECT WHERE ")
    text = _NUMBER.sub(r"\1", text)
    text = _ADDED.sub(lambda part: part["literal"] or SPELLINGS.get(part["operator"], ""), text)
    text = text.replace(f'"{OPAQUE}".value', "(subquery)").replace("$0", "(subquery)")
    return shortened(text, MAX_SHOWN_LENGTH)


_NUMBER = re.compile(r"'(-?[\d.]+)'::(?:numeric|bigint|smallint|int|real|double precision)\b")
_ADDED = re.compile(
    r"""(?P<literal>'(?:[^']|'')*')
        (?:::[\w."]+(?:\ (?:precision|with(?:out)?\ time\ zone))?(?:\[\])?)?
      | ::text\b(?:\[\])?
      | (?P<operator>!?~~\*?)(?=\ )""",
    re.VERBOSE,
)
