"""What the engine's and the follower's threads send to the screen."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from textual.message import Message

from recipes.core.events import Event
from recipes.core.problems import Problem
from recipes.core.scorecard import Scorecard
from recipes.core.standing import Standing

if TYPE_CHECKING:
    from recipes.core.questions import Question


@dataclass
class Scored(Message):
    card: Scorecard


@dataclass
class Advanced(Message):
    standings: tuple[Standing, ...]


@dataclass
class Troubled(Message):
    problem: Problem


@dataclass
class Told(Message):
    event: Event


@dataclass
class Asked(Message):
    question: "Question[Any]"
    answer: Future[Any]


class Said(Message):
    """There is output to collect."""
