"""The exercises that the user has worked on, kept in the user's state folder."""

import time
from dataclasses import asdict, dataclass
from enum import StrEnum

import msgspec

from recipes.core.grading import scorecard
from recipes.core.system import paths
from recipes.core.system.files import load_state, save_state

VERSION = 1


class Status(StrEnum):
    NEW = "new"
    MISSED = "missed"
    HELPED = "helped"
    SOLVED = "solved"

    @property
    def label(self) -> str:
        return {Status.NEW: "not tried", Status.HELPED: "solved with help"}.get(self, self.value)

    @property
    def mark(self) -> scorecard.Status | None:
        marks: dict[Status, scorecard.Status] = {
            Status.MISSED: "fail",
            Status.HELPED: "partial",
            Status.SOLVED: "pass",
        }
        return marks.get(self)


@dataclass
class Record:
    """The work on one exercise, up to the answer that solved it."""

    topic: str
    seed: int
    attempts: int = 0
    hints: int = 0
    solution_seen: bool = False
    solved: bool = False
    when: float = 0

    @property
    def status(self) -> Status:
        if self.solution_seen or not self.solved:
            return Status.MISSED
        return Status.HELPED if self.hints or self.attempts > 1 else Status.SOLVED


class Progress:
    def __init__(self, recipe: str) -> None:
        self.file = paths.state() / "practice" / f"{recipe}.json"
        self.records = self._read() or []
        """Oldest first."""

    def of(self, topic: str) -> list[Record]:
        return [record for record in self.records if record.topic == topic]

    def status(self, topic: str) -> Status:
        """That of the topic's latest exercise."""
        records = self.of(topic)
        return records[-1].status if records else Status.NEW

    def solved(self, topic: str) -> int:
        """How many of the topic's exercises were solved without the solution."""
        return sum(record.status is not Status.MISSED for record in self.of(topic))

    def record(self, topic: str, seed: int) -> Record:
        """The stored record of this exercise, or a new one."""
        return next((each for each in self.of(topic) if each.seed == seed), Record(topic, seed))

    def save(self, record: Record) -> None:
        record.when = time.time()
        stored = self._read()  # again, since another terminal may have added to it
        if stored is None:
            self.file.replace(self.file.with_suffix(f".damaged-{record.when:.0f}"))
        key = (record.topic, record.seed)
        self.records = [each for each in stored or [] if (each.topic, each.seed) != key] + [record]
        save_state(self.file, {"exercises": [asdict(each) for each in self.records]}, VERSION)

    def _read(self) -> list[Record] | None:
        """None if the file is damaged."""
        if not self.file.exists():
            return []
        try:
            return msgspec.convert(load_state(self.file, VERSION).get("exercises"), list[Record])
        except msgspec.ValidationError:
            return None
