"""Choosing the cause: of all that is wrong, the thing whose repair would save the most rows."""

from dataclasses import replace

from recipes.postgres.diagnosis.causes.case import Case, listed, percent, rows_read
from recipes.postgres.diagnosis.causes.fit import Fit, Flaw, fit_of
from recipes.postgres.diagnosis.causes.usable import why_no_gain
from recipes.postgres.diagnosis.evidence.terms import shown
from recipes.postgres.diagnosis.evidence.usage import compared_with_subqueries, tested_later
from recipes.postgres.diagnosis.model import Cause, Finding
from recipes.postgres.plans.units import counted
from recipes.postgres.sql.expressions import references
from recipes.postgres.sql.index import quote

WORTH_REPAIR = 5  # times fewer rows
FEW_ROWS = 500
SMALL_SHARE = 0.02
MAJORITY = 0.5


async def finding_for(case: Case) -> Finding:
    predicate = case.index.predicate
    if predicate and not case.nodes and not await case.probe.implies(case.usage.terms, predicate):
        columns = case.index.columns | {name for _, name in references(predicate)}
        return _not_implied(case, shown(predicate)) if columns & case.usage.columns else _idle(case)
    fit = await fit_of(case)
    has_start = bool(fit.bound or fit.order or predicate)
    flaws = [flaw for flaw in fit.flaws if not _is_skipped(case, flaw)]
    if flaws:
        repaired = {await _rows_after(case, flaw): flaw for flaw in reversed(flaws)}
        rows = min(repaired)
        if await _matters(case, fit, repaired[rows], rows, has_start):
            return await _with_figures(case, fit, repaired[rows], rows)
    if case.helps and case.nodes:
        return _sound(case, fit)
    only_predicate = predicate and not case.index.columns & case.usage.columns
    if not has_start or (only_predicate and await _needs_more_than_predicate(case)):
        return _idle(case)
    return await why_no_gain(case, fit)


async def _rows_after(case: Case, flaw: Flaw) -> float:
    rows = await case.rows(flaw.terms)
    if not flaw.limit:
        return rows
    # An index in the sort's order is narrowed by the equalities alone; the rest is a filter.
    entries = await case.rows([term for term in flaw.terms if term.is_equality])
    return min(rows, flaw.limit * entries / max(rows, 1))


async def _rows_now(case: Case, fit: Fit) -> float:
    """How many entries the index, as it is, has to read."""
    rows = await case.rows(fit.bound)
    if not (fit.order and fit.order.limit):
        return rows
    if not fit.sorts_fully and not case.nodes:
        return rows
    fetched = rows_read(case.nodes)
    if sum(node.buffers or 0 for node in case.nodes) - fetched > max(
        10, case.index_pages * MAJORITY
    ):
        return rows
    matches = await case.rows([*fit.bound, *case.usage.filters])
    return min(rows, max(fetched, fit.order.limit * rows / max(matches, 1)))


async def _matters(case: Case, fit: Fit, flaw: Flaw, repaired: float, has_start: bool) -> bool:
    """An index that can start a search is blamed only for a flaw that costs it many rows."""
    if not has_start:
        # Read whole, as a narrow copy of the table, it may be the best that there is.
        return not case.helps or repaired < MAJORITY * await case.table.count()
    now, total = await _rows_now(case, fit), await case.table.count()
    least = FEW_ROWS if flaw.limit else max(FEW_ROWS, SMALL_SHARE * total)
    if not fit.bound and not case.helps and flaw.finding.cause is Cause.SORT_ORDER:
        return True
    return now >= max(least, WORTH_REPAIR * repaired)


def _is_skipped(case: Case, flaw: Flaw) -> bool:
    """From Postgres 18, a scan can jump from one value of a leading column to the next."""
    if not (case.helps and case.nodes and flaw.finding.cause is Cause.NOT_LEADING):
        return False
    loops = max(node.loops or 1 for node in case.nodes)
    searches = sum(node.figure("Index Searches") or 0 for node in case.nodes) / loops
    heap_scans = [node for node in case.nodes if node.node_type == "Index Scan"]
    pages = (sum(node.buffers or 0 for node in case.nodes) - rows_read(heap_scans)) / loops
    return searches > len(case.nodes) and max(pages, 3 * searches) < MAJORITY * case.index_pages


