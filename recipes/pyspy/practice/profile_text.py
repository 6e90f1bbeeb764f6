"""An exercise's profile as a short table: each function, and under it the lines that matter."""

from collections.abc import Iterator
from dataclasses import dataclass

from recipes.pyspy.own_code.breakdown import OwnCode
from recipes.pyspy.teaching.hotspot import library_name, source_line

MAX_FUNCTIONS = 6
MIN_PERCENT = 5
"""Of a line or a library call."""


@dataclass(frozen=True)
class Row:
    percent: float
    waiting_percent: float
    text: str
    is_function: bool


def rows(own: OwnCode) -> Iterator[Row]:
    scale = 100 / own.profile.weight
    for entry in own.entries[:MAX_FUNCTIONS]:
        yield Row(entry.percent, entry.time.waiting * scale, entry.function.label, True)
        for line, time in entry.lines.items():
            if time.total * scale >= MIN_PERCENT:
                text = f"  line {line}: {source_line(entry, line)}"
                yield Row(time.total * scale, time.waiting * scale, text, False)
        for library in entry.libraries:
            if library.percent >= MIN_PERCENT:
                text = f"  in {library_name(library)}"
                yield Row(library.percent, library.time.waiting * scale, text, False)


def as_text(own: OwnCode) -> str:
    lines = [f"{r.percent:4.0f}% {r.waiting_percent:7.0f}%  {r.text}" for r in rows(own)]
    return "\n".join([" Time  Waiting  Function, with the libraries that it calls", *lines])
