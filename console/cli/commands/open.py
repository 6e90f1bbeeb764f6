"""`opsconsole open`"""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from console import catalog
from console.cli.arguments import options
from console.cli.arguments.recipe_flags import RecipeCommand
from console.cli.terminal import is_interactive
from recipes.core.system.problems import BadInput


@click.command(
    cls=RecipeCommand,
    epilog="""\b
Examples:
  opsconsole open postgres
  opsconsole open postgres -w my-run --dsn service=staging
  opsconsole open pyspy -w ~/my-program
  opsconsole open task.md
  opsconsole open benchmark/tasks       list a folder's tasks, with your best scores""",
)
@options.recipe_argument
@options.workspace_option
@options.verdicts_option
@options.trust_option
@click.option("--json", "as_json", is_flag=True, help="Print a folder's tasks as one JSON object.")
def command(trust: bool | None, as_json: bool, **given: Any) -> int:
    """Open the console on a recipe, a task file, or a folder of tasks.

    For a folder, -w is where each task gets a workspace of its own.
    """
    if folder := catalog.task_folder(given["recipe"]):
        if trust is not None or given["verdicts"]:
            raise BadInput("--trust and --verdicts are for one task.", "Name its file.")
        return _open_folder(folder, given["workspace"], as_json)
    job = options.job(**given)
    if as_json:
        raise BadInput("--json is for a folder of tasks.", "`opsconsole check` prints a score.")
    if not is_interactive():
        raise BadInput("The console needs a terminal.", "`opsconsole run` works without one.")
    options.set_trust(job.recipe, trust)
    from console.tui.app import ConsoleApp
    from console.tui.screens.opening import screen_for

    with ExitStack() as cleanup:
        return ConsoleApp(screen_for(job, cleanup), cleanup).show()


def _open_folder(folder: Path, workspaces: str | None, as_json: bool) -> int:
    if as_json or not is_interactive():
        from console.cli.printers.task_list_text import print_tasks

        print_tasks(folder, as_json)
        return 0
    from console.tui.app import ConsoleApp
    from console.tui.screens.task_list.screen import TaskListScreen

    return ConsoleApp(TaskListScreen(folder, workspaces)).show()
