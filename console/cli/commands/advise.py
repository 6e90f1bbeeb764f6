"""`opsconsole advise`: propose indexes for a workload, and prove them."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click

from console.cli.printers.advice_text import ProgressPrinter, print_trials
from console.cli.terminal import (
    is_interactive,
    json_option,
    print_json,
    yes_option,
)
from console.cli.trial_consent import agreed_target
from recipes.postgres.advisor import report, report_json
from recipes.postgres.advisor.advice import Advice, Options
from recipes.postgres.advisor.consent import own_index_risks, search_risks
from recipes.postgres.advisor.migrations import FORMATS, Style
from recipes.postgres.advisor.sources.arguments import TOP, given_values, load_workload
from recipes.postgres.diagnosis.model import Trial
from recipes.postgres.plans.units import counted, printable
from recipes.postgres.sql.workload import Query

EXAMPLES = """\b
Examples:
  opsconsole advise --dsn postgresql://me@db/shop --queries slow.sql
  opsconsole advise --dsn service=shop --top 20 --copy
  opsconsole advise --dsn service=shop --top 10 --estimate
  opsconsole advise --dsn shop --log postgresql.log --copy --yes --format django > 0008_indexes.py
  opsconsole advise --dsn shop --queries slow.sql --values Q2=42,open --yes > indexes.sql
  opsconsole advise --dsn shop --queries slow.sql --budget-mb 200 --yes --json
  opsconsole advise --dsn shop --queries slow.sql --try 'CREATE INDEX ON orders (state)'
