"""What a recipe supplies to `opsconsole practice`."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack
from dataclasses import dataclass, field
from typing import Literal, Protocol

from recipes.core.system.files import MB
from recipes.core.system.problems import BadInput

Level = Literal["easy", "medium", "hard"]
LEVELS: tuple[Level, ...] = ("easy", "medium", "hard")
ANSWER_LIMIT = MB


@dataclass(frozen=True)
class Topic:
    id: str
    """Progress is stored under it, so it never changes."""
    title: str
    level: Level


@dataclass(frozen=True)
class Exercise:
    topic: Topic
    seed: int
    story: str
    code: str
    """What is slow."""
    background: str
    """What else the learner needs to know, such as the tables."""
    target: str
    hints: tuple[str, ...]
    solution: str
    lesson: str
    """What was slow and why, for the debrief."""
    starter: str = ""
    """The text that the answer starts from."""
    figures: Mapping[str, float | None] = field(default_factory=dict)
    evidence: object = None
    """The measurement of the slow code, such as its plan, for the screen to draw."""
    evidence_text: str = ""
    """The same, to print."""


@dataclass(frozen=True)
class Outcome:
    """What became of one answer."""

    reason: str | None
    """Why it failed, as a word for scripts; None if it passed."""
    headline: str
    details: tuple[str, ...] = ()
    cause: str | None = None
    """The diagnosis behind the reason, where there is one."""
    judged: bool = True
    """False for an answer that could not run. A typing mistake does not count as a miss."""
    figures: Mapping[str, float | None] = field(default_factory=dict)
    evidence: object = None

    @property
    def passed(self) -> bool:
        return self.reason is None


class Checker(Protocol):
    """One exercise, set up and measured."""

    @property
    def exercise(self) -> Exercise: ...

    async def check(self, answer: str) -> Outcome:
        """Judge the answer on the exercise as it was at first. It can be cancelled."""


class Environment(Protocol):
    """Where exercises run, one at a time."""

    def open(self, topic: Topic, seed: int) -> AbstractAsyncContextManager[Checker]:
        """The same topic and seed always give the same exercise."""


@dataclass(frozen=True)
class Practice:
    title: str
    topics: tuple[Topic, ...]
    """From easy to hard."""
    environment: Callable[[ExitStack], Environment]
    """Returns at once, and puts whatever must be stopped at the end on the stack."""
    language: str
    """Of the code and the answer, as Pygments names it."""
    instructions: str
    """What an answer may consist of."""
    evidence: str = ""
    """The kind of `Exercise.evidence`, such as "plan", by which the screen picks its view."""
    background_title: str = "Background"
    no_fix: str = ""
    """The answer which says that nothing helps, if that can be right."""
    edits_code: bool = False
    """Whether an answer is the exercise's whole code, edited."""

    def topic(self, id: str) -> Topic:
        wanted = "-".join(id.lower().replace("_", " ").split())
        for topic in self.topics:
            if topic.id == wanted:
                return topic
        known = ", ".join(topic.id for topic in self.topics)
        raise BadInput(f"There is no topic {id!r}.", f"The topics are: {known}.")
