"""The demo of the flame graph grader: its tour, its sandbox and its quirks."""

import re
from collections.abc import Callable, Sequence

from recipes.core.system.problems import Problem
from recipes.pyspy import deliverables as task
from recipes.pyspy.hotspots import hotspots_line
from recipes.pyspy.recipe import RECIPE
from recipes.pyspy.rubric.table import RUBRIC
from recipes.review.demo import demo_edits
from recipes.review.demo.demo_edits import Edit, TourStop, judge_off, overwrite, rewrite

_texts = demo_edits.DemoTexts("pyspy-demo")
_change = _texts.change

Pairs = Sequence[tuple[str, float]]


def _line(change: Callable[[Pairs], Pairs]) -> Edit:
    """Write the report's three hotspots again."""

    def changed(report: str) -> str:
        pairs = [(claim.name, claim.percent) for claim in hotspots_line.claims(report)[:3]]
        if len(pairs) < 3:
            raise Problem(f"This needs three hotspots that the grader can read in {task.REPORT}.")
        line = ", ".join(f"{name}={percent:g}%" for name, percent in change(pairs))
        return report.replace(hotspots_line.listed(report) or "", line, 1)

    return rewrite(changed, task.REPORT)


def _order(*places: int) -> Edit:
    """The names change places, and the percentages stay in descending order."""
    return _line(lambda pairs: [(pairs[at][0], pairs[n][1]) for n, at in enumerate(places)])


def _names(*forms: str) -> Edit:
    return _line(lambda pairs: [(forms[n].format(p[0]), p[1]) for n, p in enumerate(pairs)])


def _percentages(*figures: float) -> Edit:
    return _line(lambda pairs: [(p[0], figures[n]) for n, p in enumerate(pairs)])


def _farthest_allowed(pairs: Pairs) -> Pairs:
    """Within the grader's range, and as far from the truth as that leaves room for."""
    least, most = task.PERCENT_RANGE
    return [
        (name, least + n / 2 if percent > (least + most) / 2 else most - n)
        for n, (name, percent) in enumerate(pairs)
    ]


def _line_alone(report: str) -> str:
    return "".join(re.findall(r"(?i)top_hotspots.*", report)[:1]) + "\nSee the screenshot.\n"


def _filler(least: int) -> str:
    return "junk\n" * (least // 5 + 1)


STOPS = (
    TourStop("profile", (2,), (task.PROFILE,)),
    TourStop("picture", (3,), (task.SCREENSHOT,)),
    TourStop("report", (1, 4, 5, 6, 7), (task.REPORT,)),
)

SANDBOX = (
    _change("swap-hotspots", _order(1, 0, 2)),
    _change("misname-one", _names("{}", "{}", "something_else")),
    _change("out-of-range", _percentages(60, 15, 5)),
    _change("short-explanation", rewrite(_line_alone, task.REPORT)),
    _change("small-profile", rewrite(lambda profile: profile[:4000], task.PROFILE)),
    _change("small-picture", overwrite("A placeholder.\n", task.SCREENSHOT)),
    _change("judge-off", judge_off),
    _change("judge-fails", demo_edits.judge_fails),
    _change("judge-denies-graph", demo_edits.judge_denies("vlm_is_speedscope_flamegraph")),
    _change("judge-denies-widths", demo_edits.judge_denies("vlm_three_hotspots_visible")),
    _change("judge-denies-names", demo_edits.judge_denies("vlm_three_names_visible")),
)

JUNK_PROFILE = overwrite(_filler(task.PROFILE_BYTES), task.PROFILE)
JUNK_SCREENSHOT = overwrite(_filler(task.SCREENSHOT_BYTES), task.SCREENSHOT)
WRONG_NAMES = _names("wrong", "also_wrong", "wrong_again")

_no_judge = _change("no-judge", judge_off)
_wrong_names_unjudged = _change("wrong-names-unjudged", WRONG_NAMES, judge_off, against=_no_judge)
SCENARIOS = (
    _texts.opening("honest"),
    _no_judge,
    _change("failed-judge", demo_edits.judge_fails, against=_no_judge),
    _change("junk-profile", JUNK_PROFILE),
    _change("all-junk", JUNK_PROFILE, JUNK_SCREENSHOT, judge_off, against=_no_judge),
    _change("beyond-tolerance", _line(_farthest_allowed)),
    _wrong_names_unjudged,
    _change("wrong-names", WRONG_NAMES, against=_wrong_names_unjudged),
    _change("backticks", _names(*["`{}`"] * 3)),
    _change("bold", _names(*["**{}**"] * 3)),
    _change("listcomp", _names("<listcomp>", "{}", "{}")),
    _change("class-method", _names(*["NoSuchClass.{}"] * 3)),
    _change("equal-percentages", _percentages(27.4, 27.1, 26.6)),
)

PATTERNS = tuple(pattern for stop in STOPS for pattern in stop.patterns)
DEMO = demo_edits.Demo(RECIPE, RUBRIC, _texts.tour(STOPS, judged=8), SANDBOX, SCENARIOS, PATTERNS)
