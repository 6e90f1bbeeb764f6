"""Whether an index returns rows in the order that the query wants, and why not."""

from collections.abc import Sequence

from recipes.postgres.diagnosis.causes.case import Case
from recipes.postgres.diagnosis.causes.mismatch import value_mismatch
from recipes.postgres.diagnosis.evidence.terms import Term
from recipes.postgres.diagnosis.evidence.usage import Order
from recipes.postgres.diagnosis.model import Cause, Finding
from recipes.postgres.sql.expressions import references


async def keys_in_order(case: Case, order: Order, bound: Sequence[Term]) -> int:
    """How many of the order's leading keys the index gives without a sort."""
    if case.index.method != "btree" or not order.columns & case.index.columns:
        return 0
    keys = [key.sql for key in case.index.keys]
    if order.is_grouping:
        leads = [await case.probe.sorts(keys, bound, [by]) for by in order.keys]
        return len(order.keys) if any(leads) else 0
    for count in range(len(order.keys), 0, -1):
        if await case.probe.sorts(keys, bound, order.keys[:count]):
            return count
    return 0


async def order_mismatch(case: Case, order: Order, given: int) -> Finding | None:
    """Why the index gives only `given` of the order's keys. None if it lacks the other columns."""
    index = case.index
    rest = {name for by in order.keys[given:] for _, name in references(by.node)}
    if not (rest if given else order.columns) & index.columns:
        return None
    if index.method != "btree":
        return Finding(
            Cause.SORT_ORDER,
            f"A {index.kind} index keeps no order, so it can't give {order.shown}.",
            "Think of which kind of index keeps its entries sorted.",
        )
    for wanted in order.keys[given : given + 1]:
        columns = {name for _, name in references(wanted.node)}
        differences = {
            at: await value_mismatch(case, key, wanted.node, order.shown)
            for at, key in enumerate(index.keys)
            if key.columns & columns
        }
        if differences and all(differences.values()):
            return next(iter(differences.values()))
        in_front = index.keys[: min(differences, default=None)]
        unused = [key for key in in_front if not key.columns & case.usage.columns]
        if unused and not given and columns & index.columns:
            return Finding(
                Cause.NOT_LEADING,
                f"The index is sorted by {unused[0].shown} first, which the query doesn't "
                f"restrict, so it can't give {order.shown}.",
                "Think of which column must come first for the rows to come out in order.",
            )
    spelled = [each for key in index.keys for each in (key.collation, key.opclass) if each]
    by = f", by {spelled[0]}" if spelled else ""
    return Finding(
        Cause.SORT_ORDER,
        f"The query wants {order.shown}, and the index is in the order {index.shown}{by}. Read "
        "forwards or backwards, that is not the same, so the rows must still be sorted.",
        "Compare the two key by key: position, direction, collation, and where nulls go. Only a "
        "column tested with = can stand in front without spoiling the order.",
    )
