"""The events that a step emits, and the operator who receives them."""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from recipes.core.engine.recipe import Step
from recipes.core.system.problems import Problem

if TYPE_CHECKING:
    from recipes.core.engine.questions import Question, T

Tone = Literal["plain", "command", "good", "warning"]


class Started(NamedTuple):
    step: Step


class Output(NamedTuple):
    text: str
    tone: Tone = "plain"


class Progress(NamedTuple):
    label: str
    done: float = 0
    total: float | None = None


class Saved(NamedTuple):
    names: tuple[str, ...]


class Interim(NamedTuple):
    """An update of the question on screen, while the step works on its last answer."""

    question: "Question[Any]"


class Ended(NamedTuple):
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
