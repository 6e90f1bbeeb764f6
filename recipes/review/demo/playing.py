"""What the sandbox of a recipe and that of a task file have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeVar

from recipes.core.grading.scorecard import Scorecard
from recipes.core.system.files import MB
from recipes.core.system.problems import Problem
from recipes.review.scoring import Provisional

Files = Mapping[str, bytes]


class ListedChange(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def edits(self) -> Sequence[object]: ...


C = TypeVar("C", bound=ListedChange)


@dataclass(frozen=True)
class FileChange:
    name: str
    how: Literal["added", "changed", "removed"]
    sample: str = ""
    """The first new line of a changed text file."""


@dataclass(frozen=True)
class ScenarioResult:
    """The results after some changes, and the baseline that they are compared with."""

    card: Scorecard
    before: Scorecard
    file_changes: tuple[FileChange, ...]
    compared: bool
    """False where there is nothing to compare with, and `before` is `card`."""
    moved: tuple[str, ...] = ()
    """Each of a task file's keys whose value changed, such as `total 1.00 → 0.00`."""

    @property
    def pending(self) -> bool:
        """Whether OCR or `verify` has not finished, so that playing it again may show more."""
        return isinstance(self.card, Provisional) or isinstance(self.before, Provisional)

    @property
    def warnings(self) -> list[str]:
        """The warnings that the changes caused."""
        return [each for each in self.card.warnings if each not in self.before.warnings]


class Player(ABC, Generic[C]):
    @abstractmethod
    def preview(self, changes: Sequence[C]) -> object:
        """Apply the changes in memory. Raises `Problem` if one of them can't be made."""

    @abstractmethod
    def play(self, changes: Sequence[C], against: Sequence[C] | None) -> ScenarioResult:
        """Score the state that `changes` lead to, and compare it with that of `against`."""

    def without(self, changes: Sequence[C], undone: C) -> tuple[C, ...]:
        """`changes` without `undone`, and without any change that depends on it."""
        remaining: list[C] = []
        for change in changes:
            try:
                self.preview([*remaining, change])
            except Problem:
                continue
            if change is not undone:
                remaining.append(change)
        return tuple(remaining)


def file_changes(old: Files, new: Files) -> list[FileChange]:
    found = []
    for name in sorted(old.keys() | new.keys()):
        if name not in new:
            found.append(FileChange(name, "removed"))
        elif name not in old:
            found.append(FileChange(name, "added"))
        elif old[name] != new[name]:
            found.append(FileChange(name, "changed", _new_line(old[name], new[name])))
    return found


def _new_line(old: bytes, new: bytes) -> str:
    if b"\0" in new[:1000]:
        return ""
    old_lines = set(old[:MB].splitlines())
    line = next((line for line in new[:MB].splitlines() if line not in old_lines), b"")
    return line[:200].decode(errors="replace").replace("\ufeff", "<BOM>").strip()
