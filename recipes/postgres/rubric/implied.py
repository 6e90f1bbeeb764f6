"""The scores that follow when others are supposed to change."""

from recipes.core.grading.rubric import Scores

PICTURES = (
    "plan_shots_present", "dashboard_shots_present", "after_shots_present", "dashboard_after_shot",
)  # fmt: skip


def has_cli_evidence(scores: Scores) -> bool:
    return bool(scores["baseline_plans"] > 0 and scores["table_stats"] > 0)


def has_gui_evidence(scores: Scores) -> bool:
    return bool(scores["plan_shots_present"] >= 0.4 and scores["dashboard_shots_present"] >= 0.5)


def implied(was: Scores, now: Scores) -> Scores:
    scores = dict(now)
    scores["cross_channel_evidence"] = float(has_cli_evidence(now) and has_gui_evidence(now))
    if not now["baseline_times"]:
        scores["speedup"] = 0.0
    if not now["dashboard_shots_present"]:
        scores["dashboard_before_after_diff"] = 0.0
    elif now["dashboard_shots_present"] > was["dashboard_shots_present"]:
        scores["dashboard_before_after_diff"] = now["dashboard_after_shot"]
    if not any(now[key] for key in PICTURES) and "judge_method" not in was:
        scores.pop("judge_method", None)  # with no picture, the grader asks no judge
    return scores
