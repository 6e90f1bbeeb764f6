"""Why an index that fits the query is passed over, or gains nothing."""

import re

from recipes.postgres.diagnosis.causes.case import Case, listed, percent, rows_of, rows_read
from recipes.postgres.diagnosis.causes.fit import COLUMN_ORDER, Fit
from recipes.postgres.diagnosis.causes.mismatch import ONE_COLLATION
from recipes.postgres.diagnosis.evidence.terms import shown
from recipes.postgres.diagnosis.evidence.usage import ancestors
from recipes.postgres.diagnosis.measure import uses
from recipes.postgres.diagnosis.model import Cause, Finding
from recipes.postgres.plans.model import Node
from recipes.postgres.plans.units import count, counted
from recipes.postgres.sql.index import quote

FAR = 5  # an estimate that is this many times off
FEW_ROWS, FEW_LOOKUPS = 200, 10
# Shares of a table's rows. From SOME, most of its pages hold a match. From MANY, no plan gains.
SOME, MANY = 0.05, 0.3
SMALL_PAGES = 16
DISABLED_COST = 1e10
ANALYZE = "Think of when the table was last analysed, and of what has changed in it since."
NARROWER = (
    "Think of whether another condition is rarer, or whether an index could hold every column "
    "that is needed. If not, no index helps, and that is an answer too."
)


async def why_no_gain(case: Case, fit: Fit) -> Finding:
    for check in (_join_estimate, _estimate, _ordered_walk, _unselective, _circumstances):
        if finding := await check(case, fit):
            return finding
    text = "The index fits the query, and the evidence shows no cause."
    forced, chosen = case.plans.forced.root.cost, case.plans.chosen.root.cost
    if not case.nodes and uses(case.plans.forced, case.names) and forced < DISABLED_COST:
        text += (
            f" With other paths switched off the planner does use it, at a cost of "
            f"{count(forced)} against {count(chosen)}."
        )
    return Finding(Cause.UNKNOWN, text, "Compare the two plans, and see where the time goes.")


def _is_far_above(high: float, low: float, least: float = FEW_ROWS) -> bool:
    return high >= max(FAR * low, low + least)


def _condition(case: Case, fit: Fit) -> str:
    predicate = [shown(case.index.predicate)] if case.index.predicate else []
    return " AND ".join(dict.fromkeys(filter(None, [*predicate, listed(fit.bound)])))


def _expected(node: Node) -> float:
    return (node.figure("Plan Rows") or 0) * (node.loops or 1)


async def _join_estimate(case: Case, fit: Fit) -> Finding | None:
    """The number of lookups in a join comes from the estimate for its other input."""
    if not any(term.is_join for term in fit.bound):
        return None
    wrong = []
    if case.nodes:
        path = [case.nodes[0], *ancestors(case.measured.after, case.nodes[0])]
        loops = (node for node in path if node.node_type == "Nested Loop")
        outer = [loop.inputs[0] for loop in loops if loop.inputs[0] not in path]
        wrong = [
            node for node in outer[:1] if _is_far_above(rows_of(node), _expected(node), FEW_LOOKUPS)
        ]
    elif (join := case.join_on(fit.bound)) and _is_far_above(_expected(join[1]), rows_of(join[1])):
        few = await case.rows(fit.bound) < SOME * await case.table.count()
        wrong = [join[1]] if few else []
    if not wrong:
        return None
    return Finding(
        Cause.STATISTICS,
        f"The planner expects {counted(_expected(wrong[0]), 'row')} from "
        f"{quote(wrong[0].table or wrong[0].label)} to look up in the index, and there are "
        f"{rows_of(wrong[0]):,.0f}.",
        ANALYZE,
    )


async def _estimate(case: Case, fit: Fit) -> Finding | None:
    """A wrong estimate is the cause only if it leads the planner the way that it went."""
    conditions = case.conditions(fit.bound)
    if not conditions or not all(term.sql for term in fit.bound):
        return None
    table = case.table
    actual, total = await table.count(conditions), await table.count()
    expected = await table.estimate(conditions)
    if case.nodes and _is_far_above(actual, expected) and actual > SOME * total:
        effect = "So it takes the index for far more rows than an index suits."
    elif not case.nodes and _is_far_above(expected, actual) and actual < 2 * SOME * total:
        effect = "So the index looks dearer than it is."
    else:
        return None
    about = "" if table.counts_exactly else "about "
    text = (
        f"The planner expects {counted(expected, 'row')} with {_condition(case, fit)}, and "
        f"{about}{actual:,.0f} of {count(total)} match. {effect}"
    )
    each = [(await table.count([one]), await table.estimate([one])) for one in conditions]
    several = len({term.columns for term in fit.bound}) > 1
    if several and not any(_is_far_above(max(pair), min(pair)) for pair in each):
        text += " Its estimate for each condition alone is good: the columns depend on each other."
        return Finding(Cause.STATISTICS, text, "Think of statistics on the columns together.")
    return Finding(Cause.STATISTICS, text, ANALYZE)


