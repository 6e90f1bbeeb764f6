"""The checklist as a command prints it."""

import shutil
import textwrap

import click

from console.cli.terminal import print_json
from recipes.core.grading.scorecard import SYMBOLS, Scorecard
from recipes.core.system.text import printable

COLOURS = {"pass": "green", "partial": "yellow", "fail": "red", "unjudged": "blue"}


def print_checklist(card: Scorecard, as_json: bool) -> int:
    """Print it, and return the exit status."""
    if as_json:
        print_json(card.as_json())
    else:
        click.echo("\n".join(_lines(card)))
    return 0 if card.passed else 1


def _lines(card: Scorecard) -> list[str]:
    width = min(shutil.get_terminal_size((100, 24)).columns, 120)

    def wrap(text: str, first: str, indent: int) -> str:
        rest = " " * indent
        return textwrap.fill(
            printable(text), width, initial_indent=first, subsequent_indent=rest,
            break_on_hyphens=False, break_long_words=False,
        )  # fmt: skip

    lines = []
    for each in card.criteria:
        symbol = click.style(SYMBOLS[each.status], fg=COLOURS[each.status])
        lines.append(f"{symbol} {each.id:>2} {printable(each.title)} {each.count}".rstrip())
        if each.status != "pass" and not card.by_key:
            lines.append(wrap(each.reason, " " * 5, 5))
    if card.by_key:
        reason = card.criteria[0].reason if card.criteria else "This task lists no criteria."
        lines += [wrap(reason, "", 0), *_by_key(card)]
    lines += ["", click.style(f"Score {card.figure}", bold=True)]
    if cap := card.binding_cap:
        lines.append(wrap(f"Held at {cap.limit:.2f}: {cap.reason}. To lift it, {cap.lift}.", "", 0))
    if card.failure:
        lines.append(wrap(card.failure, f"{SYMBOLS['fail']} ", 2))
    lines += [wrap(warning, "! ", 2) for warning in card.warnings]
    return lines


def _by_key(card: Scorecard) -> list[str]:
    rows = [(status, " ".join(printable(key).split()), value) for status, key, value in card.keyed]
    if not rows:
        return []
    from rich.cells import cell_len

    width = min(max(cell_len(key) for _, key, _ in rows), 40)
    lines = ["", click.style("Scores by key", bold=True)]
    for status, key, value in rows:
        symbol = click.style(SYMBOLS[status], fg=COLOURS[status]) if status else "·"
        lines.append(f"{symbol} {key}{' ' * (width - cell_len(key))}  {printable(value)}")
    return lines
