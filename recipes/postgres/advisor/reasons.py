"""Why a query gets no index, from its plan and from what was tried."""

import re
from collections.abc import Sequence

import psycopg

from recipes.postgres.advisor.analysis.access import Access
from recipes.postgres.advisor.analysis.catalog import MIN_TABLE_BYTES, Table
from recipes.postgres.advisor.analysis.ranking import beyond_budget, guess
from recipes.postgres.advisor.measure.query_state import QueryState
from recipes.postgres.advisor.measure.trial_indexes import TrialIndexes
from recipes.postgres.advisor.report import megabytes
from recipes.postgres.diagnosis.causes.case import percent, rows_of
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.server.connection import reason
from recipes.postgres.sql.index import Key, quote

QUICK_MS = 1
LARGE_SHARE = 0.1  # of a table's rows
CLOCK = re.compile(r"\b(now\(\)|current_(date|time)|localtime|\w+_timestamp\b)", re.IGNORECASE)


def fault(plan: Plan) -> Node:
    """The node that takes the most time of its own or, in a plan that never ran, the most cost."""
    return plan.bottleneck or max(
        plan.nodes, key=lambda n: n.cost - sum(c.cost for c in n.children)
    )


def heaviest(state: QueryState) -> Access:
    return max(state.accesses, key=lambda each: each.ms)


def nothing_to_gain(state: QueryState, tables: Sequence[Table]) -> str:
    """A reason that holds whatever index is tried, or nothing."""
    if foreign := [table for table in tables if table.kind == "f"]:
        return f"{foreign[0].name} is a foreign table: index it where its rows are kept."
    if not state.accesses:
        return "It reads no table that could have an index."
    if state.runnable and (state.base.ms or 0) < QUICK_MS:
        return _existing_index(state) or "It takes under a millisecond already."
    if all(table.size_bytes < MIN_TABLE_BYTES for table in tables):
        return "Its tables are so small that an index would save nothing."
    return ""


def likely_cause(
    state: QueryState, trials: TrialIndexes, budget_bytes: int, finding: str | None
) -> str:
    """`finding` is the diagnosis of the most promising index that was tried."""
    access = heaviest(state)
    return (
        _over_budget(access, trials, budget_bytes)
        or _not_buildable(access, trials)
        or _as_written(state, access)
        or _existing_index(state)
        or finding
        or _from_rows(state, access)
    )


def _over_budget(access: Access, trials: TrialIndexes, budget_bytes: int) -> str:
    if oversized := beyond_budget(access, budget_bytes):
        return f"An index on {oversized} might help, but would not fit the budget (--budget-mb)."
    for index, size in sorted(trials.sizes.items(), key=lambda each: each[1]):
        if size > budget_bytes and (guessed := guess(index, access)) and guessed[0] < access.ms / 2:
            return (
                f"An index on {index} might help, but at {megabytes(size)} it is larger than "
                "the budget (--budget-mb)."
            )
    return ""


def _not_buildable(access: Access, trials: TrialIndexes) -> str:
    """Only an index that failed on what this very query searches or sorts by."""
    own = {each.key for each in access.conditions}
    # A min or a max, which wants one row, may stand beside aggregates that want them all.
    own |= {key.ascending for order in access.orders if order.limit != 1 for key in order.keys}
    for index, failure in trials.failures.items():
        if index.table != access.table.name or not guess(index, access):
            continue
        if not own.issuperset(key.ascending for key in index.keys):
            continue
        if trials.session.options.estimate and index.method in ("gin", "gist"):
            return f"An index on {index} might help, but --estimate can't judge that kind."
        note = f"{index} can't be indexed here: {reason(failure)}."
        expressions = [key for key in index.keys if not key.is_column]
        if expressions and isinstance(failure, psycopg.errors.InvalidObjectDefinition):
            note += f" {_way_to_immutable(expressions[-1], access)}"
        return note
    return ""


def _way_to_immutable(key: Key, access: Access) -> str:
    categories = {access.table.columns[name].category for name in key.columns}
    if CLOCK.search(key.sql):
        return "Its value changes with the time. Move the clock out of the expression."
    if categories == {"D"} and any(each.key == key for each in access.filters):
        return "Compare the bare column instead, as in column >= start AND column < end."
    if categories == {"A"}:
        return (
            "Store the array's elements in the form that is searched for, and test the bare array."
        )
    return "Keep the value in a column of its own, or compute it with an IMMUTABLE function."


def _as_written(state: QueryState, access: Access) -> str:
    if any(
        each.kind == "other" and re.search(r" ~[~*]* ", each.sql or "") for each in access.filters
    ):
        return (
            "A pattern that is open at its start, or ignores case, needs a trigram index. "
            "Run CREATE EXTENSION pg_trgm, and ask again."
        )
    if state.statement.unbound:
        return "No index helps its generic plan, though one may once it has values."
    if re.search(r"\bOFFSET\s+\d{4}", state.statement.sql, re.IGNORECASE):
        return "OFFSET reads every row that it skips. Page by the last key that was seen."
    return ""


def _scans(state: QueryState, access: Access) -> list[Node]:
    nodes = state.plan.nodes if state.plan else []
    return [node for node in nodes if node.alias in access.scans and "Scan" in node.node_type]


def _existing_index(state: QueryState) -> str:
    """Name the indexes by which it finds its rows, if they leave few to discard."""
    scans = _scans(state, heaviest(state))
    searches = (node for scan in scans for node in scan.walk() if "Index Cond" in node.details)
    names = sorted({node.index_name for node in searches if node.index_name})
    if not names or sum(scan.rows_discarded for scan in scans) > sum(map(rows_of, scans)):
        return ""
    return f"It already has its index: it finds its rows by {', '.join(map(quote, names))}."


def _from_rows(state: QueryState, access: Access) -> str:
    table = access.table
    if not access.filters and not access.joins:
        return f"It needs every row of {table.name}, so an index has nothing to skip."
    if any(each is not state.base for each in state.outcomes.values()):
        return "The planner would use an index, but none made it clearly faster."
    if not access.joins and all(c.kind == "other" and not c.arms for c in access.filters):
        return f"Its conditions on {table.name} are of a kind that no index can search by."
    rows = sum(map(rows_of, _scans(state, access)))
    if rows > LARGE_SHARE * table.rows:
        return (
            f"Its plan needs {percent(rows, table.rows)} of the rows of {table.name}, and no "
            "index that was tried changed that plan."
        )
    return "No index that was tried changed its plan, and the evidence shows no cause."
