"""`opsconsole practice`: a fresh exercise, on a screen or as text."""

import signal
import sys
from contextlib import ExitStack
from functools import partial

import click

from console import catalog
from console.cli.printers import practice_text
from console.cli.terminal import is_interactive, json_option, print_json
from recipes import registry
from recipes.core.system.files import read_input_text
from recipes.core.system.problems import BadInput
from recipes.core.system.signals import SIGNAL_STATUS_BASE, termination_signals
from recipes.review.practice.course import Course
from recipes.review.practice.model import ANSWER_LIMIT, Topic
from recipes.review.practice.session import Session

EXAMPLES = """\b
Examples:
  opsconsole practice postgres
  opsconsole practice postgres --list
  opsconsole practice postgres --topic covering
  opsconsole practice postgres --seed 7 --answer fix.sql
  opsconsole practice pyspy --topic lock
"""


@click.command("practice", epilog=EXAMPLES)
@click.argument("recipe", required=False, shell_complete=lambda *_: _names())
@click.option("--topic", metavar="T", help="One of those in --list. Default: what you need most.")
@click.option(
    "--seed",
    type=click.IntRange(0, 10**12),
    metavar="N",
    help="The same seed gives the same exercise. Default: a fresh one.",
)
@click.option("--list", "as_list", is_flag=True, help="Show the topics and your progress.")
@click.option(
    "--answer",
    "file",
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="Check this fix, and exit with 0 if it passes or 1 if not. `-` is standard input.",
)
@click.option(
    "--hints", type=click.IntRange(0), default=0, metavar="N", help="Print the first N hints."
)
@click.option("--solution", is_flag=True, help="Print the reference fix.")
@json_option
def command(
    recipe: str | None,
    topic: str | None,
    seed: int | None,
    as_list: bool,
    file: str | None,
    hints: int,
    solution: bool,
    as_json: bool,
) -> int:
    """Fix something slow that is made afresh from a seed.

    On a terminal this opens a screen, with hints and one exercise after another. Otherwise it
    prints the exercise, and --answer checks a fix.
    """
    if as_list:
        _list([Course(catalog.find(name)) for name in ([recipe] if recipe else _names())], as_json)
        return 0
    if recipe is None:
        raise BadInput("Name what to practise.", f"Choose {' or '.join(_names())}.")
    course = Course(catalog.find(recipe))
    if file is not None and seed is None:
        raise BadInput(
            "--answer needs the --seed of the exercise that it answers.",
            "The last line of a printed exercise is the whole command.",
        )
    chosen = course.choose(topic, seed)
    if is_interactive() and not (as_json or file is not None or hints or solution):
        from console.tui.app import ConsoleApp
        from console.tui.screens.practice.screen import PracticeScreen

        with ExitStack() as cleanup:
            screen = PracticeScreen(course, cleanup, chosen, stay_on_topic=topic is not None)
            return ConsoleApp(screen, cleanup).show()
    answer = None if file is None else read_input_text(file, ANSWER_LIMIT)
    report = _work(course, *chosen, answer, hints, solution)
    if as_json:
        print_json(report.as_json())
    else:
        click.echo(report.as_text())
    return 1 if report.outcome and not report.outcome.passed else 0


def _names() -> list[str]:
    return [recipe.name for recipe in registry.load_all().recipes if recipe.practice]


def _list(courses: list[Course], as_json: bool) -> None:
    if as_json:
        print_json({"topics": [row for each in courses for row in practice_text.topic_rows(each)]})
    else:
        click.echo("\n\n".join(map(practice_text.topic_table, courses)))


def _work(
    course: Course, topic: Topic, seed: int, answer: str | None, hints: int, solution: bool
) -> practice_text.Report:
    import asyncio

    async def work() -> practice_text.Report:
        async with environment.open(topic, seed) as checker:
            session = Session(checker, course.progress, partial(click.echo, err=True))
            session.show_hints(hints)
            shown = session.solution() if solution else None
            outcome = None if answer is None else await session.check(answer)
            return practice_text.Report(course, session, shown, outcome)

    for number in termination_signals():
        signal.signal(number, lambda number, _: sys.exit(SIGNAL_STATUS_BASE + number))
    with ExitStack() as cleanup:
        environment = course.practice.environment(cleanup)
        return asyncio.run(work())
