"""The demo as text, for when there is no terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from console.cli.columns import wrapped
from console.cli.terminal import page_width
from recipes.core.system.problems import Problem
from recipes.core.system.text import printable
from recipes.review.demo import narration
from recipes.review.demo.demo_edits import Change
from recipes.review.demo.playing import ScenarioResult
from recipes.review.demo.sandbox import Sandbox

if TYPE_CHECKING:
    from recipes.taskfile.demo.lines import Line
    from recipes.taskfile.demo.sandbox import TaskChange, TaskSandbox

MAX_WARNINGS = 4
MAX_WIDTH = 100


def print_recipe_demo(sandbox: Sandbox) -> None:
    demo = sandbox.demo
    source = f"a copy of {sandbox.source.root}" if sandbox.source else "a recorded run"
    _say(f"{demo.recipe.title}: how it is graded, on {source}. Verdicts are simulated.", "")
    for heading, changes in (("The tour", demo.tour), ("The scenarios", demo.scenarios)):
        click.secho(f"\n{heading}", bold=True)
        for change in changes:
            click.echo()
            _tell(sandbox, change)
    click.echo("\nOn a terminal, the demo also has a sandbox and a score view.")


def _tell(sandbox: Sandbox, change: Change) -> None:
    demo = sandbox.demo
    try:
        result = sandbox.play([change], change.against)
    except Problem as problem:
        _say(f"{change.title}: can't be played. {problem.cause}", "  ")
        return
    notes = (narration.worth(demo, change), narration.missing_note(demo, change, result))
    _outcome(change.title, " ".join(filter(None, (change.text, *notes))), result)


def _outcome(title: str, text: str, result: ScenarioResult) -> None:
    click.secho(printable(f"  {title}: {narration.score_change(result)}"), bold=True)
    for paragraph in filter(None, (text, narration.verdict(result))):
        _say(paragraph, "    ")
    for warning in result.warnings[:MAX_WARNINGS]:
        _say(warning, "    ! ")
    if more := len(result.warnings[MAX_WARNINGS:]):
        _say(f"and {more} more", "    ! ")


def print_task_demo(sandbox: "TaskSandbox") -> None:
    from recipes.taskfile.demo import changes, scenarios, tour
    from recipes.taskfile.demo.key_breakers import key_breakers

    source = f", on a copy of {sandbox.source}" if sandbox.source else ""
    _say(f"{sandbox.task.name}: how it is graded{source}.", "")
    for title, lines in tour.pages(sandbox).items():
        _page(title, lines)
    if sandbox.can_grade:
        if sandbox.is_solved:
            breaks = [*key_breakers(sandbox), *changes.usual_changes(sandbox)]
            _play_all(sandbox, "Breaking one thing at a time", breaks)
        audit, weak = sandbox.audit(), scenarios.weak_spots(sandbox)
        _page(tour.FAULTS, tour.faults_page(sandbox, audit, weak))
        click.echo("\nOn a terminal, the demo also has a sandbox, and plays each fault.")


def _page(title: str, lines: Iterable["Line"]) -> None:
    click.secho(f"\n{title}\n", bold=True)
    leads = {"quote": "> ", "weight": " "}
    for line in lines:
        if line.kind == "code":
            click.echo(printable(f"  {line.lead}{line.text}"))
        else:
            _say(line.text, f"  {line.lead}{leads.get(line.kind, '')}")


def _play_all(sandbox: "TaskSandbox", heading: str, changes: Iterable["TaskChange"]) -> None:
    from recipes.taskfile.demo.sandbox import first_cause

    click.secho(f"\n{heading}", bold=True)
    for change in changes:
        click.echo()
        result = sandbox.play([change], change.against)
        _outcome(change.title, change.text, result)
        if cause := first_cause(result, change.key):
            _say(cause, "    ")


def _say(text: str, first: str) -> None:
    click.echo("\n".join(wrapped(text, page_width(MAX_WIDTH), first)))
