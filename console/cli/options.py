"""Arguments that several commands share."""

from typing import Any

import click
from click.shell_completion import CompletionItem

from console import catalog
from recipes import registry
from recipes.core.engine.recipe import Job
from recipes.core.grading.verdicts import read_verdicts


def _recipes(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    names = [name for name in registry.names() if name.startswith(typed)]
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
judge_option = click.option(
    "--judge", is_flag=True, help="Send the pictures to the vision judge that you have configured."
)


def job(recipe: str, workspace: str | None, verdicts: str | None = None, **options: Any) -> Job:
    found = catalog.find(recipe)
    given = read_verdicts(verdicts) if verdicts else None
    return Job(found, found.workspace(workspace), options, given)
