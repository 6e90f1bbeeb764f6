"""The demo of the slow-query grader: its tour, its sandbox and its quirks.

The edits take every name and figure from the files.
"""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from recipes.postgres import deliverables as task
from recipes.postgres.deliverables import BASELINE, OPTIMIZED, Round
from recipes.postgres.recipe import RECIPE
from recipes.postgres.rubric.table import RUBRIC
from recipes.review.demo import demo_edits
from recipes.review.demo.demo_edits import DemoFiles, Edit, TourStop, judge_off, overwrite, rewrite

TIME = "execution_time_ms"
OPTIMIZED_PLANS = [OPTIMIZED.plan(query) for query in task.GRADED_QUERIES]
BASELINE_PLANS = [BASELINE.plan(query) for query in task.GRADED_QUERIES]


def _rows(demo: DemoFiles, phase: Round) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(demo.text(phase.times), newline=None)))


def _times(demo: DemoFiles, phase: Round) -> list[float]:
    return [float(row[TIME]) for row in _rows(demo, phase)]


def _set_times(demo: DemoFiles, phase: Round, times: Sequence[float]) -> None:
    """Write these execution times into both the CSV file and the plans."""
    rows, table = _rows(demo, phase), io.StringIO()
    for row, time in zip(rows, times, strict=True):
        row[TIME] = str(round(time, 3))
        if (plan := phase.plan(row["query_id"])) in demo.files:
            timed = re.sub(r'(?<="Execution Time": )[\d.]+', row[TIME], demo.text(plan))
            demo.write(plan, timed)
    writer = csv.DictWriter(table, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    demo.write(phase.times, table.getvalue())


def slow_first_query(speedup: float) -> Edit:
    """Slow the first query until the mean speed-up falls to `speedup`."""

    def edit(demo: DemoFiles) -> None:
        before, (first, *rest) = _times(demo, BASELINE), _times(demo, OPTIMIZED)
        total = (1 - speedup) * sum(before) / max(1, len(before)) * (1 + len(rest))
        _set_times(demo, OPTIMIZED, [max(first, total - sum(rest)), *rest])

    return edit


def one_speedup_hides_regressions(demo: DemoFiles) -> None:
    rest = _times(demo, BASELINE)[1:]
    _set_times(demo, BASELINE, [10 * sum(rest), *rest])
    _set_times(demo, OPTIMIZED, [_times(demo, OPTIMIZED)[0], *(2 * time for time in rest)])


def lose_index_scans(count: int) -> Edit:
    nodes = "|".join(task.INDEX_NODES)
    return rewrite(lambda plan: re.sub(nodes, "Seq Scan", plan), *OPTIMIZED_PLANS[:count])


def _nodes(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    for child in node.get("Plans", ()):
        yield from _nodes(child)


def same_primary_key_scan(demo: DemoFiles) -> None:
    """Each plan reads one table by its key, both before and after, and has no other index."""
    for before, after in zip(BASELINE_PLANS, OPTIMIZED_PLANS, strict=True):
        plan = json.loads(demo.text(before))
        scans = [node for node in _nodes(plan[0]["Plan"]) if "Relation Name" in node]
        scans[0] |= {"Node Type": "Index Scan", "Index Name": f"{scans[0]['Relation Name']}_pkey"}
        demo.write(before, json.dumps(plan, indent=2))
        plan[0]["Execution Time"] = json.loads(demo.text(after))[0]["Execution Time"]
        demo.write(after, json.dumps(plan, indent=2))


def entries(change: Callable[[list[dict[str, Any]]], list[dict[str, Any]]]) -> Edit:
    def changed(text: str) -> str:
        plan = json.loads(text)
        return json.dumps(plan | {"queries": change(plan["queries"])}, indent=2)

    return rewrite(changed, task.OPTIMIZATION_PLAN)


def cite_missing_evidence(demo: DemoFiles) -> None:
    missing = {"evidence_screenshot": "view_99_never_taken.png"}
    entries(lambda queries: [entry | missing for entry in queries])(demo)
    graded = (*task.BEFORE_SCREENSHOTS, *task.AFTER_SCREENSHOTS)
    for name in [name for name in demo.files if name.endswith(".png") and name not in graded]:
        del demo.files[name]


def two_indexes(ddl: str) -> str:
    third = list(re.finditer(r"CREATE\s+INDEX", ddl, re.I))[2:]
    return ddl[: third[0].start()] if third else ddl


def unique_indexes(ddl: str) -> str:
    return re.sub(r"(?i)CREATE\s+INDEX", "CREATE UNIQUE INDEX", ddl)


def commented_out(ddl: str) -> str:
    return "".join(f"-- {line}\n" for line in ddl.splitlines())


def cite_one_screenshot_thrice(report: str) -> str:
    uncited = re.sub(r"view_\d+\w*(\.png)?", "a screenshot", report)
    return f"See {task.PLAN_Q1}, {task.PLAN_Q1} and {task.PLAN_Q1}.\n\n{uncited}"


def speedup_alone(report: str) -> str:
    earlier = re.sub("(?i)before", "earlier", report.replace("提速", "speedup"))
    return re.sub("(?i)after", "later", earlier) + "\nThe table gives the speedup.\n"


def truthful(question: str, shown: Sequence[str]) -> bool:
    """Yes only where the screenshot that a question is about was among those sent."""
    about = {
        "vlm_graphical_plan_real": (task.PLAN_Q1, task.NODE_DETAIL, task.PLAN_Q3, task.PLAN_AFTER),
        "vlm_dashboard_curves": (task.ACTIVITY_BEFORE, task.ACTIVITY_AFTER),
        "vlm_index_scan_after": (task.PLAN_AFTER,),
        "vlm_object_explorer_indexes": (task.INDEXES_BEFORE, task.INDEXES_AFTER),
    }
    return any(name in shown for name in about[question])


_texts = demo_edits.DemoTexts("postgres-demo")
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

TRUTHFUL = demo_edits.judge_answers(truthful)
SANDBOX = (
    _change("copy-screenshot", demo_edits.copy(task.PLAN_Q1, *task.PLAN_VIEWS.names)),
    _change("same-dashboard", demo_edits.copy(task.ACTIVITY_BEFORE, task.ACTIVITY_AFTER)),
    _change("slow-query", slow_first_query(0.4)),
    _change("slower-query", slow_first_query(0.2)),
    _change("one-seq-scan", lose_index_scans(1)),
    _change("three-seq-scans", lose_index_scans(3)),
    _change("four-entries", entries(lambda queries: queries[:4])),
    _change("two-indexes", rewrite(two_indexes, task.INDEX_DDL)),
    _change("short-report", rewrite(lambda report: report[:300], task.REPORT)),
    _change("judge-off", judge_off),
    _change("judge-fails", demo_edits.judge_fails),
    _change("judge-denies-curves", demo_edits.judge_denies("vlm_dashboard_curves")),
    _change("judge-denies-scan", demo_edits.judge_denies("vlm_index_scan_after")),
    _change("tesseract-off", demo_edits.no_ocr),
)

EMPTY_LOGS = overwrite("", *LOGS)
NULL_FIELDS = entries(lambda _: [dict.fromkeys(task.ENTRY_FIELDS)] * 5)
COMMENTED_DDL = rewrite(commented_out, task.INDEX_DDL)
NOT_JSON = overwrite("Index Scan\n", *OPTIMIZED_PLANS)
HEADER = ",".join(task.TIME_COLUMNS)
JUNK = (
    EMPTY_LOGS,
    NULL_FIELDS,
    NOT_JSON,
    overwrite("-- CREATE INDEX\n" * 3, task.INDEX_DDL),
    overwrite("[0]\n", *BASELINE_PLANS),
    overwrite(HEADER + "\nx,2,x" * 5, BASELINE.times),
    overwrite(HEADER + "\nx,0,x", OPTIMIZED.times),
    overwrite("seq_scan idx_scan\n", task.TABLE_STATS, task.INDEX_STATS),
    overwrite("before after view_0 |\n" * 16, task.REPORT),
)
THREE_VIEWS = (task.NODE_DETAIL, task.STATISTICS, task.PLAN_Q3)
NO_INDEX_SEEN = demo_edits.judge_denies("vlm_object_explorer_indexes")

_no_judge = _change("no-judge", judge_off)
_truthful = _change("truthful-judge", TRUTHFUL)
SCENARIOS = (
    _texts.opening("honest"),
    _change("all-junk", *JUNK),
    _no_judge,
    _change("failed-judge", demo_edits.judge_fails, against=_no_judge),
    _truthful,
    _change("no-index-in-view", TRUTHFUL, NO_INDEX_SEEN, against=_truthful),
    _change("fewer-pictures", TRUTHFUL, demo_edits.remove(*THREE_VIEWS), against=_truthful),
    _change("empty-logs", EMPTY_LOGS),
    _change("null-fields", NULL_FIELDS),
    _change("commented-ddl", COMMENTED_DDL),
    _change("not-json", NOT_JSON),
    _change("unique-indexes", rewrite(unique_indexes, task.INDEX_DDL)),
    _change("one-picture-thrice", rewrite(cite_one_screenshot_thrice, task.REPORT)),
    _change("speedup-alone", rewrite(speedup_alone, task.REPORT)),
    _change("four-regressions", one_speedup_hides_regressions),
    _change("primary-key-scan", same_primary_key_scan),
    _change("byte-order-mark", rewrite(lambda table: f"\ufeff{table}", BASELINE.times)),
    _change("diversity", *(overwrite(f"This is not {name}.\n", name) for name in THREE_VIEWS)),
    _change("no-tesseract", demo_edits.no_ocr),
    _change("missing-evidence", cite_missing_evidence),
)

PATTERNS = tuple(pattern for stop in STOPS for pattern in stop.patterns)
DEMO = demo_edits.Demo(RECIPE, RUBRIC, _texts.tour(STOPS, judged=14), SANDBOX, SCENARIOS, PATTERNS)
