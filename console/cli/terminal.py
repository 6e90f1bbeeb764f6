"""Talking to the person or script that started a command."""

import json
import os
import shutil
import sys
from contextlib import suppress
from itertools import islice
from typing import Any

import click

from recipes.core.grading.scorecard import SYMBOLS, Status
from recipes.core.system.problems import BadInput

SCHEMA = 1
JSON_PIECES = 100_000
COLOURS = {"pass": "green", "partial": "yellow", "fail": "red", "unjudged": "blue"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Agree to whatever needs consent.")


def stdin_is_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()  # it is None after `<&-`


def page_width(limit: int = 120) -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, limit)


def is_interactive() -> bool:
    """Whether a screen can be shown and keys can be read."""
    return stdin_is_terminal() and sys.stdout.isatty()


def print_json(fields: dict[str, Any]) -> None:
    # Joined all at once, the pieces of a long list would take several times its memory.
    pieces = json.JSONEncoder(indent=2).iterencode({"schema": SCHEMA, **fields})
    while text := "".join(islice(pieces, JSON_PIECES)):
        click.echo(text, nl=False)
    click.echo()


def status_mark(status: Status | None) -> str:
    return click.style(SYMBOLS[status], fg=COLOURS[status]) if status else "·"


def consent(question: str, yes: bool) -> bool:
    """Ask, unless `--yes` was given. With no terminal to ask on, stop and name the flag."""
    if yes:
        return True
    if not (stdin_is_terminal() and sys.stderr.isatty()):
        raise BadInput(f"This needs your consent: {question}", "Pass --yes to give it.")
    from console.cli.columns import wrapped

    lines = wrapped(question, page_width() - len(" [y/N]: yes"))
    return click.confirm("\n".join(lines), err=True)


def can_show_screen(input_was_piped: bool) -> bool:
    """Like `is_interactive`. After piped input, keys are read from the output's terminal."""
    if input_was_piped and sys.stdout.isatty() and sys.stdin and not sys.stdin.isatty():
        with suppress(OSError), open(os.ttyname(sys.stdout.fileno()), "rb") as terminal:
            os.dup2(terminal.fileno(), sys.stdin.fileno())
    return is_interactive()