async def _ordered_walk(case: Case, fit: Fit) -> Finding | None:
    """With a LIMIT, the index is read in order until enough rows have passed the filters."""
    order = fit.order
    if not (order and order.limit):
        return None
    if not fit.sorts_fully:
        return Finding(
            Cause.SORT_ORDER,
            f"{case.index.shown} gives only the start of {order.shown}, and the rows that tie "
            "on it must still be sorted.",
            "Think of every key of the sort.",
        )
    others = [term for term in case.usage.filters if term not in fit.bound]
    if not others:
        return None
    entries, filters = await case.rows(fit.bound), case.conditions(case.usage.filters)
    expected = min(entries, order.limit * entries / max(await case.table.estimate(filters), 1))
    if _is_far_above(read := rows_read(case.nodes), expected):
        return Finding(
            Cause.STATISTICS,
            f"The planner expects to find {counted(order.limit, 'row')} with {listed(others)} in "
            f"the first {count(expected)} entries of the index, and had to read {count(read)}.",
            "It takes the matches to be spread evenly. Think of an index that leads straight to "
            "them, and is still in order.",
        )
    if expected > SOME * await case.table.count() and not _rivals(case):
        text = (
            f"The index has the order for {order.shown}, but doesn't start with what "
            f"{listed(others)} tests, so about {count(expected)} entries must be read."
        )
        return Finding(Cause.NOT_LEADING, text, COLUMN_ORDER)
    return None


def _rivals(case: Case) -> list[str]:
    """The indexes through which the query reads the table without this one."""
    scans = case.scans(case.measured.before)
    return sorted({node.index_name for scan in scans for node in scan.walk() if node.index_name})


async def _unselective(case: Case, fit: Fit) -> Finding | None:
    rows, total = await case.rows(fit.bound), await case.table.count()
    if fit.order and fit.order.limit:
        if _rivals(case):
            return None
        rows = min(rows, fit.order.limit)
    table, condition = quote(case.table.name.name), _condition(case, fit)
    scans = case.scans(case.measured.before)
    read, kept = rows_read(scans), sum(rows_of(scan) for scan in scans)
    if not _rivals(case) and 0 < read < MANY * total and rows > FAR * kept:
        text = (
            f"{counted(rows, 'row')} have {condition}, so a plain scan finds the {count(kept)} "
            f"that it needs in the first {count(read)}, and stops"
        )
        return Finding(Cause.UNSELECTIVE, case.table.sentence(text), NARROWER)
    small = case.table.pages <= SMALL_PAGES
    if not rows or rows < (MANY if small or _rivals(case) else SOME) * total:
        return None
    share = f"{percent(rows, total)} of rows"
    if any(term.is_join for term in fit.bound):
        why = f"the join on {condition} needs about {share} in {table}"
    elif condition:
        why = f"{share} match {condition} ({rows:,.0f} of {total:,.0f})"
    else:
        why = f"the query needs {share} in {table}"
    result = "the index spares little reading" if case.nodes else "reading the table is cheaper"
    if rivals := _rivals(case):
        result = f"{rivals[0]} does as well"
    return Finding(Cause.UNSELECTIVE, case.table.sentence(f"{why}, so {result}"), NARROWER)


async def _circumstances(case: Case, fit: Fit) -> Finding | None:
    """Other reasons that the evidence shows, which are not among the named causes."""
    table, before = quote(case.table.name.name), case.measured.before
    if rivals := _rivals(case):
        text = f"The query already reads {table} through {', '.join(rivals)}, which does as well."
        return Finding(Cause.UNKNOWN, text, "Think of what a new index would add to that.")
    if case.table.pages <= SMALL_PAGES:
        rows = counted(await case.table.count(), "row")
        text = (
            f"{table} has only {rows if case.table.counts_exactly else f'about {rows}'} in "
            f"{counted(case.table.pages, 'page')}, and reading them all costs next to nothing."
        )
        return Finding(Cause.UNKNOWN, text, "Look for a larger table, or try with more data.")
    if not uses(case.plans.forced, case.names) and re.search(r"(?i)\bcollate\b", case.sql):
        text = f"The query's COLLATE compares {case.index.keys[0].shown} unlike the index."
        return Finding(Cause.PATTERN, text, ONE_COLLATION)
    if case.index.method == "brin":
        column = min(case.index.keys[0].columns)
        if (correlation := await case.table.correlation(column)) is not None and correlation < 0.9:
            text = (
                f"BRIN can only skip ranges of pages, and the rows are not stored in the order of "
                f"{quote(column)} (correlation {correlation:.2f}), so few ranges can be skipped."
            )
            return Finding(Cause.UNKNOWN, text, "Think of a kind of index that points to each row.")
    share = sum(before.share(scan) or 0 for scan in case.scans(before))
    if before.bottleneck and share < MANY:
        text = (
            f"Reading {table} was only {percent(share, 1)} of the time; the largest part is "
            f"{before.bottleneck.label}."
        )
        return Finding(Cause.UNKNOWN, text, "Start from the node that has the time.")
    return None
