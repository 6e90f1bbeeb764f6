"""The demos that a command can name."""

import os
from pathlib import Path
from pkgutil import resolve_name

from console import catalog
from recipes import registry
from recipes.core.system.problems import BadInput
from recipes.core.workspace.workspace import Workspace
from recipes.review.demo.demo_edits import Demo, matches


def names() -> list[str]:
    return [recipe.name for recipe in registry.load_all().recipes if recipe.demo]


def find(name: str) -> Demo:
    if not (reference := catalog.find(name).demo):
        raise BadInput(
            f"There is no demo of {name}.",
            f"`opsconsole open` shows its scores. The demos are {' and '.join(names())}.",
        )
    demo: Demo = resolve_name(reference)
    return demo


def likeliest(folder: str | Path | None) -> str:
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
