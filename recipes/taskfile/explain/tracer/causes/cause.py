"""One reason why a value is short."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Protocol

from ..slicing.control import Decision
from ..slicing.slicer import Slicer
from ..slicing.trace import Event
from ..wording.subjects import Subjects


class Kind(Enum):
    VALUE = auto()
    """No more than "this is the value". A comparison that uses the value says it better."""
    MISMATCH = auto()
    CHECK = auto()
    SEARCH = auto()
    COUNT = auto()
    CAP = auto()
    NO_FILE = auto()
    NO_FIELD = auto()
    EMPTY = auto()
    NO_REPLY = auto()
    TOOL_CALL = auto()
    JUDGE = auto()
    EXCEPTION = auto()
    PROGRAM = auto()


@dataclass(frozen=True)
class Search:
    """Something sought in a text and not found. Those in one text are told together."""

    where: str
    sought: tuple[str, ...]
    examples: tuple[str, ...] = ()
    text: str = ""
    hint: str = ""
    any_one: bool = False
    patterns: tuple[tuple[str, int], ...] = ()
    """The regular expressions among what was sought, with their flags."""


@dataclass(frozen=True)
class Cause:
    kind: Kind
    event: Event
    """The evaluation that decided."""
    text: str = ""
    files: tuple[str, ...] = ()
    details: tuple[Cause, ...] = ()
    """What lies behind it, such as the items that a count missed."""
    search: Search | None = None
    found: Event | None = None
    wanted: Event | None = None
    names: tuple[str, ...] = ()
    """The file, field or column names that the grader needs."""
    incidental: bool = False
    """The wanted value was matched by another item, so this one was only passed over."""
    is_equality: bool = False
    """Whether the value found had to equal the one wanted, exactly or within a tolerance."""
    decision: Decision | None = None
    """The outermost branch that it turned."""
    cap: tuple[float, float] | None = None
    """The score before, and the limit."""

    def extended(self, words: str) -> Cause:
        return replace(self, text=self.text + words)


class Asker(Protocol):
    """What the finders of causes need of the Blame that calls them."""

    slicer: Slicer
    subjects: Subjects

    def why(self, event: Event, up: bool) -> list[Cause]: ...

    def without_guards(self, event: Event, up: bool) -> list[Cause]: ...

    def deeper(self, event: Event, up: bool) -> list[Cause]: ...

    def decided(
        self, decisions: list[Decision], any_one: bool, wanted: bool | None = None
    ) -> list[Cause]: ...

    def guarded(self, event: Event) -> list[Cause]: ...

    def leaf(self, kind: Kind, event: Event, text: str, **more: object) -> list[Cause]: ...
