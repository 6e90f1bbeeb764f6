"""Fitting printed text by cells, so that Chinese lines up too."""

import click
from rich.cells import cell_len
from rich.text import Text

from recipes.core.system.text import printable
from widgets.common.wrapping import wrap_cells


def fitted(text: str, width: int) -> str:
    """On one line, padded or cut to `width`."""
    line = Text(printable(text).replace("\n", " ").replace("\t", " "))
    line.truncate(width, overflow="ellipsis", pad=True)
    return line.plain


def wrapped(text: str, width: int, first: str = "") -> list[str]:
    """`first` starts the first line, and the others are indented to its width."""
    indent = cell_len(click.unstyle(first))
    paragraphs = printable(text).expandtabs(4).split("\n")
    lines = [line for each in paragraphs for line in wrap_cells(each, max(width - indent, 20))]
    return [((" " * indent if n else first) + line).rstrip() for n, line in enumerate(lines)]
