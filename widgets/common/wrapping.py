"""Wrapping text in which lines may also break between Chinese or Japanese characters."""

import re

from rich.cells import cell_len, chop_cells

WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uff60"
CLOSING = "，。、；：！？）】」』”,.;:)"
PIECE = f"(?:[{WIDE}]|[^{WIDE} ]+)[{CLOSING}]* *"  # slow to compile, so left until it is used


def wrap_cells(text: str, width: int) -> list[str]:
    """Textual breaks only at spaces, which leaves a line of such text half empty."""
    lines = [""]
    for piece in re.findall(PIECE, text):
        if cell_len(lines[-1] + piece.rstrip()) <= width:
            lines[-1] += piece
        else:
            word = piece.rstrip()
            if not lines[-1]:
                lines.pop()
            lines += chop_cells(word, width)
            lines[-1] += piece[len(word) :]
    return [line.rstrip() for line in lines]
