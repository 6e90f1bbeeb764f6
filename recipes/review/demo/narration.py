"""What the demo says about a result, on the screen and as text."""

from recipes.core.grading.gains import binding_cap, criterion_weights, points
from recipes.core.grading.scorecard import Scorecard
from recipes.review.demo.demo_edits import Change, Demo
from recipes.review.demo.playing import ScenarioResult

MAX_MOVED = 3
SIGNS = {"added": "+", "changed": "~", "removed": "−"}


def score_change(result: ScenarioResult) -> str:
    """Such as `1.000 → 0.350 (simulated verdict)`."""
    card = result.card
    was = f"{_figure(result.before)} → " if result.compared else ""
    basis = f" ({card.basis})" if card.basis else ""
    return f"{was}{_figure(card)}{'…' if card.unread else ''}{basis}"


def _figure(card: Scorecard) -> str:
    return "none" if card.automated_score is None else points(card.automated_score)


def verdict(result: ScenarioResult) -> str:
    """Why the score is what it is."""
    card, before = result.card, result.before
    if card.unread:
        return "Reading the screenshots: it may yet rise."
    if card.failure:
        return card.failure
    if result.moved:
        more = len(result.moved[MAX_MOVED:])
        return "; ".join(result.moved[:MAX_MOVED]) + (f"; and {more} more keys" if more else "")
    altered = any(change.how != "added" for change in result.file_changes)
    if card.by_key:
        altered = result.compared and bool(result.file_changes) and not before.failure
    checks = [key for key in card.scores if not key.endswith("_bytes")]
    if altered and all(card.scores[key] == before.scores.get(key) for key in checks):
        return "The grader notices nothing."
    if cap := card.binding_cap:
        return f"Held at {cap.limit:.2f}, down from {points(card.uncapped or 0)}: {cap.reason}."
    if card.uncapped and card.uncapped > 1:
        return f"That is {points(card.uncapped)}, cut to 1."
    return ""


def worth(demo: Demo, stop: Change) -> str:
    """What the criteria of a stop of the tour are worth."""
    found = [each for each in criterion_weights(demo.rubric) if each.criterion.id in stop.criteria]
    if not found:
        return ""
    numbers = ", ".join(str(each.criterion.id) for each in found)
    share = sum(each.share for each in found)
    subject = f"Criteria {numbers} are" if found[1:] else f"Criterion {numbers} is"
    worth = points(share)
    if demo.rubric.vision and stop is not demo.tour[-1]:
        alone = points(share / demo.rubric.vision.work_weight)
        worth = f"{alone}, or {worth} once a judge takes its share"
    limits = [cap.limit for each in found if (cap := binding_cap(each.lost))]
    capped = f" Failing it holds the score to {min(limits):.2f}." if limits else ""
    return f"{subject} worth {worth}.{capped}"


def missing_note(demo: Demo, stop: Change, result: ScenarioResult) -> str:
    """For a stop of the tour whose deliverable the user's results lack."""
    lacking = bool(stop.criteria) and stop in demo.tour[:-1] and not result.file_changes
    return "These results don't have it yet, so nothing moves." if lacking else ""
