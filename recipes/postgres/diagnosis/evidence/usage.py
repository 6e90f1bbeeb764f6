"""What a query asks of one table, read from its verbose plan with every index switched off.

That plan is the parsed query after Postgres has opened its views, flattened its subqueries,
resolved its names and added its casts.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import postgast
from postgast import pg_query_pb2 as pb

from recipes.postgres.diagnosis.evidence.terms import Term, is_own, own_columns, read_term, shown
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.sql import syntax
from recipes.postgres.sql.expressions import (
    and_terms,
    last_name,
    parse_sort_key,
    references,
    sort_order,
)
from recipes.postgres.sql.index import Key, TableName

JOIN_FIELDS = ("Hash Cond", "Merge Cond", "Join Filter")
CONDITION_FIELDS = ("Filter", "Index Cond", *JOIN_FIELDS)
AFTER_ROWS = ("Aggregate", "Group", "WindowAgg")  # their filters, such as HAVING, test results


@dataclass(frozen=True, eq=False)
class Order:
    """A sort, a grouping, or a min or max."""

    keys: tuple[pb.SortBy, ...]  # the leading ones, as far as they are this table's
    columns: frozenset[str]  # this table's, in any of its keys
    shown: str
    limit: float | None  # how many rows are wanted, if not all
    is_grouping: bool = False  # then any order of the keys will do


@dataclass(frozen=True, eq=False)
class Usage:
    """One place where the query reads the table."""

    aliases: frozenset[str]
    terms: tuple[Term, ...]
    orders: tuple[Order, ...]

    @property
    def filters(self) -> list[Term]:
        return [term for term in self.terms if term.sql]

    @property
    def columns(self) -> frozenset[str]:
        filtered = (term.columns for term in self.terms)
        return frozenset().union(*filtered, *(order.columns for order in self.orders))


def scans_of(plan: Plan, tables: Collection[TableName]) -> list[Node]:
    return [
        node
        for node in plan.nodes
        if "Scan" in node.node_type and TableName(node.schema or "", node.relation or "") in tables
    ]


def usages(plan: Plan, tables: Collection[TableName]) -> list[Usage]:
    """`tables` are a table and its partitions, whose scans count as one."""
    scanned = {node.alias for node in plan.nodes if "Scan" in node.node_type}
    nodes = [node for node in plan.nodes if node.node_type not in AFTER_ROWS]
    conditions = [term for node in nodes for term in conditions_of(node, *CONDITION_FIELDS)]
    found: dict[object, Usage] = {}
    for scan in scans_of(plan, tables):
        # Partitions are scanned as t_1, t_2…, while the nodes above them refer to t.
        alias = scan.alias or ""
        aliases = frozenset({alias} | ({re.sub(r"_\d+$", "", alias)} - scanned))
        terms = tuple(read_term(each, aliases) for each in conditions if own_columns(each, aliases))
        orders = tuple(_orders(ancestors(plan, scan), aliases))
        same = (*(term.probe_sql for term in terms), *(order.shown for order in orders))
        if earlier := found.get(same):
            aliases |= earlier.aliases
        found[same] = Usage(aliases, terms, orders)
    return list(found.values())


def ancestors(plan: Plan, node: Node) -> list[Node]:
    """The nodes above it, nearest first, as far as the top of its own subplan."""
    parents = {child: parent for parent in plan.nodes for child in parent.children}
    found = []
    while node in parents and not node.subplan_name:
        node = parents[node]
        found.append(node)
    return found


def texts_of(node: Node, *fields: str) -> list[str]:
    values = [node.details.get(field, []) for field in fields]
    return [text for value in values for text in ([value] if isinstance(value, str) else value)]


def conditions_of(node: Node, *fields: str) -> list[pb.Node]:
    return [term for text in texts_of(node, *fields) for term in and_terms(text)]


def has_call(node: pb.Node) -> bool:
    return next(postgast.find_nodes(node, pb.FuncCall), None) is not None


def with_direction(sql: str, by: pb.SortBy) -> str:
    descending, nulls_first = sort_order(by)
    return str(Key(sql, (), descending=descending, nulls_first=nulls_first))


def _orders(above: list[Node], aliases: frozenset[str]) -> Iterator[Order]:
    grouped = False  # past a grouping, rows no longer come from the table one by one
    for at, node in enumerate(above):
        limit = None if grouped else _limit(above[at + 1 :])
        for field, words in (("Sort Key", "ORDER BY"), ("Group Key", "GROUP BY")):
            keys = [by for text in texts_of(node, field) if (by := parse_sort_key(text))]
            keys = [by for by in keys if not (grouped and has_call(by.node))]
            if columns := frozenset().union(*(own_columns(by.node, aliases) for by in keys)):
                own = next((n for n, by in enumerate(keys) if not is_own(by.node, aliases)), None)
                listed = ", ".join(with_direction(shown(by.node, aliases), by) for by in keys)
                yield Order(
                    tuple(keys[:own]), columns, f"{words} {listed}", limit, field == "Group Key"
                )
        if node.node_type == "Aggregate" and not grouped:
            grouped = True
            if "Group Key" not in node.details:
                yield from _extremes(node, aliases | {""})


def _extremes(aggregate: Node, aliases: frozenset[str]) -> Iterator[Order]:
    """min and max read one end of an index, unless another aggregate needs every row."""
    outputs = conditions_of(aggregate, "Output")
    calls = [each.func_call for each in outputs if each.HasField("func_call")]
    if all(last_name(call.funcname) in ("min", "max") for call in calls):
        for output in outputs:
            for call in postgast.find_nodes(output, pb.FuncCall):
                if last_name(call.funcname) in ("min", "max") and is_own(call.args[0], aliases):
                    columns = own_columns(call.args[0], aliases)
                    yield Order((pb.SortBy(node=call.args[0]),), columns, shown(output), 1)


def _limit(above: list[Node]) -> float | None:
    for node in above:
        if node.node_type == "Limit":
            return node.figure("Plan Rows")
        if node.node_type in ("Sort", "Hash", "Aggregate", "Unique"):
            break
    return None


def tested_later(plan: Plan) -> set[str]:
    """Names that are filtered on the output of a CTE or a subquery, and not on a table."""
    results = {n.alias for n in plan.nodes if n.node_type in ("CTE Scan", "Subquery Scan")}
    terms = (term for node in plan.nodes for term in conditions_of(node, *CONDITION_FIELDS))
    return {name for term in terms for alias, name in references(term) if alias in results}


def compared_with_subqueries(sql: str) -> set[str]:
    """The x of `x NOT IN (SELECT …)`, which plans leave out before Postgres 17."""
    try:
        links = postgast.find_nodes(syntax.parse(sql), pb.SubLink)
    except syntax.Unreadable:
        return set()
    tests = (link.testexpr for link in links if link.HasField("testexpr"))
    return {column for test in tests for _, column in references(test)}
