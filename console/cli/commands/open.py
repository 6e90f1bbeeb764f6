"""`opsconsole open`"""

from contextlib import ExitStack
from typing import Any

import click

from console.cli import options
from console.cli.recipe_flags import RecipeCommand
from console.cli.terminal import is_interactive
from recipes.core.system.problems import BadInput


@click.command(
    cls=RecipeCommand,
    epilog="""\b
Examples:
  opsconsole open postgres
  opsconsole open postgres -w my-run --dsn service=staging
  opsconsole open pyspy -w ~/my-program
  opsconsole open task.md""",
)
@options.recipe_argument
@options.workspace_option
@options.verdicts_option
def command(**given: Any) -> int:
    """Open the console on a recipe or a task file."""
    job = options.job(**given)
    if not is_interactive():
        raise BadInput("The console needs a terminal.", "`opsconsole run` works without one.")
    from console.tui.app import ConsoleApp
    from console.tui.screens.opening import screen_for

    with ExitStack() as cleanup:
        return ConsoleApp(screen_for(job, cleanup), cleanup).show()
