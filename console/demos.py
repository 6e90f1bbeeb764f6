"""The demos that a command can name."""

import os
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from console import catalog
from recipes import registry
from recipes.core.system.problems import BadInput
from recipes.core.workspace.workspace import Workspace
from recipes.review.demo.demo_edits import Demo, matches

if TYPE_CHECKING:
    from recipes.taskfile.demo.sandbox import TaskSandbox
    from recipes.taskfile.reading.reader import Task


def names() -> list[str]:
    return [recipe.name for recipe in registry.load_all().recipes if recipe.demo]


def find(name: str) -> Demo:
    if not (reference := catalog.find(name).demo):
        raise BadInput(
            f"There is no demo of {name}.",
            "`opsconsole open` shows its scores. "
            f"There are demos of {', '.join(names())} and any task file.",
        )
    demo: Demo = resolve_name(reference)
    return demo


def task_without_demo(name: str) -> "Task | None":
    """The task file of that name, unless a recipe's recorded demo covers it."""
    recipe = catalog.find(name)
    return None if recipe.demo else catalog.task_of(recipe)


def task_sandbox(task: "Task", folder: str | Path | None, reply: str | None) -> "TaskSandbox":
    """With no reply given, it has the ones that were written in that workspace."""
    from recipes.taskfile.demo.sandbox import TaskSandbox
    from recipes.taskfile.workspace.files import task_workspace
    from recipes.taskfile.workspace.replies import load_replies

    if folder is None:
        return TaskSandbox(task, None, reply or "")
    workspace = task_workspace(folder)
    if reply is None:
        reply = "\n\n".join(filter(None, load_replies(task, workspace)))
    return TaskSandbox(task, workspace.root, reply)


def best_match(folder: str | Path | None) -> str:
    """The recipe that has the most of its inputs and deliverables in a workspace."""
    if folder is None:
        return names()[0]
    workspace = Workspace.at(folder)
    files = os.listdir(workspace.results) if workspace.results.is_dir() else []

    def matching_files(name: str) -> int:
        demo = find(name)
        inputs = sum((workspace.root / each).exists() for each in demo.recipe.inputs)
        return inputs + sum(matches(each, demo.deliverables) for each in files)

    return max(names(), key=matching_files)
