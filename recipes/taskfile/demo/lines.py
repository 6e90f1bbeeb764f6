"""The lines that a page of the tour is made of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from recipes.taskfile.demo.weights import Source


@dataclass(frozen=True)
class Line:
    kind: Literal["text", "strong", "note", "quote", "weight", "code", "gap"]
    text: str = ""
    lead: str = ""
    """What the text hangs from: a label, a figure or a line's number."""
    share: float = 0.0


Lines = Iterator[Line]
GAP = Line("gap")


def code_lines(source: Source) -> Lines:
    for number, text in source:
        yield Line("code", text, f"{number:>4}  ")


def plain(markdown: str) -> str:
    return re.sub(r"\*\*|`|^#+ +", "", markdown)


def percent(share: float) -> str:
    """A small share keeps a decimal, so that 7.5% does not read as equal to 8%."""
    if 0.01 <= round(share, 3) < 0.1 and round(share * 1000) % 10:
        return f"{share:.1%}"
    return f"{share:>4.0%}" if share >= 0.01 else " <1%"
