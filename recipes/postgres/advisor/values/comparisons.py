"""What each parameter of a statement is compared with, and in which of its queries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import postgast
from google.protobuf.message import Message
from postgast import pg_query_pb2 as pb

from recipes.postgres.sql import syntax
from recipes.postgres.sql.expressions import last_name, uncast
from recipes.postgres.sql.index import always_quote

Kind = Literal[
    "equal", "any", "unequal", "lower", "upper", "prefix", "substring", "word", "element",
    "contains", "key", "assigned",
]  # fmt: skip

_BY_OPERATOR: dict[str, Kind] = {
    "=": "equal", "<>": "unequal", ">": "lower", ">=": "lower", "<": "upper", "<=": "upper",
    "~~": "prefix", "~~*": "substring", "~": "word", "~*": "word", "%": "assigned", "@@": "word",
    "@>": "contains", "&&": "contains", "<@": "assigned", "?": "key", "->": "key", "->>": "key",
    "^@": "assigned", "<<=": "assigned",
}  # fmt: skip
_MIRRORED: dict[Kind, Kind] = {"lower": "upper", "upper": "lower"}
_BETWEEN = (pb.AEXPR_BETWEEN, pb.AEXPR_BETWEEN_SYM)
_STATEMENTS = (pb.SelectStmt, pb.UpdateStmt, pb.DeleteStmt, pb.InsertStmt, pb.MergeStmt)


@dataclass(frozen=True)
class Comparison:
    number: int  # of the parameter
    kind: Kind
    sql: str  # the expression whose values the parameter takes
    operator: str = ""
    place: int = 0  # in an IN list
    origin: str = ""  # in `sql > origin - $1`, the parameter is a distance from this
    subtracted: bool = False
    wildcards: tuple[int, ...] = ()  # the parameters around it in `LIKE $1 || $2 || $3`


@dataclass(frozen=True)
class Scope:
    """One SELECT, UPDATE or DELETE: the rows that it reads, and what it compares them with."""

    rows: pb.SelectStmt  # only WITH, FROM and WHERE
    comparisons: tuple[Comparison, ...]


def children(message: Message) -> Iterator[Message]:
    for field, value in message.ListFields():
        if field.message_type:
            yield from [value] if isinstance(value, Message) else value


def parameters_in(message: Message) -> list[int]:
    return [each.number for each in postgast.find_nodes(message, pb.ParamRef)]


def expression_sql(node: pb.Node) -> str:
    tree = syntax.parse("SELECT WHERE true")
    tree.stmts[0].stmt.select_stmt.where_clause.CopyFrom(node)
    return postgast.deparse(tree).removeprefix("SELECT WHERE ")


def scopes(message: Message, ctes: Sequence[pb.Node] = ()) -> Iterator[Scope]:
    """The innermost first, so that an outer query is sampled with their values in place."""
    if not isinstance(message, _STATEMENTS):
        for child in children(message):
            yield from scopes(child, ctes)
        return
    visible = list(ctes)
    for cte in message.with_clause.ctes:
        readable = [cte] if cte.common_table_expr.ctequery.HasField("select_stmt") else []
        yield from scopes(cte, visible + readable if message.with_clause.recursive else visible)
        visible += readable
    parts = [child for child in children(message) if not isinstance(child, pb.WithClause)]
    for part in parts:
        yield from scopes(part, visible)
    found = [
        each
        for part in parts
        for test in _tests(part)
        for each in _comparisons(test)
        if part != getattr(message, "having_clause", None)
    ]
    rows = _rows_of(message)
    if rows.from_clause and (found := found + list(_assignments(message))):
        rows.with_clause.ctes.extend(visible)
        rows.with_clause.recursive = message.with_clause.recursive
        if not visible:
            rows.ClearField("with_clause")
        yield Scope(rows, tuple(found))


def _rows_of(statement: Message) -> pb.SelectStmt:
    rows = pb.SelectStmt(op=pb.SETOP_NONE, limit_option=pb.LIMIT_OPTION_DEFAULT)
    if not isinstance(statement, pb.SelectStmt):
        assert isinstance(statement, pb.UpdateStmt | pb.DeleteStmt | pb.InsertStmt | pb.MergeStmt)
        rows.from_clause.add().range_var.CopyFrom(statement.relation)
    if isinstance(statement, pb.SelectStmt | pb.UpdateStmt):
        rows.from_clause.extend(statement.from_clause)
    if isinstance(statement, pb.DeleteStmt):
        rows.from_clause.extend(statement.using_clause)
    if isinstance(statement, pb.SelectStmt | pb.UpdateStmt | pb.DeleteStmt) and statement.HasField(
        "where_clause"
    ):
        rows.where_clause.CopyFrom(statement.where_clause)
    return rows


def _assignments(statement: Message) -> Iterator[Comparison]:
    """`SET column = $1`, and the first row of `INSERT … (column) VALUES ($1)`."""
    if isinstance(statement, pb.UpdateStmt):
        pairs = [(each.res_target.name, each.res_target.val) for each in statement.target_list]
    elif isinstance(statement, pb.InsertStmt):
        names = [each.res_target.name for each in statement.cols]
        rows = statement.select_stmt.select_stmt.values_lists
        pairs = [pair for row in rows for pair in zip(names, row.list.items, strict=False)]
    else:
        return
    table = statement.relation.alias.aliasname or statement.relation.relname
    for name, value in pairs:
        if number := uncast(value).param_ref.number:
            column = ".".join(map(always_quote, (table, name)))
            yield Comparison(number, "assigned", column)


def _tests(message: Message) -> Iterator[pb.A_Expr]:
    """The operators of one query, without those of its subqueries."""
    if isinstance(message, _STATEMENTS):
        return
    for child in children(message):
        yield from _tests(child)
    if isinstance(message, pb.A_Expr):
        yield message


def _is_of_row(node: pb.Node) -> bool:
    calls = postgast.find_nodes(node, pb.FuncCall)
    return (
        any(postgast.find_nodes(node, pb.ColumnRef))
        and not any(postgast.find_nodes(node, pb.SubLink))
        and not any(call.HasField("over") or call.agg_star for call in calls)
    )


def _comparisons(test: pb.A_Expr) -> Iterator[Comparison]:
    own, other, operator = test.lexpr, test.rexpr, last_name(test.name)
    kind = _BY_OPERATOR.get(operator)
    if not _is_of_row(own):
        own, other, kind = other, own, kind and _MIRRORED.get(kind, kind)
        if test.kind == pb.AEXPR_OP_ANY:
            kind = "element"
    if not _is_of_row(own) or _is_of_row(other) or not parameters_in(other):
        return
    if own.HasField("row_expr") and other.HasField("row_expr") and kind:
        for column, value in zip(own.row_expr.args, other.row_expr.args, strict=False):
            yield from _compared(column, value, kind, operator)
    elif test.kind in _BETWEEN:
        for value, bound in zip(other.list.items, ("lower", "upper"), strict=False):
            yield from _compared(own, value, "lower" if bound == "lower" else "upper", ">=")
    elif kind and (items := other.list.items or uncast(other).a_array_expr.elements):
        for place, value in enumerate(items):
            listed: Kind = "element" if kind == "contains" else kind
            yield from (replace(c, place=place) for c in _compared(own, value, listed, operator))
    elif test.kind in (pb.AEXPR_OP_ANY, pb.AEXPR_OP_ALL) and kind != "element":
        yield from _compared(own, other, "any", operator)
    elif kind:
        yield from _compared(own, other, kind, operator)


def _compared(own: pb.Node, value: pb.Node, kind: Kind, operator: str) -> Iterator[Comparison]:
    """Find the parameter in `value` that stands for a value of `own`."""
    value = uncast(value)
    if value.HasField("param_ref"):
        yield Comparison(value.param_ref.number, kind, expression_sql(own), operator)
    elif value.HasField("func_call") and (arguments := value.func_call.args):
        name = last_name(value.func_call.funcname)
        if name in ("lower", "upper", "btrim", "unaccent", "date") or name.endswith("tsquery"):
            yield from _compared(own, arguments[-1], kind, operator)
    elif value.HasField("coalesce_expr"):
        yield from _compared(own, value.coalesce_expr.args[0], kind, operator)
    elif last_name(value.a_expr.name) == "||" and kind in ("prefix", "substring"):
        numbers = sorted(parameters_in(value))
        word = numbers.pop(1 if len(numbers) == 3 else 0)
        yield Comparison(word, "word", expression_sql(own), operator, wildcards=tuple(numbers))
    elif (sign := last_name(value.a_expr.name)) in ("+", "-") and value.a_expr.HasField("lexpr"):
        origin, distance = value.a_expr.lexpr, uncast(value.a_expr.rexpr)
        if parameters_in(origin):
            yield from _compared(own, origin, kind, operator)
        elif distance.HasField("param_ref"):
            yield Comparison(
                distance.param_ref.number,
                _MIRRORED.get(kind, kind) if sign == "-" else kind,
                expression_sql(own),
                operator,
                origin=expression_sql(origin),
                subtracted=sign == "-",
            )
