"""`opsconsole open`"""

from contextlib import ExitStack
from typing import Any

import click

from console import catalog, options
from console.step_options import step_options
from console.terminal import is_interactive
from recipes.core.problems import BadInput


@click.command(
    epilog="""\b
Examples:
  opsconsole open postgres
  opsconsole open postgres -w my-run --dsn service=staging
  opsconsole open pyspy -w ~/my-program
  opsconsole open task.md"""
)
@options.recipe_argument
@options.workspace_option
@step_options
@options.verdicts_option
def command(**given: Any) -> int:
    """Open the console on a recipe: postgres, pyspy or a task file."""
    job = options.job(**given)
    if not is_interactive():
        raise BadInput("The console needs a terminal.", "`opsconsole run` works without one.")
    from console.shell import Shell

    with ExitStack() as cleanup:
        return Shell(catalog.screen(job, cleanup), cleanup).show()
