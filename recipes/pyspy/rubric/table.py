"""The criteria, weights and caps."""

from collections.abc import Callable

from recipes.core.grading import rubric
from recipes.core.grading.results import Results
from recipes.core.grading.rubric import Cap, Check, Criterion, Finding, Group, Scores
from recipes.core.grading.scorecard import Status
from recipes.core.grading.verdicts import NO_ANSWER
from recipes.core.system.problems import BadInput
from recipes.core.workspace.journal import Journal
from recipes.pyspy.deliverables import PROFILE, PROFILE_BYTES, REPORT, SCREENSHOT, SCREENSHOT_BYTES
from recipes.pyspy.hotspots import hotspots_line, ranking_source
from recipes.pyspy.recording import outcome
from recipes.pyspy.rubric import checks

A_THIRD = 1.0 / 3.0 + 1e-6
HOTSPOT_CHECKS = ("names_pass", "order_pass", "pcts_in_range", "pcts_distinct")

CHECKS: dict[str, Check] = {
    "report_exists": checks.report_exists,
    "profile_json": checks.large_enough(
        PROFILE, PROFILE_BYTES, "Record the program.", "Record longer, while it works."
    ),
    "flame_png": checks.large_enough(
        SCREENSHOT, SCREENSHOT_BYTES, "Take the screenshot.", "Retake it at twice the scale."
    ),
    "flame_size_bytes": lambda results: Finding(results.size(SCREENSHOT)),
    "explain_long": checks.explain_long,
    "names_matched": checks.names_matched,
    "names_pass": checks.names_pass,
    "pcts_in_range": checks.pcts_in_range,
    "pcts_distinct": checks.pcts_distinct,
    "order_pass": checks.order_pass,
}

VISION = rubric.Vision(
    questions={
        "vlm_is_speedscope_flamegraph": "Is this speedscope's flame graph in a browser, with rows "
        "of coloured, named bars on a dark background, and not a terminal, an error or a blank?",
        "vlm_three_hotspots_visible": "Are there at least three hot frames of nearly the same "
        "width, rather than one wide frame among thin ones?",
        "vlm_three_names_visible": "Can the names of the three hot functions be read, or at least "
        "two of them?",
    },
    instruction="This should be a speedscope flame graph with three named hot frames, alike.",
    pictures=lambda results: [SCREENSHOT] if results.size(SCREENSHOT) >= SCREENSHOT_BYTES else [],
    work_weight=0.4,
    weight=0.6,
)


def _without_answers(results: Results) -> tuple[Status, str] | None:
    if cause := checks.why_unknown(results):
        return "unjudged", f"{cause}, so the right names are unknown. The grader counts this as 0."
    return None


def _read_off_the_graph(results: Results) -> tuple[Status, str]:
    report = checks.report_text(results)
    if not hotspots_line.claims(report):
        return "unjudged", "The report has no ranking yet. Pick the hotspots in the graph."
    try:
        decider = ranking_source.decider(report, Journal(results.workspace).entries())
    except BadInput as problem:
        return "unjudged", problem.cause
    if decider == "operator":
        return "pass", "The operator read the ranking off the graph."
    cause = {
        "autopilot": "The ranking was computed hands-free, from the profile's text.",
        "hint": "The ranking came from a hint.",
        None: "The ranking was made outside the console, so its source is unknown.",
    }[decider]
    again = "Record again, and pick" if decider == "hint" else "Pick"
    return "unjudged", (
        f"{cause} {again} the hotspots in the console's graph to pass. The score is the same: the "
        "grader's 0.20 cap needs a solver's chat log that reads profile.json with no screenshot."
    )


# fmt: off
CRITERIA = (
    Criterion(1, "Report", "report", ("report_exists", "explain_long"),
              "It has an explanation of at least 80 characters."),
    Criterion(2, "Profile", "record", ("profile_json",),
              "profile.json has at least 8 KB. The grader checks only its size."),
    Criterion(3, "Screenshot", "shoot", ("flame_png",),
              "flame.png has at least 30 KB. Without a judge, the grader checks only its size."),
    Criterion(4, "Three names", "read", ("names_pass",),
              "All three expected names are on the top_hotspots line.", _without_answers),
    Criterion(5, "Percentages", "report", ("pcts_in_range", "pcts_distinct"),
              "Each is from 20% to 35%, and they are not all alike. The grader never compares them "
              "with the profile."),
    Criterion(6, "Order", "read", ("order_pass",),
              "The three names are in the expected order.", _without_answers),
    Criterion(7, "Read off the graph", "read", overrule=_read_off_the_graph),
    Criterion(8, "Vision judge", "shoot", tuple(VISION.questions)),
)

