"""The checks that `verify` runs, and the files that it expects."""

from recipes.postgres import deliverables as task
from recipes.postgres.verify import entries, files, indexes, plans, report, times
from recipes.review.verify.runner import Verifier

CHECKS = (
    files.logs,
    files.statistics,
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
    files.screenshots,
)
FILES = (
    task.START_LOG,
    task.READY_TIME,
    task.SCHEMA_LOG,
    task.TABLE_STATS,
    task.INDEX_STATS,
    task.OPTIMIZATION_PLAN,
    task.INDEX_DDL,
    task.REPORT,
    *(round.times for round in (task.BASELINE, task.OPTIMIZED)),
    *(round.plan(id) for round in (task.BASELINE, task.OPTIMIZED) for id in task.GRADED_QUERIES),
    *task.BEFORE_SCREENSHOTS,
    *task.AFTER_SCREENSHOTS,
)
VERIFIER = Verifier(CHECKS, FILES)
