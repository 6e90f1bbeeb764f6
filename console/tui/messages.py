"""What the engine's and the score watcher's threads send to the screen."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from textual.message import Message

from recipes.core.engine.events import Event
from recipes.core.engine.step_status import StepStatus
from recipes.core.grading.scorecard import Scorecard
from recipes.core.system.problems import Problem

if TYPE_CHECKING:
    from recipes.core.engine.questions import Question


@dataclass(eq=False, repr=False)
class ScoreChanged(Message):
    card: Scorecard


@dataclass(eq=False, repr=False)
class StatusChanged(Message):
    statuses: tuple[StepStatus, ...]


@dataclass(eq=False, repr=False)
class BackgroundError(Message):
    problem: Problem


@dataclass(eq=False, repr=False)
class EngineEvent(Message):
    event: Event


@dataclass(eq=False, repr=False)
class QuestionAsked(Message):
    question: "Question[Any]"
    answer: Future[Any]


class OutputReady(Message):
    """There is output to collect."""
