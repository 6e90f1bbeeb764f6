"""The columns that an index would need to spare the slow node its work, read from the plan."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from postgast import pg_query_pb2 as pb

from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.sql import expressions

SCAN_CONDITIONS = ("Filter", "Recheck Cond", "Index Cond")
JOIN_CONDITIONS = ("Join Filter", "Hash Cond", "Merge Cond")
RANGES = ("<", "<=", ">", ">=")


class Role(Enum):
    EQUAL = "is tested for equality"
    SORT = "gives the order"
    RANGE = "is tested against a range"
    OTHER = "is tested in another way"


@dataclass(frozen=True)
class Key:
    column: str
    role: Role
    needed: bool
    """False if the plan uses the column, but not to leave out most rows."""
    expression: str = ""
    """What is tested, if that is not the bare column."""

    @property
    def use(self) -> str:
        return f"{self.expression or self.column} {self.role.value}"


@dataclass(frozen=True)
class IndexNeed:
    scan: Node
    above: tuple[Node, ...]
    """The nodes that the scan's rows flow through, nearest first."""
    keys: tuple[Key, ...]
    """One for each column, in a good order for an index."""

    @property
    def table(self) -> str:
        return self.scan.relation or ""

    @property
    def needed(self) -> list[Key]:
        return [key for key in self.keys if key.needed]


def conditions(node: Node) -> list[str]:
    """What the node tests or sorts by, each after the name that EXPLAIN gives it."""
    names = (*SCAN_CONDITIONS, *JOIN_CONDITIONS)
    found = [f"{name}: {node.details[name]}" for name in names if name in node.details]
    if keys := _sort_keys(node):
        found.append(f"Sort Key: {', '.join(keys)}")
    return found


def discards_most(node: Node) -> bool:
    return node.rows_discarded > (node.rows_kept or 0)


def index_need(plan: Plan) -> IndexNeed | None:
    """None if the slow node has no table under it."""
    slow = plan.bottleneck or plan.root
    scans = [node for node in slow.walk() if node.relation and node.node_type != "ModifyTable"]
    if not scans:
        return None
    scan = slow if slow in scans else max(scans, key=lambda node: node.inclusive_ms or 0)
    above = _ancestors(plan, scan)
    keys = [
        key
        for name in SCAN_CONDITIONS
        for key in _tested(scan.word(name), ("", scan.alias), discards_most(scan))
    ]
    for join in above:
        narrows = discards_most(join) or 2 * (join.rows_kept or 0) < (scan.rows_kept or 0)
        for name in JOIN_CONDITIONS:
            keys += _tested(join.word(name), (scan.alias,), narrows and not discards_most(scan))
    keys += _sorted_by(scan, above, slow)
    by_column: dict[str, Key] = {}
    for key in sorted(keys, key=lambda key: (not key.needed, list(Role).index(key.role))):
        by_column.setdefault(key.column, key)
    return IndexNeed(scan, tuple(above), tuple(by_column.values()))


def _ancestors(plan: Plan, node: Node) -> list[Node]:
    parents = {child: parent for parent in plan.nodes for child in parent.inputs}
    found = []
    while node in parents:
        node = parents[node]
        found.append(node)
    return found


def _sort_keys(node: Node) -> list[str]:
    keys = node.details.get("Sort Key")
    return [str(key) for key in keys] if isinstance(keys, list) else []


def _sorted_by(scan: Node, above: list[Node], slow: Node) -> list[Key]:
    """The keys of the nearest sort, if they all come from this table."""
    sort = next((node for node in above if node.node_type.endswith(("Sort", "Aggregate"))), None)
    if sort is None:
        return []
    limited = any(node.node_type == "Limit" for node in above[above.index(sort) :][:3])
    keys = []
    for text in _sort_keys(sort):
        by = expressions.parse_sort_key(text)
        columns = _columns(by.node, ("", scan.alias)) if by else []
        if not by or len(columns) != 1:
            return []
        keys.append(Key(columns[0], Role.SORT, limited or sort is slow, _expression(by.node)))
    return keys


def _tested(condition: str | None, aliases: tuple[str | None, ...], needed: bool) -> Iterator[Key]:
    for term in expressions.and_terms(condition) if condition else ():
        columns = _columns(term, aliases)
        role, expression, helps = Role.OTHER, "", needed
        if term.HasField("a_expr"):
            operator = expressions.last_name(term.a_expr.name)
            sides = [s for s in (term.a_expr.lexpr, term.a_expr.rexpr) if _columns(s, aliases)]
            if len(sides) != 1 or operator == "<>":
                helps = False
            else:
                role = Role.EQUAL if operator == "=" else Role.RANGE if operator in RANGES else role
                expression = _expression(sides[0])
        elif term.HasField("null_test") or term.HasField("column_ref"):
            role = Role.EQUAL
        yield from (Key(column, role, helps, expression) for column in columns)


def _columns(node: pb.Node, aliases: tuple[str | None, ...]) -> list[str]:
    names = (name for alias, name in expressions.references(node) if alias in aliases)
    return list(dict.fromkeys(names))


def _expression(node: pb.Node) -> str:
    # EXPLAIN shows a cast to text on every varchar column, which an index on the column serves.
    if expressions.last_name(node.type_cast.type_name.names) == "text":
        node = node.type_cast.arg
    return "" if node.HasField("column_ref") else expressions.to_sql(node)
