"""Finding the recipe that a command names: an installed one, or a task file."""

import os
import shlex
from pathlib import Path

from recipes import registry
from recipes.core.engine.recipe import Recipe
from recipes.core.system.problems import BadInput

HARBOR_FILES = ("task.toml", "instruction.md")


def find(name: str) -> Recipe:
    if recipe := registry.load(name):
        return recipe
    path = Path(os.path.abspath(os.path.expanduser(name)))
    if not os.path.lexists(path):
        raise BadInput(
            f"There is no recipe or task file {name!r}.",
            f"Choose {', '.join(registry.names())}, or the path of a task file.",
        )
    _refuse_harbor(path)
    if path.is_dir():
        raise BadInput(
            f"{name} is a folder, where a recipe or a task file belongs.",
            f"Name the recipe first, as in: {registry.names()[0]} -w {shlex.quote(name)}",
        )
    from recipes.taskfile.reading.reader import read_task
    from recipes.taskfile.recipe import recipe_for

    task = read_task(path)
    return recipe_for(task, registry.for_task_id(task.id))


def _refuse_harbor(path: Path) -> None:
    folder = path.parent if path.name in HARBOR_FILES else path
    if os.path.isfile(folder / "task.toml") and any(
        os.path.exists(folder / name) for name in ("instruction.md", "tests/test.sh")
    ):
        raise BadInput(
            f"{folder} is a Harbor task. It needs a container engine, such as Docker, for its "
            "environment and its tests, and opsconsole starts no containers.",
            "Run it with Harbor itself. A task file is Markdown with a grade() function.",
        )


def is_task_file(recipe: Recipe) -> bool:
    """Avoids importing the task file reader, which would slow every other start."""
    return recipe.address != recipe.name
