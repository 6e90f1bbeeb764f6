"""For "what if" questions: the scores that must change when others do."""

from recipes.core.grading.rubric import Scores

FROM_THE_LINE = ("names_pass", "order_pass", "pcts_in_range", "pcts_distinct")


def implied(was: Scores, now: Scores) -> Scores:
    scores = dict(now)
    if now["report_exists"] < was["report_exists"]:
        scores |= dict.fromkeys(FROM_THE_LINE, 0.0)
    elif any(now[key] for key in FROM_THE_LINE):
        scores["report_exists"] = 1.0
    # A name in the right place is a right name.
    if now["order_pass"] > was["order_pass"]:
        scores["names_pass"] = max(now["names_pass"], now["order_pass"])
    scores["order_pass"] = min(scores["order_pass"], scores["names_pass"])
    if not now["flame_png"]:
        scores.pop("judge_method", None)  # with no screenshot, the grader asks no judge
    return scores
