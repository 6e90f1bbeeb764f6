"""`opsconsole demo`"""

import shutil
import textwrap
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from console.cli.terminal import is_interactive
from recipes import registry
from recipes.core.system.problems import Problem
from recipes.core.system.text import printable

if TYPE_CHECKING:
    from recipes.review.demo.demo_edits import Change
    from recipes.review.demo.sandbox import Sandbox

MAX_WARNINGS = 4


def _recipes(
    context: click.Context, parameter: click.Parameter, typed: str
) -> list[CompletionItem]:
    return [CompletionItem(name) for name in registry.names() if name.startswith(typed)]


@click.command(
    epilog="""\b
Examples:
  opsconsole demo
  opsconsole demo pyspy
  opsconsole demo -w my-run        on a copy of your own results
  opsconsole demo | less           the tour and the scenarios as text"""
)
@click.argument("recipe", required=False, shell_complete=_recipes)
@click.option(
    "--workspace",
    "-w",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Work on a copy of this workspace's results. Default: a recorded run.",
)
def command(recipe: str | None, workspace: str | None) -> int:
    """Show how a task is graded: a tour, a sandbox, and the grader's quirks.

    Only a scratch copy is changed, and verdicts are simulated.
    """
    from console import demos

    name = recipe or demos.likeliest(workspace)
    if not is_interactive():
        from recipes.review.demo.sandbox import Sandbox

        with closing(Sandbox(demos.find(name), workspace)) as sandbox:
            _print(sandbox)
        return 0
    from console.tui.app import ConsoleApp
    from console.tui.screens.demo import demo_screen

    with ExitStack() as cleanup:
        return ConsoleApp(demo_screen(name, workspace, cleanup), cleanup).show()


def _print(sandbox: "Sandbox") -> None:
    demo = sandbox.demo
    source = f"a copy of {sandbox.source.root}" if sandbox.source else "a recorded run"
    _say(f"{demo.recipe.title}: how it is graded, on {source}. Verdicts are simulated.", "")
    for heading, changes in (("The tour", demo.tour), ("The scenarios", demo.scenarios)):
        click.secho(f"\n{heading}", bold=True)
        for change in changes:
            click.echo()
            _tell(sandbox, change)
    click.echo("\nOn a terminal, the demo also has a sandbox and a score view.")


def _tell(sandbox: "Sandbox", change: "Change") -> None:
    from recipes.review.demo import narration

    demo = sandbox.demo
    try:
        scene = sandbox.play([change], change.against)
    except Problem as problem:
        _say(f"{change.title}: can't be played. {problem.cause}", "  ")
        return
    click.secho(f"  {change.title}: {narration.score_change(scene)}", bold=True)
    notes = (narration.worth(demo, change), narration.missing_note(demo, change, scene))
    _say(" ".join(filter(None, (change.text, *notes))), "    ")
    if verdict := narration.verdict(scene):
        _say(verdict, "    ")
    for warning in scene.warnings[:MAX_WARNINGS]:
        _say(warning, "    ! ")
    if more := len(scene.warnings[MAX_WARNINGS:]):
        _say(f"and {more} more", "    ! ")


def _say(text: str, first: str) -> None:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    lines = textwrap.wrap(
        printable(text), width, initial_indent=first, subsequent_indent=" " * len(first),
        break_on_hyphens=False, break_long_words=False,
    )  # fmt: skip
    click.echo("\n".join(lines))
