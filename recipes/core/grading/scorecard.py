"""What a grader says about a workspace, and why. Every view of the score draws one of these."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Status = Literal["pass", "partial", "fail", "unjudged"]
SYMBOLS: dict[Status, str] = {"pass": "✓", "partial": "◐", "fail": "✗", "unjudged": "?"}


@dataclass(frozen=True)
class CriterionResult:
    """One criterion's result."""

    id: int
    title: str
    status: Status
    reason: str
    step: str = ""
    """The step that fixes it."""
    count: str = ""
    """Such as 3/5."""
    keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class ActiveCap:
    """A cap that is in force."""

    limit: float
    reason: str
    lift: str
    step: str = ""


@dataclass(frozen=True)
class Scorecard:
    recipe: str
    overall_score: float | None
    scores: Mapping[str, Any]
    criteria: tuple[CriterionResult, ...]
    caps: tuple[ActiveCap, ...] = ()
    """Lowest first."""
    uncapped: float | None = None
    warnings: tuple[str, ...] = ()
    basis: str = ""
    """Whose word the score rests on, where that is not a judge's: "operator's verdict"."""
    unread: int = 0
    """Pictures still being read. Until there are none, the score may yet rise."""
    by_key: bool = False
    """The grader is a task file's own, so its scores are shown by key."""
    failure: str = ""
    """Why that grader gave no scores, if it was run."""
    grading: bool = False
    """That grader is running, and what is here is from its last run."""
    judge_failed: bool = False
    simulated: bool = False
    """The verdicts are the demo's, not a judge's."""

    @property
    def automated_score(self) -> float | None:
        return self.overall_score

    @property
    def blended_score(self) -> float | None:
        """The score with the judge's part. A rubric's overall score has it once a judge answers."""
        unjudged = self.scores.get("judge_method") in (None, "", "failed", "unavailable")
        return None if unjudged else self.overall_score

    @property
    def binding_cap(self) -> ActiveCap | None:
        """The cap that holds the score down."""
        if self.caps and self.uncapped is not None and self.caps[0].limit < self.uncapped:
            return self.caps[0]
        return None

    @property
    def passed(self) -> bool:
        return not self.failure and not any(
            each.status in ("fail", "partial") for each in self.criteria
        )

    @property
    def keyed(self) -> list[tuple[Status | None, str, str]]:
        """The scores by key as they are shown, if they are: a rubric shows its criteria."""
        return []

    @property
    def figure(self) -> str:
        """The score as it is shown, always with its basis."""
        number = "–" if self.overall_score is None else f"{self.overall_score:.2f}"
        return f"{number} ({self.basis})" if self.basis else number

    def as_json(self) -> dict[str, Any]:
        return {
            "recipe": self.recipe,
            "overall_score": self.overall_score,
            "automated_score": self.automated_score,
            "blended_score": self.blended_score,
            "explanations": {},
            "scores": dict(self.scores),
            "criteria": [
                {"id": each.id, "title": each.title, "status": each.status, "reason": each.reason}
                for each in self.criteria
            ],
            "caps": [
                {"limit": cap.limit, "reason": cap.reason, "lift": cap.lift} for cap in self.caps
            ],
            "warnings": [*filter(None, [self.failure]), *self.warnings],
            "basis": self.basis or None,
        }
