"""The scorecard of a task that its own grader and rubric score."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from recipes.core.grading.explanation import Explanation
from recipes.core.grading.scorecard import CriterionResult, Scorecard, Status
from recipes.core.system.text import shortened
from recipes.taskfile.explain.analysis import Analysis
from recipes.taskfile.grading import scores as arithmetic
from recipes.taskfile.grading.rubric_scores import RubricScores
from recipes.taskfile.grading.scores import OVERALL, shown, strict_json
from recipes.taskfile.reading.reader import Task

OPERATOR_BASIS = "operator's verdict"
MAX_EXPLANATION_LENGTH = 400
SHORT = ("fail", "partial")


def share_status(share: float | None) -> Status:
    if share is None:
        return "unjudged"
    return "pass" if share >= 1 else "partial" if share > 0 else "fail"


@dataclass(frozen=True, kw_only=True)
class TaskScorecard(Scorecard):
    """The reasons of its criteria withhold the wanted values; `with_answers` gives them."""

    task: Task
    was_graded: bool = False
    """The grader ran and returned scores."""
    analysis: Analysis = field(default_factory=Analysis)
    explaining: bool = False
    """The scores are final, and their explanations are still to come."""
    judge_missing: bool = False
    rubric_scores: RubricScores = field(default_factory=RubricScores)
    printed: str = ""
    """What the grader wrote to its standard output and error."""

    @property
    def automated_score(self) -> float | None:
        return arithmetic.automated_score(self.scores) if self.was_graded else None

    @property
    def judge_score(self) -> float | None:
        return self.rubric_scores.total(self.task)

    @property
    def blended_score(self) -> float | None:
        return arithmetic.blended_score(self.task, self.automated_score, self.judge_score)

    @property
    def judged_by(self) -> str:
        """Who gave the judge's part of the score, as text."""
        if self.judge_score is None:
            return "unjudged"
        return f"judged by {judge}" if (judge := self.rubric_scores.judge) else OPERATOR_BASIS

    @property
    def explanations(self) -> dict[str, Explanation]:
        return self.analysis.explanations

    @cached_property
    def statuses(self) -> dict[str, Status]:
        """Of the keys that are scores. Text, and a count or a flag, has none."""
        numbers = arithmetic.numeric(self.scores)
        full_marks = numbers.get(OVERALL, 0) >= 1
        found: dict[str, Status] = {}
        for key, number in numbers.items():
            if not math.isfinite(number):
                found[key] = "fail"
            elif number < 1 and key in self.analysis.judge_keys and self.judge_missing:
                found[key] = "unjudged"
            elif number == 0 and self.judge_missing and self.explaining:
                found[key] = "unjudged"  # which keys are the judge's is not known yet
            # Beside full marks, a 0 or a False is a count or a flag, such as "cheated".
            elif number == 1 or key == OVERALL or isinstance(self.scores[key], float):
                found[key] = share_status(number)
            elif number < 1 and not full_marks:
                found[key] = "fail"
        if OVERALL in self.scores and OVERALL not in numbers:
            found[OVERALL] = "fail"
        elif found.get(OVERALL) in SHORT and self.judge_missing:
            others = {status for key, status in found.items() if key != OVERALL}
            if not others & {*SHORT} and (numbers[OVERALL] > 0 or "unjudged" in others):
                found[OVERALL] = "unjudged"
        return found

    @property
    def short_keys(self) -> list[str]:
        return [key for key, status in self.statuses.items() if status in SHORT]

    @property
    def passed(self) -> bool:
        if self.failure or self.judge_failed or self.short_keys:
            return False
        no_scores = self.was_graded and not arithmetic.numeric(self.scores)
        return not no_scores and share_status(self.judge_score) not in SHORT

    @property
    def keyed(self) -> list[tuple[Status | None, str, str]]:
        return [(self.statuses.get(key), key, shown(value)) for key, value in self.scores.items()]

    @property
    def figure(self) -> str:
        automated, blended = self.automated_score, self.blended_score
        text = "–" if automated is None else shown(automated)
        if self.basis:
            text += f" ({self.basis})"
        if blended is None:
            return text
        whole = shown(blended) + ("" if self.rubric_scores.judge else f" ({OPERATOR_BASIS})")
        return whole if automated is None else f"{text} · blended {whole}"

    def gain(self, key: str) -> float | None:
        """What fixing the key adds to the automated score, where that is known."""
        if (explanation := self.explanations.get(key)) and explanation.gain is not None:
            return explanation.gain
        numbers = arithmetic.numeric(self.scores)
        if OVERALL in numbers or not math.isfinite(numbers.get(key, math.nan)):
            return None
        return (1 - numbers[key]) / len(numbers)

    @property
    def next_fix(self) -> str | None:
        """The short key that gains most, of those that a person can earn."""
        keys = [key for key in self.short_keys if key not in self.analysis.tool_call_keys]
        if self.short_keys != [OVERALL] and not self.caps:
            keys = [key for key in keys if key != OVERALL]
        return max(keys, key=lambda key: self.gain(key) or 0, default=None)

    def explain_key(self, key: str, *, spoilers: bool) -> str:
        """Why a key has its value, or empty if that is not known."""
        if explanation := self.explanations.get(key):
            return explanation.text if spoilers else explanation.spoiler_free
        return "It needs a judge, and none has answered." if self._is_unjudged(key) else ""

    def _is_unjudged(self, key: str) -> bool:
        return self.statuses.get(key) == "unjudged" and not self.explaining

    def with_reasons(self, *, spoilers: bool) -> "TaskScorecard":
        """The same card, with a status and a reason for each criterion that has keys."""
        return replace(self, criteria=tuple(self._judged(each, spoilers) for each in self.criteria))

    def with_answers(self) -> "TaskScorecard":
        return self.with_reasons(spoilers=True)

    def _judged(self, criterion: CriterionResult, spoilers: bool) -> CriterionResult:
        if not (keys := [key for key in criterion.keys if key in self.statuses]):
            return criterion
        statuses = {self.statuses[key] for key in keys}
        status: Status = "partial" if statuses & {*SHORT} else "unjudged"
        if len(statuses) == 1:
            status = statuses.pop()
        wanting = [key for key in keys if self.statuses[key] != "pass"]
        reasons = (
            self.explain_key(key, spoilers=spoilers) or f"{key} is {shown(self.scores[key])}."
            for key in wanting or keys
        )
        return replace(criterion, status=status, reason=" ".join(dict.fromkeys(reasons)))

    def as_json(self) -> dict[str, Any]:
        report = Scorecard.as_json(self.with_answers())
        for entry, criterion in zip(report["criteria"], self.criteria, strict=True):
            entry["keys"] = criterion.keys
        report["explanations"] = {
            key: {
                "line": each.line,
                "text": shortened(each.text, MAX_EXPLANATION_LENGTH),
                "files": each.files,
                "gain": self.gain(key),
                "notes": each.notes,
            }
            for key, each in self.explanations.items()
        }
        report |= {
            "explaining": self.explaining,
            "next_fix": self.next_fix,
            "unjudged_keys": [key for key in self.statuses if self._is_unjudged(key)],
            "judge_rubric": self._rubric_json() if self.task.rubric else None,
            "printed": self.printed,
        }
        if self.judged_by == OPERATOR_BASIS:
            report["basis"] = self.basis or OPERATOR_BASIS
        return dict(strict_json(report))

    def _rubric_json(self) -> dict[str, Any]:
        criteria = [
            {
                "name": each.name,
                "weight": each.weight,
                "levels": [vars(level) for level in each.levels],
                "score": score,
            }
            for each, score in zip(self.task.rubric, self.rubric_scores.scores, strict=True)
        ]
        by = None if self.judge_score is None else self.rubric_scores.judge or "operator"
        notes = self.rubric_scores.notes
        return {"score": self.judge_score, "by": by, "notes": notes, "criteria": criteria}
