"""The one diagnosis: measure the indexes on a query, and say why it came out so."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import psycopg

from recipes.postgres.diagnosis.causes.case import Case, Plans
from recipes.postgres.diagnosis.causes.choice import finding_for
from recipes.postgres.diagnosis.evidence.definition import definition_of
from recipes.postgres.diagnosis.evidence.probe import probe_of
from recipes.postgres.diagnosis.evidence.table import table_of
from recipes.postgres.diagnosis.evidence.transactions import switched_off
from recipes.postgres.diagnosis.evidence.usage import usages
from recipes.postgres.diagnosis.measure import Measurement, Runner, estimate, measure, uses
from recipes.postgres.diagnosis.model import Cause, Diagnosis, Finding, Trial, Verdict
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.units import count, duration
from recipes.postgres.server.connection import Connection, reason
from recipes.postgres.sql.create_index import IndexStatement
from recipes.postgres.sql.index import quote
from recipes.postgres.sql.workload import Query

PAGE_BYTES = 8192
NO_INDEXES = switched_off("indexscan", "indexonlyscan", "bitmapscan", "tidscan", "mergejoin")
ONLY_INDEXES = switched_off("seqscan", "hashjoin", "mergejoin")
# Among several findings, any other cause says more than these, which come in this order.
WEAK_CAUSES = (Cause.STATISTICS, Cause.UNSELECTIVE, Cause.UNKNOWN, Cause.UNRELATED, None)


@dataclass(frozen=True)
class TriedIndex:
    statement: IndexStatement
    names: Collection[str]  # its own and those of its partitions' indexes
    size_bytes: int


async def diagnose(
    connection: Connection,
    query: Query,
    indexes: Sequence[TriedIndex],
    without: Runner,
    with_index: Runner,
    *,
    run: bool = True,
) -> Trial:
    """`connection` is the one that has the indexes. Unless `run`, no row is read."""
    names = {name for index in indexes for name in index.names}
    measured = await (measure if run else estimate)(without, with_index, names)
    plans = Plans(*[await with_index.plan(each) for each in ({}, NO_INDEXES, ONLY_INDEXES)])
    findings = [await finding_of(connection, query, index, plans, measured) for index in indexes]
    outcome = _outcome(measured, with_index.timeout_s, len(indexes))
    finding = _together(indexes, findings, measured)
    text = f"{outcome} {finding.text}".strip()
    return Trial(
        ddl="; ".join(index.statement.sql for index in indexes),
        query=query.id,
        diagnosis=Diagnosis(measured.verdict, finding.cause, text, finding.next_step),
        used=uses(measured.after, names),
        before_ms=measured.before_ms,
        after_ms=measured.after_ms,
        size_bytes=sum(index.size_bytes for index in indexes),
        plan_before=measured.before,
        plan=measured.after,
    )


async def finding_of(
    connection: Connection, query: Query, index: TriedIndex, plans: Plans, measured: Measurement
) -> Finding:
    helps = measured.verdict is Verdict.HELPS and uses(measured.after, index.names)
    definition, pages = definition_of(index.statement), index.size_bytes // PAGE_BYTES
    table = await table_of(connection, index.statement, may_read=measured.before_ms is not None)
    if not (places := usages(plans.flat, table.parts)):
        text = f"The query's plan doesn't read {quote(table.name.name)}."
        unrelated = Finding(Cause.UNRELATED, text, "Look at which tables the plan scans.")
        return Finding(None) if helps else unrelated
    try:
        async with probe_of(connection, table.name) as probe:
            cases = [
                Case(query.sql, definition, index.names, pages, each, table, probe, plans, measured)
                for each in places
            ]
            if len(cases) > 1 and helps:
                searching = [case for case in cases if case.searched_columns(plans.chosen)]
                cases = searching or cases
            findings = [await finding_for(case) for case in cases]
    except psycopg.Error as error:
        if connection.broken:
            raise
        text = f"The cause could not be looked into: {reason(error)}."
        return Finding(None) if helps else Finding(Cause.UNKNOWN, text)
    sound = [each for each in findings if not each.cause]
    return max(sound, key=lambda each: len(each.text)) if sound else min(findings, key=_weakness)


def _weakness(finding: Finding) -> int:
    return WEAK_CAUSES.index(finding.cause) if finding.cause in WEAK_CAUSES else -1


def _together(
    indexes: Sequence[TriedIndex], findings: Sequence[Finding], measured: Measurement
) -> Finding:
    """If the indexes help, those that are used decide the cause. The text covers each of them."""
    deciding = list(findings)
    if measured.verdict is Verdict.HELPS:
        pairs = zip(indexes, findings, strict=True)
        deciding = [finding for index, finding in pairs if uses(measured.after, index.names)]
        if not deciding:
            return Finding(None, "The index isn't read, but what it tells the planner is of use.")
    main = min(deciding, key=_weakness)
    if len(indexes) == 1:
        return main
    texts = [
        f"{quote(index.statement.table)} {definition_of(index.statement).shown}, "
        f"{'used' if uses(measured.after, index.names) else 'unused'}: {finding.text}".rstrip(": ")
        for index, finding in zip(indexes, findings, strict=True)
    ]
    return replace(main, text=" ".join(texts))


def _outcome(measured: Measurement, timeout_s: float, indexes: int) -> str:
    if measured.verdict is Verdict.IGNORED:
        ignored = f"The planner ignores the {'index' if indexes == 1 else 'indexes'}"
        return f"{ignored} (planned, not run)." if measured.before_ms is None else f"{ignored}."
    if measured.before_ms is None or measured.after_ms is None:
        costs = f"{count(measured.before.root.cost)} to {count(measured.after.root.cost)}"
        return f"Planned, not run: the estimated cost goes from {costs}."

    def took(plan: Plan, ms: float) -> str:
        return f"over {timeout_s:g} s" if plan.execution_time_ms is None else duration(ms)

    before, after = (
        took(measured.before, measured.before_ms),
        took(measured.after, measured.after_ms),
    )
    words = {Verdict.HELPS: "Faster", Verdict.NO_GAIN: "No clear gain", Verdict.SLOWER: "Slower"}
    return f"{words[measured.verdict]}: {before} before, {after} after."
