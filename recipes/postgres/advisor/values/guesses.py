"""Values for the parameters that no column's data can give, such as a LIMIT or a unit of time."""

from collections.abc import Mapping

import postgast
from postgast import pg_query_pb2 as pb

from recipes.postgres.advisor.values.comparisons import expression_sql, parameters_in
from recipes.postgres.sql.expressions import last_name, uncast
from recipes.postgres.sql.parameters import string_value

PAGE_ROWS = 20
_FIRST_ARGUMENT = {"date_trunc": "day", "extract": "epoch", "date_part": "epoch", "timezone": "UTC"}
_BY_TYPE = {
    "interval": "1 day", "boolean": "true", "regconfig": "english", "json": "{}", "jsonb": "{}",
    "date": "today", "timestamp with time zone": "today", "timestamp without time zone": "today",
    "time without time zone": "12:00", "uuid": "00000000-0000-0000-0000-000000000000",
}  # fmt: skip
_BY_CATEGORY = {"N": "1", "S": "a", "A": "{}"}


def by_type(name: str, category: str) -> str | None:
    return _BY_TYPE.get(name, _BY_CATEGORY.get(category))


def by_position(tree: pb.ParseResult, rows_per_call: float | None) -> dict[int, str]:
    """A LIMIT is what a call returns on average, where that is known to be a full page."""
    found: dict[int, str] = {}
    full = rows_per_call and rows_per_call == int(rows_per_call) and rows_per_call <= 10_000
    outermost = tree.stmts[0].stmt.select_stmt
    for select in postgast.find_nodes(tree, pb.SelectStmt):
        page = int(rows_per_call or 0) if full and select == outermost else PAGE_ROWS
        found |= dict.fromkeys(parameters_in(select.limit_count), str(page))
        found |= dict.fromkeys(parameters_in(select.limit_offset), "0")
    for call in postgast.find_nodes(tree, pb.FuncCall):
        unit = _FIRST_ARGUMENT.get(last_name(call.funcname))
        if unit and call.args and (number := uncast(call.args[0]).param_ref.number):
            found[number] = unit
    return found


def repeated_constants(tree: pb.ParseResult) -> Mapping[int, str]:
    """pg_stat_statements keeps a constant in GROUP BY that it replaces in the select list."""
    found: dict[int, str] = {}
    for select in postgast.find_nodes(tree, pb.SelectStmt):
        keys = [*select.group_clause, *(each.sort_by.node for each in select.sort_clause)]
        for target in (each.res_target.val for each in select.target_list):
            if parameters_in(target) and not target.HasField("param_ref"):
                for key in keys:
                    found |= _differences(_words(target), _words(key))
    return found


def _words(node: pb.Node) -> list[tuple[int, str]]:
    sql = expression_sql(node)
    data = sql.encode()
    return [(t.token, data[t.start : t.end].decode()) for t in postgast.scan(sql).tokens]


def _differences(target: list[tuple[int, str]], key: list[tuple[int, str]]) -> dict[int, str]:
    if len(target) != len(key):
        return {}
    pairs = [(ours, theirs) for ours, theirs in zip(target, key, strict=True) if ours != theirs]
    constant = (pb.SCONST, pb.ICONST, pb.FCONST)
    if any(ours[0] != pb.PARAM or theirs[0] not in constant for ours, theirs in pairs):
        return {}
    return {int(ours[1][1:]): string_value(theirs[1]) for ours, theirs in pairs}
