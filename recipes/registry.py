"""Finding recipes, the built-in ones too, by their entry points."""

import sys
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from recipes.core.engine.recipe import Recipe
from recipes.core.system.problems import Problem

if TYPE_CHECKING:
    from recipes.core.system.dependencies import Dependency

PACKAGE = "opsconsole"
GROUP = "opsconsole.recipes"


class EntryPoint(NamedTuple):
    name: str
    target: str
    """`module:NAME`"""
    package: str


class Installed(NamedTuple):
    recipes: list[Recipe]
    broken: list[Problem]


def names() -> list[str]:
    """Without importing any recipe."""
    return list(_entry_points(plug_ins=True))


def load(name: str) -> Recipe | None:
    """The recipe of this name. Raises a `Problem` if it is installed but broken."""
    # Looking in our own package first saves reading the metadata of every other one.
    for plug_ins in (False, True):
        if entry := _entry_points(plug_ins=plug_ins).get(name.lower()):
            return _load(entry)
    return None


def load_all(*, plug_ins: bool = True) -> Installed:
    found = Installed([], [])
    for entry in _entry_points(plug_ins=plug_ins).values():
        try:
            found.recipes.append(_load(entry))
        except Problem as problem:
            found.broken.append(problem)
    return found


def for_task_id(id: str) -> Recipe | None:
    """The recipe that solves the task file with this id."""
    for recipe in load_all().recipes:
        if id.lower() in (each.lower() for each in (recipe.name, *recipe.task_ids)):
            return recipe
    return None


def programs() -> tuple[list["Dependency"], list[Problem]]:
    """The outside programs of all recipes and task files, each once, and the broken recipes."""
    from recipes.tools.bubblewrap import BUBBLEWRAP

    recipes, broken = load_all()
    found: dict[str, Dependency] = {}
    for recipe in recipes:
        try:
            for program in resolve_name(recipe.programs) if recipe.programs else ():
                found.setdefault(program.name, program)
        except Exception as error:
            broken.append(_broken(_entry_points(plug_ins=True)[recipe.name.lower()], error))
    found.setdefault(BUBBLEWRAP.name, BUBBLEWRAP)
    return list(found.values()), broken


@cache
def _entry_points(*, plug_ins: bool) -> dict[str, EntryPoint]:
    """The built-in recipes first. A plug-in can't replace one."""
    entries = _own_entry_points()
    if plug_ins:
        from importlib.metadata import entry_points

        for each in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
            entries.append(EntryPoint(each.name, each.value, each.dist.name if each.dist else ""))
    found: dict[str, EntryPoint] = {}
    for entry in entries:
        found.setdefault(entry.name.lower(), entry)
    return found


def _own_entry_points() -> list[EntryPoint]:
    """Read directly, because importing `importlib.metadata` adds a twentieth to every start."""
    for folder in sys.path:
        for file in Path(folder).glob(f"{PACKAGE}-*.dist-info/entry_points.txt"):
            section = file.read_text(encoding="utf-8").partition(f"[{GROUP}]")[2].partition("[")[0]
            rows = (line.split("=") for line in section.strip().splitlines())
            return [EntryPoint(name.strip(), target.strip(), PACKAGE) for name, target in rows]
    return []


def _load(entry: EntryPoint) -> Recipe:
    try:
        recipe = resolve_name(entry.target)
        if not isinstance(recipe, Recipe):
            raise TypeError(f"{entry.target} is not a Recipe")
        if recipe.name.lower() != entry.name.lower():
            raise ValueError(f"its name, {recipe.name!r}, is not that of its entry point")
        if not recipe.steps:
            raise ValueError("it has no steps")
        for step in recipe.steps:
            if not callable(step.outputs):
                raise TypeError(f"`outputs` of step {step.id} must be a function of the workspace")
    except (Exception, SystemExit) as error:
        raise _broken(entry, error) from error
    return recipe


def _broken(entry: EntryPoint, error: BaseException) -> Problem:
    return Problem(
        f"The recipe {entry.name} could not be loaded. {type(error).__name__}: {error}",
        f"Upgrade or uninstall its package, {entry.package or entry.target}.",
    )
