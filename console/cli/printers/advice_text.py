"""The advisor's progress, and the verdicts of `advise --try`, as text."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import Self

import click

from console.cli.terminal import status_mark
from recipes.core.system.text import shortened
from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Progress
from recipes.postgres.diagnosis.model import Cause, Trial, Verdict
from recipes.postgres.plans.units import printable
from recipes.postgres.sql.workload import Query

CLEAR_LINE = "\r\x1b[K"


class ProgressPrinter:
    """On a terminal, one line that is rewritten and then cleared. In a log, each message once."""

    def __init__(self) -> None:
        self._in_place = sys.stderr.isatty()
        self._printed: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._in_place:
            click.echo(CLEAR_LINE, nl=False, err=True)

    def progress(self, progress: Progress) -> None:
        self.message(progress.message, f"{progress.done / progress.total:4.0%} ")

    def message(self, message: str, prefix: str = "") -> None:
        line = prefix + printable(message)
        if self._in_place:
            width = shutil.get_terminal_size().columns - 1
            click.echo(CLEAR_LINE + shortened(line, width), nl=False, err=True)
        elif message not in self._printed:
            self._printed.add(message)
            click.echo(line, err=True)


def print_trials(trials: Sequence[Trial], queries: Sequence[Query]) -> None:
    """Queries that have nothing to do with the index share one line, after the others."""
    titles = {query.id: query.title for query in queries}
    width = min(shutil.get_terminal_size().columns, 100) - 4
    click.secho(printable(" ".join(trials[0].ddl.split())), bold=True, nl=False)
    click.echo(f"  ({report.megabytes(trials[0].size_bytes)})")
    unrelated = [trial for trial in trials if _is_unrelated(trial)]
    # Where the index serves no query at all, the first of them says why.
    shown = [trial for trial in trials if not _is_unrelated(trial)] or [unrelated.pop(0)]
    for trial in shown:
        diagnosis = trial.diagnosis
        heading = printable(f"{trial.query} {diagnosis.label}  {titles[trial.query]}")
        click.echo(f"  {status_mark(diagnosis.status)} {shortened(heading, width)}")
        for text in filter(None, (diagnosis.text, diagnosis.next_step)):
            click.echo(textwrap.indent(textwrap.fill(printable(text), width), "    "))
    if unrelated:
        ids = ", ".join(trial.query for trial in unrelated)
        lines = textwrap.wrap(printable(f"{ids} {unrelated[0].diagnosis.label}"), width)
        click.echo("  · " + "\n    ".join(lines))
    click.echo()


def _is_unrelated(trial: Trial) -> bool:
    return (trial.diagnosis.verdict, trial.diagnosis.cause) == (Verdict.IGNORED, Cause.UNRELATED)
