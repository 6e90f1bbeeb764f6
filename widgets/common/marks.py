"""The symbol and colour of each state."""

from textual.content import Content

from recipes.core.grading.scorecard import SYMBOLS, Status

COLOURS = {
    "pass": "$text-success",
    "partial": "$text-warning",
    "fail": "$text-error",
    "unjudged": "$text-primary",
}


def mark(status: Status) -> Content:
    return Content.styled(SYMBOLS[status], COLOURS[status])


def row(left: Content, right: str, width: int) -> Content:
    """`left`, cut to fit, with `right` at the right edge."""
    room = max(1, width - len(right) - (1 if right else 0))
    return left.truncate(room, ellipsis=True, pad=True) + Content.styled(
        right.rjust(width - room), "dim"
    )
