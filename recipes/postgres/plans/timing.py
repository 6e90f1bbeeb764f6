"""Where the time went: each node's inclusive and exclusive time.

A CTE or an InitPlan is printed under one node but runs inside whichever node first needs its
result. Its time is taken off that node, so that it counts once.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from recipes.postgres.plans.model import Node
from recipes.postgres.plans.parallel import time_processes

RESULT = re.compile(r"\$\d+|InitPlan \w+")
ROUNDING_MS = 0.001  # of each loop's printed time
NEARBY = 100  # how far to look for the user of an InitPlan that no printed expression names


def attribute_time(root: Node) -> None:
    nodes = list(root.walk())
    gathers: dict[Node, Node | None] = {root: None}
    for node in nodes:
        if (each := node.figure("Actual Total Time")) is not None:
            node.inclusive_ms = each * (node.loops or 0) / node.processes
        for child in node.children:
            shared = node.node_type in ("Gather", "Gather Merge") and not child.subplan_name
            child.processes = _processes(node, child) if shared else node.processes
            gathers[child] = node if shared else gathers[node]
    for gather in filter(None, dict.fromkeys(gathers.values())):
        if gathers[gather] is None:
            for child in gather.inputs:
                time_processes(child)
    for node in nodes:
        if node.inclusive_ms is not None:
            within = sum(
                child.inclusive_ms or 0 for child in node.children if not _runs_on_demand(child)
            )
            node.exclusive_ms = max(0.0, node.inclusive_ms - within)
    for cte, scans in _cte_scans(root).items():
        # Later scans read stored rows: they touch no table, and don't wait for the first row.
        scans.sort(key=lambda s: (bool(s.buffers), _waited(s, cte), s.exclusive_ms or 0))
        _deduct(cte, scans[::-1])
    _deduct_init_plans(nodes, gathers)


def _processes(gather: Node, child: Node) -> float:
    """Each process that took part adds a loop, which also tells whether the leader did."""
    launched = gather.figure("Workers Launched")
    if not (gather.loops and child.loops):
        return 1 + (launched or 0)
    return max(1, child.loops / gather.loops)


def _runs_on_demand(node: Node) -> bool:
    return (node.subplan_name or "").startswith(("CTE ", "InitPlan"))


def _cte_scans(root: Node) -> dict[Node, list[Node]]:
    """The scans of each CTE. A name means the nearest CTE that has it."""
    scans: dict[Node, list[Node]] = defaultdict(list)
    in_scope: dict[str, list[Node]] = defaultdict(list)
    pending = [(root, True)]
    while pending:
        node, entering = pending.pop()
        for child in node.children:
            if (name := child.subplan_name or "").startswith("CTE "):
                if entering:
                    in_scope[name[4:]].append(child)
                else:
                    in_scope[name[4:]].pop()
        if entering:
            if node.node_type == "CTE Scan" and (ctes := in_scope[node.word("CTE Name") or ""]):
                scans[ctes[-1]].append(node)
            pending.append((node, False))
            pending.extend((child, True) for child in reversed(node.children))
    return scans


def _waited(scan: Node, cte: Node) -> bool:
    waited = ((scan.figure("Actual Startup Time") or 0) + ROUNDING_MS) * (scan.loops or 0)
    return waited >= (cte.figure("Actual Startup Time") or 0) * (cte.loops or 0)


def _deduct_init_plans(nodes: list[Node], gathers: dict[Node, Node | None]) -> None:
    init_plans = [
        (owner, child)
        for owner in nodes
        for child in owner.children
        if (child.subplan_name or "").startswith("InitPlan") and child.inclusive_ms
    ]
    users: dict[str, list[Node]] = defaultdict(list)
    for node in nodes if init_plans else ():
        for result in set(_results_used(node)):
            users[result].append(node)
    # The longest first, so that short ones don't use up the only node with room for it.
    for owner, plan in sorted(init_plans, key=lambda pair: -(pair[1].inclusive_ms or 0)):
        results = RESULT.findall(plan.subplan_name or "")
        named = islice(chain.from_iterable(users[result] for result in results), NEARBY)
        # Workers are handed the result: their Gather works it out before it starts them.
        likely = [u if gathers[u] is gathers[owner] else gathers[u] or u for u in named] + [owner]
        needed = (plan.inclusive_ms or 0) * 0.99 - 2 * ROUNDING_MS
        long_enough = (n for n in chain(likely, _nearby(owner)) if (n.exclusive_ms or 0) >= needed)
        _deduct(plan, [*islice(long_enough, 1), *likely])


def _nearby(owner: Node) -> Iterator[Node]:
    found = [owner]
    for node in found:
        # Inputs are printed after InitPlans, of which there can be thousands.
        inputs = [child for child in node.children[-NEARBY:] if not _runs_on_demand(child)]
        yield from inputs
        found += inputs[: max(0, NEARBY - len(found))]


def _results_used(node: Node) -> Iterator[str]:
    for key, value in node.details.items():
        if key not in ("Subplan Name", "Recheck Cond"):
            for expression in value if isinstance(value, list) else [value]:
                if isinstance(expression, str):
                    yield from RESULT.findall(expression)


def _deduct(plan: Node, consumers: list[Node]) -> None:
    """Take the plan's time off its consumers. Any rest ran last, as an unread writing CTE does."""
    remaining = plan.inclusive_ms or 0
    for consumer in consumers:
        if consumer.exclusive_ms:
            deducted = min(remaining, consumer.exclusive_ms)
            consumer.exclusive_ms -= deducted
            remaining -= deducted
