"""The recipes that a command can name."""

import os
import shlex
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from recipes.core.problems import BadInput
from recipes.core.recipe import Job, Recipe

if TYPE_CHECKING:
    from textual.screen import Screen

BUILT_IN = ("postgres", "pyspy")
TASK_IDS = {
    "ops_task_2_postgres_explain_pgadmin": "postgres",
    "ops_task_1_pyspy_flamegraph": "pyspy",
}


def find(name: str) -> Recipe:
    """A built-in recipe by its name, or the one for a task file."""
    if name.lower() in BUILT_IN:
        recipe: Recipe = import_module(f"recipes.{name.lower()}.recipe").RECIPE
        return recipe
    path = Path(os.path.abspath(os.path.expanduser(name)))
    if not os.path.lexists(path):
        raise BadInput(
            f"There is no recipe or task file {name!r}.",
            f"Choose {', '.join(BUILT_IN)}, or the path of a task file.",
        )
    if path.is_dir():
        raise BadInput(
            f"{name} is a folder, where a recipe or a task file belongs.",
            f"Name the recipe first, as in: {BUILT_IN[0]} -w {shlex.quote(name)}",
        )
    from recipes.taskfile.reader import read_task
    from recipes.taskfile.recipe import recipe_for

    task = read_task(path)
    known = TASK_IDS.get(task.id.lower(), task.id.lower())
    return recipe_for(task, find(known) if known in BUILT_IN else None)


def is_task_file(recipe: Recipe) -> bool:
    """Without importing their reader, which a built-in recipe's start would wait for."""
    return recipe.address != recipe.name


def screen(job: Job, cleanup: ExitStack) -> "Screen[None]":
    if is_task_file(job.recipe):
        from console.screens.task import task_screen

        return task_screen(job, cleanup)
    from console.screens.recipe import RecipeScreen

    return RecipeScreen(job, cleanup)
