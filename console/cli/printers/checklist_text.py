"""The checklist as a command prints it."""

import textwrap
from typing import TYPE_CHECKING, cast

import click

from console.cli.terminal import page_width, print_json, status_mark
from recipes.core.grading.scorecard import SYMBOLS, Scorecard
from recipes.core.system.text import printable

if TYPE_CHECKING:
    from recipes.taskfile.grading.task_card import TaskScorecard


def print_checklist(card: Scorecard, as_json: bool) -> int:
    """Print it, and return the exit status."""
    if as_json:
        print_json(card.as_json())
    else:
        click.echo("\n".join(_lines(card)))
    return 0 if card.passed else 1


def _lines(card: Scorecard) -> list[str]:
    width = page_width()
    if card.by_key:
        from console.cli.printers.task_text import TaskText

        return TaskText(cast("TaskScorecard", card), width).lines()

    def wrap(text: str, first: str, indent: int) -> str:
        rest = " " * indent
        return textwrap.fill(
            printable(text), width, initial_indent=first, subsequent_indent=rest,
            break_on_hyphens=False, break_long_words=False,
        )  # fmt: skip

    lines = []
    for each in card.criteria:
        symbol = status_mark(each.status)
        lines.append(f"{symbol} {each.id:>2} {printable(each.title)} {each.count}".rstrip())
        if each.status != "pass":
            lines.append(wrap(each.reason, " " * 5, 5))
    lines += ["", click.style(f"Score {card.figure}", bold=True)]
    if cap := card.binding_cap:
        lines.append(wrap(f"Held at {cap.limit:.2f}: {cap.reason}. To lift it, {cap.lift}.", "", 0))
    if card.failure:
        lines.append(wrap(card.failure, f"{SYMBOLS['fail']} ", 2))
    lines += [wrap(warning, "! ", 2) for warning in card.warnings]
    return lines
