"""The share of a table's rows that meets each condition."""

from collections import defaultdict

from recipes.postgres.advisor.analysis.access import Access
from recipes.postgres.advisor.analysis.conditions import Condition
from recipes.postgres.advisor.measure.session import Session, Statement
from recipes.postgres.plans.model import Plan

FAR_OFF = 4  # times between the rows that the planner expects of a scan and those that it finds
FEW_ROWS = 50
SAMPLE_BYTES = 16 * 2**20
COUNT_S = 2


async def set_selectivities(session: Session, access: Access, plan: Plan | None) -> None:
    """Ask the planner where the values are known, and count where `plan` shows it to be wrong."""
    groups: dict[object, list[Condition]] = defaultdict(list)
    for each in access.conditions:  # the two bounds of a range count as one
        groups[(each.key, each.partners) if each.kind == "range" else each].append(each)
    known: dict[str, list[Condition]] = defaultdict(list)
    for group in groups.values():
        share = _default_share(access, group)
        if all(each.sql for each in group):
            where = " AND ".join(f"({each.sql})" for each in group)
            known[where] += group
            share = await _planned_share(session, access, where) or share
        for each in group:
            each.selectivity = share
    if known and plan and _is_misjudged(access, plan):
        for where, share in (await _counted_shares(session, access, list(known))).items():
            for each in known[where]:
                each.selectivity = share


def _default_share(access: Access, group: list[Condition]) -> float:
    first = group[0]
    if first.key and first.kind in ("equal", "list"):
        return min(1, (1 if first.kind == "equal" else 5) / access.table.distinct(first.key))
    return {"range": 0.3 / len(group) ** 2, "other": 0.5}.get(first.kind, 0.01)


async def _planned_share(session: Session, access: Access, where: str) -> float | None:
    table = access.table
    if where not in table.planned_shares:
        with session.ignoring_errors():
            plan = await session.plan(Statement(f"SELECT FROM {table.name} WHERE {where}"))
            rows = plan.root.figure("Plan Rows") or 1
            table.planned_shares[where] = min(1, rows / max(table.rows, 1))
    return table.planned_shares.get(where)


def _is_misjudged(access: Access, plan: Plan) -> bool:
    scans = [node for node in plan.nodes if node.alias in access.scans and node.loops]
    expected = sum(node.figure("Plan Rows") or 0 for node in scans)
    low, high = sorted([expected, sum(node.actual_rows or 0 for node in scans)])
    return high > FAR_OFF * low + FEW_ROWS


async def _counted_shares(session: Session, access: Access, wheres: list[str]) -> dict[str, float]:
    """On a sample of the table's pages. Empty if a condition fails on some row, or is slow."""
    table = access.table
    percent = min(100, 100 * SAMPLE_BYTES / max(table.size_bytes, 1))
    counts = ", ".join(f"count(*) FILTER (WHERE {where})" for where in wheres)
    sample = f"{table.name} TABLESAMPLE SYSTEM ({percent:f}) REPEATABLE (0)"
    with session.ignoring_errors():
        async with session.guarded(COUNT_S, transaction_read_only="on", jit="off"):
            ((total, *found),) = await session.rows(f"SELECT count(*), {counts} FROM {sample}")
        if total:
            return {where: max(n, 0.5) / total for where, n in zip(wheres, found, strict=True)}
    return {}
