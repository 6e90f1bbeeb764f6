"""What a step tells its operator."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from recipes.core.problems import Problem
from recipes.core.recipe import Step

if TYPE_CHECKING:
    from recipes.core.questions import Question

Tone = Literal["plain", "command", "good", "warning"]


@dataclass(frozen=True)
class Started:
    step: Step


@dataclass(frozen=True)
class Output:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Progress:
    label: str
    done: float = 0
    total: float | None = None


@dataclass(frozen=True)
class Saved:
    names: tuple[str, ...]


@dataclass(frozen=True)
class Interim:
    """The question in hand as it stands now, while the step still works on its last answer."""

    question: "Question[Any]"


@dataclass(frozen=True)
class Ended:
    step: Step
    outcome: Literal["finished", "failed", "cancelled"]
    problem: Problem | None = None


Event = Started | Output | Progress | Saved | Interim | Ended
