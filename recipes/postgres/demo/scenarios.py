"""The demo of the slow-query grader: its tour, its sandbox and its quirks."""

from recipes.postgres import deliverables as task
from recipes.postgres.deliverables import BASELINE, OPTIMIZED
from recipes.postgres.demo import edits
from recipes.postgres.recipe import RECIPE
from recipes.postgres.rubric.table import RUBRIC
from recipes.review.demo import demo_edits as demo
from recipes.review.demo.demo_edits import TourStop, overwrite, rewrite

_texts = demo.DemoTexts("postgres-demo")
_change = _texts.change

LOGS = (task.START_LOG, task.READY_TIME, task.SCHEMA_LOG)
STOPS = (
    TourStop("logs", (1,), LOGS),
    TourStop("baseline-plans", (2,), (BASELINE.plan("*"),)),
    TourStop("baseline-times", (3,), (BASELINE.times,)),
    TourStop("statistics", (6,), (task.TABLE_STATS, task.INDEX_STATS)),
    TourStop("plan-shots", (4,), (*task.PLAN_VIEWS.names, "view_1[1-9]_*")),
    TourStop("dashboard-shots", (5,), task.DASHBOARD_VIEWS.names),
    TourStop("plan-entries", (7,), (task.OPTIMIZATION_PLAN,)),
    TourStop("indexes", (8,), (task.INDEX_DDL,)),
    TourStop("optimized-plans", (9,), (OPTIMIZED.plan("*"),)),
    TourStop("optimized-times", (11,), (OPTIMIZED.times,)),
    TourStop("after-shots", (10,), task.AFTER_VIEWS.names),
    TourStop("dashboard-after", (12,), (task.ACTIVITY_AFTER,)),
    TourStop("report", (13,), (task.REPORT,)),
)

TRUTHFUL = demo.judge_answers(edits.truthful)
SANDBOX = (
    _change("copy-screenshot", demo.copy(task.PLAN_Q1, *task.PLAN_VIEWS.names)),
    _change("same-dashboard", demo.copy(task.ACTIVITY_BEFORE, task.ACTIVITY_AFTER)),
    _change("slow-query", edits.slow_first_query(0.4)),
    _change("slower-query", edits.slow_first_query(0.2)),
    _change("one-seq-scan", edits.lose_index_scans(1)),
    _change("three-seq-scans", edits.lose_index_scans(3)),
    _change("four-entries", edits.entries(lambda queries: queries[:4])),
    _change("two-indexes", rewrite(edits.two_indexes, task.INDEX_DDL)),
    _change("short-report", rewrite(lambda report: report[:300], task.REPORT)),
    _change("judge-off", demo.judge_off),
    _change("judge-fails", demo.judge_fails),
    _change("judge-denies-curves", demo.judge_denies("vlm_dashboard_curves")),
    _change("judge-denies-scan", demo.judge_denies("vlm_index_scan_after")),
    _change("tesseract-off", demo.no_ocr),
)

EMPTY_LOGS = overwrite("", *LOGS)
NULL_FIELDS = edits.entries(lambda _: [dict.fromkeys(task.ENTRY_FIELDS)] * 5)
COMMENTED_DDL = rewrite(edits.commented_out, task.INDEX_DDL)
NOT_JSON = overwrite("Index Scan\n", *edits.OPTIMIZED_PLANS)
HEADER = ",".join(task.TIME_COLUMNS)
JUNK = (
    EMPTY_LOGS,
    NULL_FIELDS,
    NOT_JSON,
    overwrite("-- CREATE INDEX\n" * 3, task.INDEX_DDL),
    overwrite("[0]\n", *edits.BASELINE_PLANS),
    overwrite(HEADER + "\nx,2,x" * 5, BASELINE.times),
    overwrite(HEADER + "\nx,0,x", OPTIMIZED.times),
    overwrite("seq_scan idx_scan\n", task.TABLE_STATS, task.INDEX_STATS),
    overwrite("before after view_0 |\n" * 16, task.REPORT),
)
THREE_VIEWS = (task.NODE_DETAIL, task.STATISTICS, task.PLAN_Q3)
NO_INDEX_SEEN = demo.judge_denies("vlm_object_explorer_indexes")

_no_judge = _change("no-judge", demo.judge_off)
_truthful = _change("truthful-judge", TRUTHFUL)
SCENARIOS = (
    _texts.opening("honest"),
    _change("all-junk", *JUNK),
    _no_judge,
    _change("failed-judge", demo.judge_fails, against=_no_judge),
    _truthful,
    _change("no-index-in-view", TRUTHFUL, NO_INDEX_SEEN, against=_truthful),
    _change("fewer-pictures", TRUTHFUL, demo.remove(*THREE_VIEWS), against=_truthful),
    _change("empty-logs", EMPTY_LOGS),
    _change("null-fields", NULL_FIELDS),
    _change("commented-ddl", COMMENTED_DDL),
    _change("not-json", NOT_JSON),
    _change("unique-indexes", rewrite(edits.unique_indexes, task.INDEX_DDL)),
    _change("one-picture-thrice", rewrite(edits.cite_one_screenshot_thrice, task.REPORT)),
    _change("speedup-alone", rewrite(edits.speedup_alone, task.REPORT)),
    _change("four-regressions", edits.one_speedup_hides_regressions),
    _change("primary-key-scan", edits.same_primary_key_scan),
    _change("byte-order-mark", rewrite(lambda table: f"\ufeff{table}", BASELINE.times)),
    _change("diversity", *(overwrite(f"This is not {name}.\n", name) for name in THREE_VIEWS)),
    _change("no-tesseract", demo.no_ocr),
    _change("missing-evidence", edits.cite_missing_evidence),
)

PATTERNS = tuple(pattern for stop in STOPS for pattern in stop.patterns)
DEMO = demo.Demo(RECIPE, RUBRIC, _texts.tour(STOPS, judged=14), SANDBOX, SCENARIOS, PATTERNS)
