"""The work that a plan does, whichever indexes it does it with.

Two plans with the same steps take about the same time, so timing one of them is enough.
"""

import functools
from collections.abc import Callable

from recipes.postgres.advisor.analysis.access import JOINS
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.sql.expressions import and_terms, last_name, references
from recipes.postgres.sql.index import Index

Step = tuple[object, ...]
Steps = frozenset[Step]


def steps_of(plan: Plan, index_named: Callable[[str | None], Index | None]) -> Steps:
    return frozenset(
        _step(node, index_named(node.index_name)) for node in plan.nodes if node.node_type != "Hash"
    )


def fetches_of(plan: Plan) -> frozenset[tuple[str, str]]:
    scans = (node for node in plan.nodes if node.node_type == "Index Scan")
    return frozenset((node.alias or "", node.index_name or "") for node in scans)


def distance(one: Steps, other: Steps) -> float:
    """From 0, for the same work, to 1, for no step in common."""
    return 1 - len(one & other) / max(len(one | other), 1)


def _step(node: Node, index: Index | None) -> Step:
    if node.node_type in JOINS:
        return node.node_type, *map(_aliases, node.inputs)
    if not node.index_name:
        return node.node_type, node.word("Strategy"), _aliases(node)
    if not index:
        return node.node_type, node.alias, node.index_name, node.word("Index Cond")
    equal, tested = _tested_columns(node.word("Index Cond") or "")
    pinned = next(
        (at for at, key in enumerate(index.keys) if not equal.issuperset(key.columns)),
        len(index.keys),
    )
    # The order of the keys that are held to one value makes no difference.
    following = [key.sql for key in index.keys[pinned : pinned + 1] if tested & set(key.columns)]
    entry = frozenset(key.sql for key in index.keys[:pinned]), *following
    return node.node_type, node.alias or index.table, index.method, index.where, entry, tested


def _aliases(node: Node) -> frozenset[str]:
    return frozenset(each.alias for each in node.walk() if each.alias)


@functools.lru_cache(maxsize=4096)
def _tested_columns(condition: str) -> tuple[frozenset[str], frozenset[str]]:
    """The columns that an index condition holds to one value, and all that it tests."""
    equal: set[str] = set()
    tested: set[str] = set()
    for term in and_terms(condition):
        side = term.a_expr.lexpr if term.HasField("a_expr") else term
        columns = {name for _, name in references(side)}
        tested |= columns
        if last_name(term.a_expr.name) == "=":
            equal |= columns
    return frozenset(equal), frozenset(tested)
