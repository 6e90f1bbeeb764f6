"""The expressions in a verbose plan, as parse trees and back as SQL."""

import re
from collections.abc import Iterable, Iterator

import postgast
from postgast import pg_query_pb2 as pb

from recipes.postgres.sql import syntax

OPAQUE = "?"  # the alias of a value that a subquery computes for each row

# What EXPLAIN prints that is not SQL. Quoted text is matched first, so that it is left alone.
_NOT_SQL = re.compile(
    r"""(?P<quoted>'[^']*'|"[^"]*")
      | (?P<once>\(InitPlan\ \w+\)(?:\.col\d+)?)
      | (?P<each_row>(?:EXISTS|ARRAY)?\((?:alternatives:[^)]*|(?:hashed\ |rescan\ )?SubPlan\ \w+)\)
                     (?:\.col\d+)?)
      | (?P<window>OVER\ \(\?\))
      | (?<=\()(?:ANY|ALL)\ (?=\() | \bPARTIAL\ """,
    re.VERBOSE,
)
_PLACEHOLDERS = {"once": "$0", "each_row": f'"{OPAQUE}".value', "window": "OVER ()"}


def _select(clause: str, text: str) -> pb.SelectStmt | None:
    text = _NOT_SQL.sub(
        lambda part: part["quoted"] or _PLACEHOLDERS.get(part.lastgroup or "", ""), text
    )
    try:
        return syntax.parse(f"SELECT {clause} {text}").stmts[0].stmt.select_stmt
    except syntax.Unreadable:
        return None


def and_terms(text: str) -> list[pb.Node]:
    """The terms of a condition, or none if it can't be parsed."""
    select = _select("WHERE", text)
    return list(operands(select.where_clause, pb.AND_EXPR)) if select else []


def parse_sort_key(text: str) -> pb.SortBy | None:
    select = _select("ORDER BY", text)
    return select.sort_clause[0].sort_by if select else None


def sort_order(by: pb.SortBy) -> tuple[bool, bool]:
    """Whether it is descending, and whether nulls come first."""
    descending = by.sortby_dir == pb.SORTBY_DESC
    nulls_first = {pb.SORTBY_NULLS_FIRST: True, pb.SORTBY_NULLS_LAST: False}
    return descending, nulls_first.get(by.sortby_nulls, descending)


def operands(node: pb.Node, operator: pb.BoolExprType) -> Iterator[pb.Node]:
    """The terms of an AND or an OR, however nested; anything else is its own only term."""
    if node.HasField("bool_expr") and node.bool_expr.boolop == operator:
        for argument in node.bool_expr.args:
            yield from operands(argument, operator)
    else:
        yield node


def references(node: pb.Node) -> list[tuple[str, str]]:
    """Each column as (alias, name). A missing alias is empty, and a whole row is `*`."""
    found = []
    for column in postgast.find_nodes(node, pb.ColumnRef):
        names = ["", *(part.string.sval or "*" for part in column.fields)]
        found.append((names[-2], names[-1]))
    return found


def has_parameter(node: pb.Node) -> bool:
    return next(postgast.find_nodes(node, pb.ParamRef), None) is not None


def constants(node: pb.Node) -> list[str]:
    return [
        each.sval.sval or each.fval.fval or str(each.ival.ival)
        for each in postgast.find_nodes(node, pb.A_Const)
    ]


def uncast(node: pb.Node) -> pb.Node:
    while node.HasField("type_cast"):
        node = node.type_cast.arg
    return node


def last_name(names: Iterable[pb.Node]) -> str:
    """Of an operator, a function or a type, without its schema."""
    return ["", *(name.string.sval for name in names)][-1]


def to_sql(node: pb.Node) -> str:
    """With its columns unqualified, as an index definition wants them."""
    tree = syntax.parse("SELECT WHERE true")
    where = tree.stmts[0].stmt.select_stmt.where_clause
    where.CopyFrom(node)
    for column in postgast.find_nodes(where, pb.ColumnRef):
        del column.fields[:-1]
    return postgast.deparse(tree).removeprefix("SELECT WHERE ")