"""


class Amount(click.FloatRange):
    name = "number"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        amount: float = super().convert(value, param, ctx)
        if not math.isfinite(amount) or amount > 1e9:
            self.fail(f"{value} is not a usable amount.", param, ctx)
        return amount


def seconds_option(flag: str, field: str, help: str) -> Callable[[Callable[..., int]], Any]:
    seconds, default = Amount(min=0, min_open=True), getattr(Options(), field)
    return click.option(flag, field, type=seconds, default=default, show_default=True, help=help)


@click.command("advise", epilog=EXAMPLES)
@click.option(
    "--dsn", default="", metavar="DSN", help="Any libpq form. Without it, PGHOST and the like."
)
@click.option(
    "--queries", "file", metavar="FILE", help="The queries, as SQL. `-` is standard input."
)
@click.option(
    "--log", metavar="FILE", help="Take the queries from a server log: stderr, csvlog or jsonlog."
)
@click.option(
    "--top",
    type=click.IntRange(1, 1000),
    metavar="N",
    help=f"Take the N costliest from pg_stat_statements, or from --log. By default, {TOP}.",
)
@click.option(
    "--values",
    multiple=True,
    metavar="ID=A,B",
    help="Your own values for a query's $1, $2…, as a CSV row. ID may be a queryid. Repeatable.",
)
@click.option(
    "--try",
    "own",
    multiple=True,
    metavar="DDL",
    help="Search for nothing: try this CREATE INDEX, and say why it works or not. Repeatable.",
)
@click.option(
    "--budget-mb",
    type=Amount(min=0),
    help="The most that the indexes may take together. By default, the size of the tables.",
)
@click.option(
    "--copy", is_flag=True, help="Only read the database, and search a private copy of its tables."
)
@click.option(
    "--copy-mb",
    type=Amount(min=1),
    default=Options().copy_mb,
    show_default=True,
    help="Tables that are larger than this together are copied as a sample.",
)
@click.option("--estimate", is_flag=True, help="Build and run nothing. Needs hypopg.")
@click.option(
    "--allow-writes", is_flag=True, help="Run the queries that write, and roll them back."
)
@seconds_option("--timeout", "timeout_s", "Seconds for one run of one query.")
@seconds_option("--lock-timeout", "lock_timeout_s", "Seconds to wait for another session's lock.")
@seconds_option("--time-limit", "time_limit_s", "Seconds for the whole search.")
@click.option(
    "--format",
    "migration_format",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    default="sql",
    show_default=True,
    help="What the migration is written for.",
)
@click.option(
    "--after",
    metavar="NAME",
    help="The migration that it follows: APP.NAME for Django, a revision for Alembic.",
)
@yes_option
@json_option
def command(
    dsn: str,
    file: str | None,
    log: str | None,
    top: int | None,
    values: tuple[str, ...],
    migration_format: str,
    after: str | None,
    own: tuple[str, ...],
    yes: bool,
    as_json: bool,
    **limits: Any,
) -> int:
    """Propose indexes for a workload, and prove them.

    Candidates are built in a transaction, timed and rolled back, which blocks writes to their
    tables meanwhile: on a live server, use --copy. On a terminal this opens a screen. Otherwise it
    prints a migration, with the evidence in its comments.
    """
    import asyncio

    from recipes.postgres.advisor.copy.folder import remove_leftovers

    if removed := remove_leftovers():
        click.echo(f"Removed what {counted(removed, 'killed run')} of --copy left.", err=True)
    style = Style(migration_format, after)
    queries, traffic = load_workload(dsn, file, log, top)
    options = Options(values=given_values(values, queries), traffic=traffic, **limits)
    if own:
        return _try_own(dsn, queries, own, options, yes, as_json)
    database = asyncio.run(_name_of(dsn))
    advice: Advice | None
    ticked = None
    if is_interactive() and not as_json:
        from console.tui.app import ConsoleApp
        from console.tui.screens.advise import AdviseScreen

        screen = AdviseScreen(dsn, database, queries, options, agreed=yes)
        status = ConsoleApp(screen).show()
        for name in screen.created.values():
            click.echo(f"Created {printable(name)}.", err=True)
        if status or screen.created:
            return status
        if screen.problem and not screen.advice:
            raise screen.problem
        advice, ticked = screen.advice, screen.ticked
    else:
        risks = search_risks(database, options)
        with (
            agreed_target(dsn, database, queries, options, risks, yes) as target,
            ProgressPrinter() as printer,
        ):
            advice = asyncio.run(target.advise(printer.progress)) if target else None
    if not advice:
        click.echo("No advice was made, and the database is as it was.", err=True)
        return 1
    if as_json:
        print_json(report_json.as_json(advice, style))
    else:
        click.echo(report.migration(advice, ticked, style))
    failed = [f"{query.id}: {query.note}" for query in advice.queries if query.basis == "failed"]
    for warning in (*failed, *advice.warnings):
        click.echo(f"! {printable(warning)}", err=True)
    return 0 if advice.complete else 1


def _try_own(
    dsn: str, queries: list[Query], own: tuple[str, ...], options: Options, yes: bool, as_json: bool
) -> int:
    import asyncio

    from recipes.postgres.advisor.user_indexes import index_statements, try_on_workload

    statements = {ddl.strip(): index_statements(ddl) for ddl in own}
    database = asyncio.run(_name_of(dsn))
    trials: list[Trial] = []
    failures: list[str] = []
    with agreed_target(dsn, database, queries, options, own_index_risks(database), yes) as target:
        if not target:
            click.echo("Nothing was tried, and the database is as it was.", err=True)
            return 1
        started = time.monotonic()
        with ProgressPrinter() as printer:
            dsn, options = asyncio.run(target.open(printer.progress))
        for ddl, indexes in statements.items():
            with ProgressPrinter() as printer:
                trying = try_on_workload(dsn, queries, indexes, options, printer.message)
                attempt = asyncio.run(trying)
            trials += [replace(trial, ddl=ddl) for trial in attempt.trials]
            failures += [each for each in attempt.failures if each not in failures]
            if not as_json:
                print_trials(attempt.trials, queries)
    seconds = time.monotonic() - started
    nothing = target.copy.labelled(
        Advice((), (), estimated=options.estimate, warnings=(*failures,), seconds=seconds)
    )
    if as_json:
        tried = [report_json.trial_as_json(trial) for trial in trials]
        print_json(report_json.as_json(nothing) | {"trials": tried})
    for warning in nothing.warnings:
        click.echo(f"! {printable(warning)}", err=True)
    return 1 if failures else 0


async def _name_of(dsn: str) -> str:
    from recipes.postgres.server.connection import connect

    async with connect(dsn) as connection:
        info = connection.info
        return printable(f"{info.dbname} on {info.host}:{info.port}")
