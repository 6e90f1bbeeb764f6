"""Arguments that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from console import catalog
from recipes.core.recipe import Job
from recipes.core.verdicts import read_verdicts

F = TypeVar("F", bound=Callable[..., Any])


def _recipes(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    names = [name for name in catalog.BUILT_IN if name.startswith(typed)]
    return names or [CompletionItem(typed, type="file")]


recipe_argument = click.argument("recipe", shell_complete=_recipes)
workspace_option = click.option(
    "--workspace",
    "-w",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="The workspace. Default: this folder or /tmp_workspace if it holds the recipe's inputs, "
    "else ./opsconsole-RECIPE.",
)
verdicts_option = click.option(
    "--verdicts", type=click.Path(), metavar="FILE", help="A vision judge's answers, as JSON."
)
STEP_OPTIONS = (
    click.option("--dsn", help="postgres: use this server, in any form that libpq accepts."),
    click.option("--private", is_flag=True, help="postgres: go back to the private cluster."),
    click.option(
        "--port", type=click.IntRange(1024, 65535), help="postgres: the private cluster's port."
    ),
    click.option(
        "--timeout",
        type=click.FloatRange(0, 86_400, min_open=True),
        metavar="SECONDS",
        help="postgres: the limit for one query (120).",
    ),
)


def step_options(command: F) -> F:
    """The options that reach the steps as `run.options`."""
    for option in reversed(STEP_OPTIONS):
        command = option(command)
    return command


def job(recipe: str, workspace: str | None, verdicts: str | None = None, **options: Any) -> Job:
    found = catalog.find(recipe)
    given = read_verdicts(verdicts) if verdicts else None
    return Job(found, found.workspace(workspace), options, given)
