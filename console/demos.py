"""The demos that a command can name."""

import os
from importlib import import_module
from pathlib import Path

from console import catalog
from recipes.core.problems import BadInput
from recipes.core.workspace import Workspace
from recipes.tools.changes import Demo, matches


def find(name: str) -> Demo:
    if not (rubric := catalog.find(name).rubric):
        raise BadInput(
            f"There is no demo of {name}: its weights and caps are code, not data.",
            f"`opsconsole open` shows its scores. The demos are {' and '.join(catalog.BUILT_IN)}.",
        )
    demo: Demo = import_module(f"recipes.{rubric.recipe}.scenarios").DEMO
    return demo


def likeliest(folder: str | Path | None) -> str:
    """The recipe that has the most of its inputs and deliverables in a workspace."""
    if folder is None:
        return catalog.BUILT_IN[0]
    workspace = Workspace.at(folder)
    names = os.listdir(workspace.results) if workspace.results.is_dir() else []

    def signs(name: str) -> int:
        demo = find(name)
        inputs = sum((workspace.root / each).exists() for each in demo.recipe.inputs)
        return inputs + sum(matches(each, demo.deliverables) for each in names)

    return max(catalog.BUILT_IN, key=signs)