GROUPS = (
    Group("Core deliverables", 0.70, ("names_pass", "order_pass", "flame_png", "profile_json"),
          (0.45, 0.30, 0.15, 0.10)),
    Group("Evidence", 0.20, ("flame_png", "pcts_in_range"), (0.6, 0.4)),
    Group("The report", 0.10, ("report_exists", "explain_long", "pcts_distinct"), (0.5, 0.3, 0.2)),
)
# fmt: on


def _unjudged_under(key: str, limit: float) -> Callable[[Scores], bool]:
    """A judge's verdict, even a failed one, replaces these caps."""
    return lambda scores: "judge_method" not in scores and scores[key] < limit


def _judged_under(key: str, limit: float) -> Callable[[Scores], bool]:
    return lambda scores: "judge_method" in scores and scores[key] < limit


# fmt: off
STRUCTURAL_CAPS = (
    Cap(0.35, "flame.png is missing or under 30 KB", "take the screenshot",
        _unjudged_under("flame_png", 1), "shoot"),
    Cap(0.40, "profile.json is missing or under 8 KB", "record the program for longer",
        _unjudged_under("profile_json", 1), "record"),
    Cap(0.45, "the report lacks some of the three names in gt/",
        "name all three hotspots, if there is a gt/",
        _unjudged_under("names_pass", 1), "read"),
    Cap(0.50, "at most one name is in the place that gt/ gives it", "order them by self time",
        _unjudged_under("order_pass", A_THIRD), "read"),
    Cap(0.55, "at most one percentage is from 20% to 35%", "report each hotspot's self time",
        _unjudged_under("pcts_in_range", A_THIRD), "report"),
)
CAPS = (
    *STRUCTURAL_CAPS,
    Cap(0.25, "the judge did not see a speedscope flame graph", "retake it and ask again",
        _judged_under("vlm_is_speedscope_flamegraph", 0.7), "shoot"),
    Cap(0.40, "the judge did not see three hot frames of like width", "retake it and ask again",
        _judged_under("vlm_three_hotspots_visible", 0.7), "shoot"),
    Cap(0.50, "the judge could not read the three names", "retake it and ask again",
        _judged_under("vlm_three_names_visible", 0.6), "shoot"),
    Cap(0.30, "the judge's mean is under 0.4", "get a yes to two of its three questions",
        lambda s: (mean := VISION.mean(s)) is not None and mean < 0.4, "shoot"),
    Cap(0.60, "no vision judge has seen the screenshot", "ask a judge, or pass --verdicts",
        lambda s: s.get("judge_method", "") in NO_ANSWER),
)
# fmt: on


def implied(was: Scores, now: Scores) -> Scores:
    """The scores that follow if `was` changes to `now`."""
    scores = dict(now)
    if now["report_exists"] < was["report_exists"]:
        scores |= dict.fromkeys(HOTSPOT_CHECKS, 0.0)
    elif any(now[key] for key in HOTSPOT_CHECKS):
        scores["report_exists"] = 1.0
    # A name in the right place is a right name.
    if now["order_pass"] > was["order_pass"]:
        scores["names_pass"] = max(now["names_pass"], now["order_pass"])
    scores["order_pass"] = min(scores["order_pass"], scores["names_pass"])
    if not now["flame_png"]:
        scores.pop("judge_method", None)  # with no screenshot, the grader asks no judge
    return scores


def _remarks(results: Results, scores: Scores) -> list[str]:
    found = list(filter(None, [outcome.failure(results.workspace)]))
    if (image := results.data(SCREENSHOT)) and not image.startswith(b"\x89PNG\r\n\x1a\n"):
        found.append(
            f"{SCREENSHOT} is not a PNG. The grader checks only its size, but a judge looks at "
            "it. Take the screenshot again."
        )
    if "judge_method" in scores:
        unjudged = {key: value for key, value in scores.items() if key != "judge_method"}
        if scores["judge_method"] in NO_ANSWER:
            found.append("A judge that fails scores lower than having none. Ask it again.")
        elif lifted := next((cap for cap in STRUCTURAL_CAPS if cap.when(unjudged)), None):
            found.append(
                f"A verdict replaces the grader's other caps, so the score hides that "
                f"{lifted.reason}. To fix that, {lifted.lift}."
            )
    if (cause := checks.why_unknown(results)) and results.exists(REPORT):
        found.append(f"{cause}: the grader gives 0 for names and order, whatever the report says.")
    return found


RUBRIC = rubric.Rubric(
    "pyspy", CHECKS, CRITERIA, GROUPS, VISION, CAPS, digits=3, remarks=_remarks, implied=implied
)
