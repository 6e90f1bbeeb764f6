"""What each criterion is worth and what fixing it would gain, found by rescoring."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from recipes.core.grading.rubric import Cap, Criterion, Group, Rubric, ScoreBreakdown, Scores
from recipes.core.grading.scorecard import CriterionResult, Scorecard

NEGLIGIBLE = 5e-4
"""Less than this does not show in three digits."""


@dataclass(frozen=True)
class CriterionWeight:
    criterion: Criterion
    share: float
    """Of the score, when a judge has answered and no cap holds."""
    lost: ScoreBreakdown
    """Otherwise perfect work, when this criterion's checks are all zero."""
    lost_unjudged: ScoreBreakdown
    """The same, with no judge."""


@dataclass(frozen=True)
class Gain:
    criterion: CriterionResult
    now: float
    """From fixing this criterion alone."""
    last: float
    """From fixing it when every other one has been fixed."""
    lifts: tuple[Cap, ...]
    held_by: Cap | None
    """The cap that would still hold the score down."""
    waits_for: tuple[int, ...] = ()
    """The criteria that would each lift that cap."""

    @property
    def note(self) -> str:
        parts = []
        if self.lifts:
            limits = list(dict.fromkeys(f"{cap.limit:.2f}" for cap in self.lifts))
            caps = "caps" if len(limits) > 1 else "cap"
            parts.append(f"Lifts the {caps} at {', '.join(limits)}.")
        if self.now <= -NEGLIGIBLE:
            parts.append("The grader scores the fault higher than the fix.")
        elif cap := self.held_by:
            opening = "Then held" if self.now >= NEGLIGIBLE else "Held"
            others = " or ".join(map(str, self.waits_for))
            until = f" until {others} is fixed" if others else f", as {cap.reason}"
            parts.append(f"{opening} at {cap.limit:.2f}{until}.")
        elif self.now < NEGLIGIBLE:
            waits = self.last >= NEGLIGIBLE
            parts.append("It counts once others are fixed." if waits else "It carries no points.")
        return " ".join(parts)


def points(value: float) -> str:
    """Three decimals. Halves round up whatever the floating-point error."""
    return f"{value + 1e-9:.3f}"


def shares(group: Group) -> dict[str, float]:
    """What each of a group's checks adds to the work at full marks."""
    weights = group.weights or [1 / len(group.keys)] * len(group.keys)
    return {key: group.weight * weight for key, weight in zip(group.keys, weights, strict=True)}


def criterion_weights(rubric: Rubric) -> list[CriterionWeight]:
    by_key: dict[str, float] = {}
    work_weight = 1.0
    if vision := rubric.vision:
        by_key = dict.fromkeys(vision.questions, vision.weight / len(vision.questions))
        work_weight = vision.work_weight
    for group in rubric.groups:
        for key, share in shares(group).items():
            by_key[key] = by_key.get(key, 0.0) + work_weight * share
    perfect: Scores = {**dict.fromkeys(by_key, 1.0), "judge_method": "vlm"}
    found = []
    for criterion in rubric.criteria:
        lost = _with_scores(rubric, perfect, criterion.keys, 0.0)
        share = sum(by_key.get(key, 0.0) for key in criterion.keys)
        unjudged = {key: value for key, value in lost.items() if key != "judge_method"}
        found.append(CriterionWeight(criterion, share, rubric.tally(lost), rubric.tally(unjudged)))
    return found


def gains(rubric: Rubric, card: Scorecard) -> list[Gain]:
    """The open criteria, the most rewarding first. A judge's verdict stays as it is."""
    open_criteria = [each for each in card.criteria if each.status != "pass"]
    present = rubric.tally(card.scores)
    found = []
    for criterion in open_criteria:
        fixed = _with_scores(rubric, card.scores, criterion.keys, 1.0)
        others = [key for each in open_criteria if each is not criterion for key in each.keys]
        rest = _with_scores(rubric, card.scores, others, 1.0, but=criterion.keys)
        everything = _with_scores(rubric, card.scores, [*others, *criterion.keys], 1.0)
        after = rubric.tally(fixed)
        found.append(
            Gain(
                criterion,
                after.overall - present.overall,
                rubric.tally(everything).overall - rubric.tally(rest).overall,
                tuple(cap for cap in present.caps if cap not in after.caps),
                binding_cap(after),
            )
        )
    found.sort(key=lambda gain: (-round(gain.now, 6), -round(gain.last, 6)))
    return [
        replace(gain, waits_for=tuple(g.criterion.id for g in found if gain.held_by in g.lifts))
        for gain in found
    ]


def _with_scores(
    rubric: Rubric, scores: Scores, keys: Iterable[str], value: float, but: Iterable[str] = ()
) -> Scores:
    changed = {**scores, **dict.fromkeys(keys, value)}
    if rubric.judge_questions.keys() & set(keys):
        changed["judge_method"] = "vlm"
    kept = {key: scores[key] for key in but if key in scores}
    return {**rubric.implied(scores, changed), **kept}


def binding_cap(tally: ScoreBreakdown) -> Cap | None:
    """The cap that holds the score down."""
    return tally.caps[0] if tally.caps and tally.caps[0].limit < tally.uncapped else None
