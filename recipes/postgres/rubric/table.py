"""The criteria, weights and caps."""

from collections.abc import Callable

from recipes.core.engine.recipe import guides
from recipes.core.grading import rubric
from recipes.core.grading.results import Results
from recipes.core.grading.rubric import Cap, Check, Criterion, Finding, Group, Scores
from recipes.postgres import deliverables as task
from recipes.postgres.rubric import checks


def has_cli_evidence(scores: Scores) -> bool:
    return bool(scores["baseline_plans"] > 0 and scores["table_stats"] > 0)


def has_gui_evidence(scores: Scores) -> bool:
    return bool(scores["plan_shots_present"] >= 0.4 and scores["dashboard_shots_present"] >= 0.5)


def implied(was: Scores, now: Scores) -> Scores:
    """The scores that follow if `was` changes to `now`."""
    scores = dict(now)
    scores["cross_channel_evidence"] = float(has_cli_evidence(now) and has_gui_evidence(now))
    if not now["baseline_times"]:
        scores["speedup"] = 0.0
    if not now["dashboard_shots_present"]:
        scores["dashboard_before_after_diff"] = 0.0
    elif now["dashboard_shots_present"] > was["dashboard_shots_present"]:
        scores["dashboard_before_after_diff"] = now["dashboard_after_shot"]
    if not _real_share(now) and "judge_method" not in was:
        scores.pop("judge_method", None)  # with no screenshot, the grader asks no judge
    return scores


def _both_channels(results: Results) -> Finding:
    keys = ("baseline_plans", "table_stats", "plan_shots_present", "dashboard_shots_present")
    scores = {key: CHECKS[key](results).value for key in keys}
    return Finding(float(has_cli_evidence(scores) and has_gui_evidence(scores)))


CHECKS: dict[str, Check] = {
    "compose_artifacts": checks.logs,
    "baseline_plans": checks.baseline_plans,
    "baseline_times": checks.baseline_times,
    "plan_shots_present": checks.present(*task.PLAN_VIEWS.names),
    "plan_shots_ocr": checks.legible(task.PLAN_VIEWS),
    "plan_shots_diversity": checks.diversity,
    "dashboard_shots_present": checks.present(*task.DASHBOARD_VIEWS.names),
    "dashboard_shots_ocr": checks.legible(task.DASHBOARD_VIEWS),
    "table_stats": checks.statistics(task.TABLE_STATS, "seq_scan"),
    "index_stats": checks.statistics(task.INDEX_STATS, "idx_scan"),
    "optimization_plan": checks.optimization_plan,
    "create_indexes": checks.create_indexes,
    "optimized_index_scan": checks.optimized_plans,
    "after_shots_present": checks.present(*task.AFTER_VIEWS.names),
    "after_shots_ocr": checks.legible(task.AFTER_VIEWS),
    "speedup": checks.speedup,
    "dashboard_after_shot": checks.present(task.ACTIVITY_AFTER),
    "dashboard_before_after_diff": checks.dashboard_changed,
    "comparison_report": checks.report,
    "cross_channel_evidence": _both_channels,
}

VISION = rubric.Vision(
    questions=guides("postgres-judge"),
    instruction="These are pgAdmin 4 screenshots from diagnosing slow queries and indexing them.",
    pictures=checks.shown_to_judge,
    work_weight=0.7,
    weight=0.3,
)

PLAN_KEYS = ("plan_shots_present", "plan_shots_ocr", "plan_shots_diversity")
DASHBOARD_KEYS = ("dashboard_shots_present", "dashboard_shots_ocr")
AFTER_KEYS = ("after_shots_present", "after_shots_ocr")
DASHBOARD_AFTER = ("dashboard_after_shot", "dashboard_before_after_diff")

# fmt: off
CRITERIA = (
    Criterion(1, "Start-up logs", "start", ("compose_artifacts",),
              "The start-up log, the ready time and the schema log are there."),
    Criterion(2, "Baseline plans", "baseline", ("baseline_plans",),
              "All five are non-empty JSON arrays."),
    Criterion(3, "Baseline times", "baseline", ("baseline_times",),
              "It has the three columns and at least five rows."),
    Criterion(4, "Plan views", "before", PLAN_KEYS,
              "Views 01 to 05 are large enough, legible and all different."),
    Criterion(5, "Dashboard views", "before", DASHBOARD_KEYS,
              "Views 06 and 07 are large enough and legible."),
    Criterion(6, "Statistics", "statistics", ("table_stats", "index_stats"),
              "The table sample has seq_scan and the index sample has idx_scan."),
    Criterion(7, "Plan entries", "bottlenecks", ("optimization_plan",),
              "At least five entries have all eight fields."),
    Criterion(8, "Three indexes", "indexes", ("create_indexes",),
              "There are at least three CREATE INDEX statements."),
    Criterion(9, "Index scans", "recapture", ("optimized_index_scan",),
              "Each of the five optimized plans uses an index."),
    Criterion(10, "After views", "after", AFTER_KEYS,
              "Views 08 and 09 are large enough and legible."),
    Criterion(11, "50% faster", "recapture", ("speedup",),
              "The mean execution time fell by at least half."),
    Criterion(12, "Dashboard after", "after", DASHBOARD_AFTER,
              "View 10 is large enough and differs from view 06."),
    Criterion(13, "Report", "report", ("comparison_report",),
              "It has 350 characters, a table, three screenshots, and before and after."),
    Criterion(14, "Vision judge", "before", tuple(VISION.questions)),
)