async def _with_figures(case: Case, fit: Fit, flaw: Flaw, repaired: float) -> Finding:
    finding, total = flaw.finding, await case.table.count()
    if flaw.terms == fit.bound or not all(term.sql for term in flaw.terms):
        return finding
    figures = f"{repaired:,.0f} of {counted(total, 'row')} match"
    if len(flaw.terms) < len(case.usage.terms):
        figures += f" {listed(flaw.terms)}"
    if repaired > MAJORITY * total:
        figures = f"{percent(repaired, total)} of rows match, so even the right index may not pay"
    elif fit.bound:
        figures += f", and the index narrows them only to {await case.rows(fit.bound):,.0f}"
    return replace(finding, text=f"{finding.text} {case.table.sentence(figures)}")


async def _needs_more_than_predicate(case: Case) -> bool:
    return await case.rows([]) > WORTH_REPAIR * await case.rows(case.usage.terms)


def _sound(case: Case, fit: Fit) -> Finding:
    jobs = []
    if fit.bound:
        jobs.append(f"finds the rows by {listed(fit.bound)}")
    elif any(_is_skipped(case, flaw) for flaw in fit.flaws):
        jobs.append(f"is searched once for each {case.index.keys[0].shown} (a skip scan)")
    if case.index.predicate:
        jobs.append(f"holds only the rows with {shown(case.index.predicate)}")
    if fit.order and fit.sorts_fully and fit.order.limit:
        jobs.append(f"has the order for {fit.order.shown}")
    elif fit.order and fit.order.limit:
        jobs.append(f"has the start of {fit.order.shown}, which leaves only ties to sort")
    if any(node.node_type == "Index Only Scan" for node in case.nodes):
        jobs.append("holds every column that is needed")
    text = f"The index {', and '.join(jobs)}." if jobs else ""
    scans = case.scans(case.measured.after)
    discarded = sum(scan.rows_discarded for scan in scans)
    if discarded > max(FEW_ROWS, rows_read(scans) * MAJORITY):
        left = f"{counted(discarded, 'row')} are still read and discarded: see by which condition."
        return Finding(None, text, left)
    return Finding(None, text)


def _not_implied(case: Case, predicate: str) -> Finding:
    asks = f"The query asks for {listed(case.usage.terms)}, which" if case.usage.terms else ""
    return Finding(
        Cause.PREDICATE,
        f"The index holds only the rows with {predicate}. {asks or 'The query'} doesn't prove "
        "that, so rows could be missing from it.",
        "Think of whether the index's condition follows from the query's own WHERE, as it is "
        "planned: neither the data nor a parameter counts as proof.",
    )


def _idle(case: Case) -> Finding:
    """The query makes no use of the index's columns where it reads the table."""
    columns, table = case.index.columns, quote(case.table.name.name)
    if hidden := sorted(columns & tested_later(case.plans.flat)):
        return Finding(
            Cause.UNKNOWN,
            f"{quote(hidden[0])} is tested only on the result of a CTE or a subquery, after "
            f"{table} has been read.",
            "Think of what keeps the condition outside: MATERIALIZED, a LIMIT, a window function.",
        )
    by_subplan = any("SubPlan" in (n.word("Filter") or "") for n in case.scans(case.plans.flat))
    if by_subplan and (hidden := sorted(columns & compared_with_subqueries(case.sql))):
        return Finding(
            Cause.OPERATOR,
            f"{quote(hidden[0])} is checked against a subquery row by row, as for NOT IN, and no "
            "index serves that.",
            "Think of a form that Postgres can turn into a join, such as EXISTS or NOT EXISTS.",
        )
    names = " or ".join(map(quote, sorted(columns))) or case.index.shown
    return Finding(
        Cause.UNRELATED,
        f"The query doesn't filter, join or sort {table} by {names}.",
        f"Look at the scan of {table} in the plan, and at the nodes above it: which columns "
        "decide the rows that are kept, and their order?",
    )
