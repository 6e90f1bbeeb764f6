"""The events that a step emits, and the operator who receives them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

from recipes.core.engine.recipe import Step
from recipes.core.system.problems import Problem

if TYPE_CHECKING:
    from recipes.core.engine.questions import Question, T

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
    """An update of the question on screen, while the step works on its last answer."""

    question: "Question[Any]"


@dataclass(frozen=True)
class Ended:
    step: Step
    outcome: Literal["finished", "failed", "cancelled"]
    problem: Problem | None = None


Event = Started | Output | Progress | Saved | Interim | Ended


class Operator(Protocol):
    """A person at the console, or the autopilot."""

    @property
    def hands_free(self) -> bool: ...

    def tell(self, event: Event) -> None: ...

    async def ask(self, question: "Question[T]") -> "T": ...
