"""The recipes that a command can name."""

from importlib import import_module

from recipes.core.problems import BadInput
from recipes.core.recipe import Recipe

BUILT_IN = ("postgres", "pyspy")


def find(name: str) -> Recipe:
    if name.lower() not in BUILT_IN:
        raise BadInput(f"There is no recipe {name!r}.", f"Choose {' or '.join(BUILT_IN)}.")
    recipe: Recipe = import_module(f"recipes.{name.lower()}.recipe").RECIPE
    return recipe
