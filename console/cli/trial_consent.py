"""Asking where the advisor may try indexes, with no screen."""

import contextlib
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from console.cli.signals import stopping_on_signals
from console.cli.terminal import consent, stdin_is_terminal
from recipes.postgres.advisor.advice import Options
from recipes.postgres.advisor.consent import OFFER
from recipes.postgres.plans.units import printable
from recipes.postgres.sql.workload import Query

if TYPE_CHECKING:
    from recipes.postgres.advisor.target import Target


@contextlib.contextmanager
def agreed_target(
    dsn: str, database: str, queries: Sequence[Query], options: Options, risks: str, yes: bool
) -> Iterator["Target | None"]:
    """Gives None if the user declines. A copy is removed when this closes."""
    import asyncio

    from recipes.postgres.advisor.target import Target

    target = Target(dsn, queries, options)
    if not (options.copy or options.estimate or yes):
        answer = _ask(risks)
        if answer == "no":
            yield None
            return
        target.copying = answer == "copy"
    if not target.copying:
        yield target
        return
    lines = [printable(line) for line in asyncio.run(target.copy.describe(database)).splitlines()]
    plan = "\n".join(map(_wrapped, lines) if sys.stderr.isatty() else lines)
    if yes:
        click.echo(plan, err=True)
    agreed = consent(f"{plan}\nGo on?", yes)
    with stopping_on_signals(), contextlib.closing(target):
        yield target if agreed else None


def _wrapped(line: str) -> str:
    width = shutil.get_terminal_size().columns - 1
    return textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)


def _ask(risks: str) -> str:
    if not (stdin_is_terminal() and sys.stderr.isatty()):
        consent(f"{risks} {OFFER}", yes=False)  # which raises, and names --yes
    click.echo(f"{click.wrap_text(risks)}\n{OFFER}", err=True)
    while True:
        typed = click.prompt("Go on? [y]es, [n]o, or use a [c]opy", default="n", err=True)
        for answer in ("yes", "no", "copy"):
            if answer.startswith(typed.strip().lower() or "n"):
                return answer
