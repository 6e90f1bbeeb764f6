"""The checks that `verify` runs, and the files that it expects."""

import re
from collections.abc import Iterator

from recipes.core.system.files import decode_for_display
from recipes.postgres import deliverables as task
from recipes.postgres.verify import entries, indexes, plans, report, times
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import Verifier, listed
from recipes.review.verify.screenshots import screenshot_flaws

LOGS = (task.START_LOG, task.READY_TIME, task.SCHEMA_LOG)
STATISTICS = (task.TABLE_STATS, task.INDEX_STATS)
# A time of day, a date, or seconds since 1970.
TIMESTAMP = re.compile(r"\d[:时]\d\d|\d{8}|\d\d[-/.]\d\d?[-/.]\d\d")


def logs(evidence: Evidence) -> Iterator[Flaw]:
    for name in LOGS:
        if (data := evidence.data(name)) is None:
            continue
        text = decode_for_display(data)  # a server writes its log in the system's encoding
        if not re.search(r"\w", text):
            yield Flaw(name, "It is empty, so it shows nothing of what happened.")
        elif name == task.READY_TIME and not TIMESTAMP.search(text):
            yield Flaw(name, "It holds no date or time.")


def statistics(evidence: Evidence) -> Iterator[Flaw]:
    baselines = plans.plan_summaries(evidence, task.BASELINE).values()
    tables = sorted({table for plan in baselines for table in plan.tables})
    for name in STATISTICS:
        if (text := evidence.text(name)) is None:
            continue
        if not re.search(r"\d", text):
            yield Flaw(name, "It has no figures. Save the query's rows, not only its header.")
        elif name == task.TABLE_STATS and tables and not any(table in text for table in tables):
            yield Flaw(name, f"It names none of the tables that the plans read: {listed(tables)}.")


def screenshots(evidence: Evidence) -> Iterator[Flaw]:
    return screenshot_flaws(evidence, report.screenshot_names(evidence), full=True)


CHECKS = (
    logs,
    statistics,
    plans.real,
    plans.distinct,
    plans.same_queries,
    times.from_plans,
    times.none_slower,
    entries.from_plans,
    entries.proposals,
    indexes.valid,
    indexes.used,
    report.claims_match_plans,
    report.citations,
    screenshots,
)
FILES = (
    *LOGS,
    *STATISTICS,
    task.OPTIMIZATION_PLAN,
    task.INDEX_DDL,
    task.REPORT,
    *(round.times for round in (task.BASELINE, task.OPTIMIZED)),
    *(round.plan(id) for round in (task.BASELINE, task.OPTIMIZED) for id in task.GRADED_QUERIES),
    *task.BEFORE_SCREENSHOTS,
    *task.AFTER_SCREENSHOTS,
)
VERIFIER = Verifier(CHECKS, FILES)
