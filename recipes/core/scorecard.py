"""What a grader says about a workspace, and why. Every view of the score draws one of these."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Status = Literal["pass", "partial", "fail", "unjudged"]
SYMBOLS: dict[Status, str] = {"pass": "✓", "partial": "◐", "fail": "✗", "unjudged": "?"}


@dataclass(frozen=True)
class Outcome:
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
class Ceiling:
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
    criteria: tuple[Outcome, ...]
    caps: tuple[Ceiling, ...] = ()
    """Lowest first."""
    uncapped: float | None = None
    warnings: tuple[str, ...] = ()
    basis: str = ""
    """Whose word the score rests on, where that is not a judge's: "operator's verdict"."""
    unread: int = 0
    """Pictures still being read. Until there are none, the score may yet rise."""

    @property
    def holding(self) -> Ceiling | None:
        """The cap that holds the score down."""
        if self.caps and self.uncapped is not None and self.caps[0].limit < self.uncapped:
            return self.caps[0]
        return None

    @property
    def all_well(self) -> bool:
        return not any(each.status in ("fail", "partial") for each in self.criteria)

    @property
    def figure(self) -> str:
        """The score as it is shown, always with its basis."""
        number = "–" if self.overall_score is None else f"{self.overall_score:.2f}"
        return f"{number} ({self.basis})" if self.basis else number

    def as_json(self) -> dict[str, Any]:
        return {
            "recipe": self.recipe,
            "overall_score": self.overall_score,
            "scores": dict(self.scores),
            "criteria": [
                {"id": each.id, "title": each.title, "status": each.status, "reason": each.reason}
                for each in self.criteria
            ],
            "caps": [
                {"limit": cap.limit, "reason": cap.reason, "lift": cap.lift} for cap in self.caps
            ],
            "warnings": list(self.warnings),
            "basis": self.basis or None,
        }