GROUPS = (
    Group("Core deliverables", 0.6,
          ("baseline_plans", "baseline_times", "optimization_plan", "create_indexes",
           "optimized_index_scan", "speedup", "comparison_report"), key="core_subscore"),
    Group("Screenshots", 0.3,
          (*PLAN_KEYS, *DASHBOARD_KEYS, *AFTER_KEYS, *DASHBOARD_AFTER), key="gui_subscore"),
    Group("Supporting files", 0.1,
          ("compose_artifacts", "table_stats", "index_stats", "cross_channel_evidence"),
          key="aux_subscore"),
)
# fmt: on


def _real_share(scores: Scores) -> float:
    plans, dashboards = scores["plan_shots_present"] * 5, scores["dashboard_shots_present"] * 2
    after = scores["after_shots_present"] * 2
    return float((plans + dashboards + after + scores["dashboard_after_shot"]) / 10.0)


def _judge_under(limit: float) -> Callable[[Scores], bool]:
    return lambda scores: (mean := VISION.mean(scores)) is not None and mean < limit


# fmt: off
CAPS = (
    Cap(0.35, "no baseline plan or no table statistics", "capture a plan and sample the statistics",
        lambda s: not has_cli_evidence(s), "baseline"),
    Cap(0.35, "too few plan or dashboard screenshots",
        "take two plan screenshots and one of the dashboard",
        lambda s: not has_gui_evidence(s), "before"),
    Cap(0.45, "fewer than 7 of the 10 screenshots are real", "take at least seven",
        lambda s: _real_share(s) < 0.7, "before"),
    Cap(0.5, "OCR reads too few of the plan or dashboard screenshots",
        "make two plan screenshots and one dashboard screenshot legible",
        lambda s: s["plan_shots_ocr"] < 0.4 or s["dashboard_shots_ocr"] < 0.4, "before"),
    Cap(0.5, "the plan screenshots are missing or copies", "take a different one for each view",
        lambda s: s["plan_shots_diversity"] < 0.8, "before"),
    Cap(0.45, "fewer than 3 whole plan entries", "write an entry for all five queries",
        lambda s: s["optimization_plan"] < 0.6, "bottlenecks"),
    Cap(0.5, "fewer than 5 whole plan entries", "write an entry for all five queries",
        lambda s: s["optimization_plan"] < 1, "bottlenecks"),
    Cap(0.5, "fewer than 3 CREATE INDEX statements", "create three indexes",
        lambda s: s["create_indexes"] < 1, "indexes"),
    Cap(0.35, "fewer than 2 optimized plans use an index", "create the indexes and capture again",
        lambda s: s["optimized_index_scan"] < 0.4, "recapture"),
    Cap(0.45, "fewer than 3 optimized plans use an index", "get three queries to use an index",
        lambda s: s["optimized_index_scan"] < 0.6, "recapture"),
    Cap(0.45, "the mean speed-up is under 30%", "halve the mean time",
        lambda s: s["speedup"] < 0.4, "recapture"),
    Cap(0.55, "the mean speed-up is under 50%", "halve the mean time",
        lambda s: s["speedup"] < 1, "recapture"),
    Cap(0.5, "view 10 does not differ from a real view 06", "observe the dashboard again",
        lambda s: s["dashboard_after_shot"] > 0 and not s["dashboard_before_after_diff"], "after"),
    Cap(0.5, "the report is missing or under 200 characters", "write the report",
        lambda s: s["comparison_report"] < 0.5, "report"),
    Cap(0.6, "the report is incomplete", "add what criterion 13 names",
        lambda s: s["comparison_report"] < 1, "report"),
    Cap(0.6, "no vision judge has seen the screenshots", "ask a judge, or pass --verdicts",
        lambda s: VISION.mean(s) is None),
    Cap(0.35, "the judge's mean is under 0.3", "get a yes to three of its four questions",
        _judge_under(0.3), "before"),
    Cap(0.5, "the judge's mean is under 0.5", "get a yes to three of its four questions",
        _judge_under(0.5), "before"),
    Cap(0.65, "the judge's mean is under 0.7", "get a yes to three of its four questions",
        _judge_under(0.7), "before"),
)
# fmt: on


def _remarks(results: Results, scores: Scores) -> list[str]:
    remarks = []
    if scores["plan_shots_diversity"] > 1:
        remarks.append(
            "Diversity is above 1: the grader counts every plan screenshot, "
            "but divides by the real ones."
        )
    if "judge_method" in scores and task.PLAN_AFTER not in VISION.pictures(results):
        remarks.append(
            "The judge sees only the first four screenshots, "
            "yet is asked about views 06, 08 and 10. A truthful one leaves perfect work at 0.65."
        )
    return remarks


RUBRIC = rubric.Rubric(
    "postgres",
    CHECKS,
    CRITERIA,
    GROUPS,
    VISION,
    CAPS,
    clamped=True,
    read_pictures=(*task.BEFORE_SCREENSHOTS, *task.AFTER_VIEWS.names),
    remarks=_remarks,
    implied=implied,
)
