"""What a step asks its operator. Each question also knows how the autopilot would answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from recipes.core.workspace.workspace import Workspace

T = TypeVar("T")


class Question(ABC, Generic[T]):
    pane: ClassVar[str] = ""
    """The widget that asks it in the console, as `module:Class`. It is imported on first use."""

    @abstractmethod
    def autopilot(self) -> T:
        """The answer that the evidence supports."""


@dataclass(frozen=True)
class Consent(Question[bool]):
    """A yes-or-no question. The autopilot says no unless `--yes` was given."""

    pane = "console.tui.panes.simple:ConsentPane"

    prompt: str
    agree: str = "Yes"

    def autopilot(self) -> bool:
        return False


@dataclass(frozen=True)
class Option:
    id: str
    label: str
    detail: str = ""


@dataclass(frozen=True)
class Choice(Question[str]):
    """The answer is an option's id. The first is the default."""

    pane = "console.tui.panes.simple:ChoicePane"

    prompt: str
    options: tuple[Option, ...]

    def autopilot(self) -> str:
        return self.options[0].id


@dataclass(frozen=True)
class Line(Question[str]):
    pane = "console.tui.panes.simple:LinePane"

    prompt: str
    default: str = ""
    placeholder: str = ""

    def autopilot(self) -> str:
        return self.default


@dataclass(frozen=True)
class Prose(Question[str]):
    """A text to write."""

    pane = "console.tui.panes.prose:ProsePane"

    name: str
    """Of its draft, which is kept while the operator types."""
    prompt: str
    start: str
    """What the editor opens with. The autopilot keeps it unless it is empty."""
    from_evidence: str
    """What the autopilot writes, and what the operator gets as a hint."""
    review: Callable[[str], list[str]] = lambda text: []
    """Warnings about the text as it stands."""
    error: str = ""
    """Why the last answer, which is now in `start`, could not be saved."""

    def draft(self, workspace: Workspace) -> Path:
        """Where the unsaved text is kept. The step removes it once the text is saved."""
        return workspace.state_dir / "drafts" / f"{self.name}.md"

    def autopilot(self) -> str:
        return self.start.strip() or self.from_evidence
