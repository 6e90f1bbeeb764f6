"""Finding the recipe that a command names: an installed one, or a task file."""

import os
import shlex
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from recipes import registry
from recipes.core.engine.recipe import Recipe
from recipes.core.system.problems import BadInput

if TYPE_CHECKING:
    from recipes.taskfile.reading.reader import Task

HARBOR_FILES = ("task.toml", "instruction.md")


def find(name: str) -> Recipe:
    if recipe := registry.load(name):
        return recipe
    path = _absolute(name)
    if not os.path.lexists(path):
        raise BadInput(
            f"There is no recipe or task file {name!r}.",
            f"Choose {', '.join(registry.names())}, or the path of a task file.",
        )
    _refuse_harbor(path)
    if path.is_dir():
        raise BadInput(
            f"{name} is a folder, where a recipe or a task file belongs.",
            f"Name the recipe first, as in: {registry.names()[0]} -w {shlex.quote(name)}. "
            f"For a folder of tasks, `opsconsole open {shlex.quote(name)}` lists them.",
        )
    from recipes.taskfile.reading.reader import read_task
    from recipes.taskfile.recipe import recipe_for

    task = read_task(path)
    return recipe_for(task, registry.for_task_id(task.id))


def task_folder(name: str) -> Path | None:
    """The folder that `name` is, unless a recipe has that name."""
    path = _absolute(name)
    if not name or not os.path.isdir(path) or name.lower() in registry.names():
        return None
    _refuse_harbor(path)
    return path


def find_tasks(folder: Path) -> list[Path]:
    """The task files in a folder. One with none is refused, with the reason."""
    from recipes.taskfile.reading.discovery import find_task_files

    if found := find_task_files(folder):
        return found
    for pattern in ("*/task.toml", "tasks/*/task.toml"):
        for file in islice(folder.glob(pattern), 1):
            _refuse_harbor(file)
    raise BadInput(
        f"{folder} is a folder with no task file in it.",
        f"For a workspace, name the recipe first, as in: {registry.names()[0]} -w "
        f"{shlex.quote(str(folder))}",
    )


def _absolute(name: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(name)))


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


def task_of(recipe: Recipe) -> "Task | None":
    """The task file that it was made from, as that is now."""
    task: Task | None = getattr(recipe, "task", None)
    return task
