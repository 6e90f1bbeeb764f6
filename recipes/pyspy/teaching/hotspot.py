"""Where a program's own code spends its time, and on what, in words."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePath

from recipes.core.system.problems import BadInput
from recipes.pyspy.own_code.breakdown import Entry, OwnCode
from recipes.pyspy.profiles.model import printable
from recipes.pyspy.profiles.source import read_source

MAJORITY = 0.5


class Cause(StrEnum):
    WAITING = "waiting"
    LIBRARY = "library"
    OWN_CODE = "own_code"


@dataclass(frozen=True)
class Hotspot:
    """One of the user's functions, with the libraries that it calls."""

    entry: Entry

    @property
    def cause(self) -> Cause:
        time = self.entry.time
        if time.waiting > MAJORITY * time.total:
            return Cause.WAITING
        in_libraries = sum(each.time.total for each in self.entry.libraries)
        return Cause.LIBRARY if in_libraries > MAJORITY * time.total else Cause.OWN_CODE

    @property
    def line(self) -> int | None:
        return next(iter(self.entry.lines), None)

    @property
    def where(self) -> str:
        entry = self.entry
        share = f"{entry.function.label} has {entry.percent:.0f}% of the time"
        if self.cause is Cause.WAITING:
            return f"{share}, and waits for {entry.time.waiting / entry.time.total:.0%} of that."
        if self.cause is Cause.LIBRARY:
            return f"{share}, mostly inside {library_name(entry.libraries[0])}."
        return f"{share}, mostly in its own lines."

    @property
    def hottest_line(self) -> str:
        """Empty if the profile has no lines."""
        if self.line is None:
            return ""
        share = self.entry.lines[self.line].total / self.entry.time.total
        text = f"Line {self.line} has {share:.0%} of the function's time"
        source = source_line(self.entry, self.line)
        return f"{text}: `{source}`." if source else f"{text}."


def hottest(own: OwnCode) -> Hotspot | None:
    return Hotspot(own.entries[0]) if own.entries else None


def library_name(entry: Entry) -> str:
    """Such as `copy.deepcopy`."""
    if entry.function.file.startswith("<frozen importlib"):
        return "imports"
    path = PurePath(entry.function.file)
    module = path.parent.name if path.stem == "__init__" else path.stem
    return f"{printable(module)}.{entry.function.label}" if module else entry.function.label


def source_line(entry: Entry, line: int) -> str:
    try:
        return read_source(entry.function).text_of(line)
    except BadInput:
        return ""
