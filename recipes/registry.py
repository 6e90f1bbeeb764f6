"""Finding recipes, the built-in ones too, by their entry points."""

import sys
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from recipes.core.engine.recipe import Recipe
from recipes.core.engine.recipe_mistakes import check_code, check_declaration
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
        if entries := _entry_points(plug_ins=plug_ins).get(name.lower()):
            found = _load_first(entries)
            if not found.recipes:
                raise found.broken[0]
            return found.recipes[0]
    return None


def load_all(*, plug_ins: bool = True) -> Installed:
    found = Installed([], [])
    for entries in _entry_points(plug_ins=plug_ins).values():
        recipes, broken = _load_first(entries)
        found.recipes.extend(recipes)
        found.broken.extend(broken)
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
            # A built-in recipe's steps may import what `doctor` has yet to install.
            if recipe.name not in _entry_points(plug_ins=False):
                check_code(recipe)
        except (Exception, SystemExit) as error:
            broken.append(_broken(_entry_of(recipe), error))
    found.setdefault(BUBBLEWRAP.name, BUBBLEWRAP)
    return list(found.values()), broken


@cache
def _entry_points(*, plug_ins: bool) -> dict[str, list[EntryPoint]]:
    """By name, with the built-in recipes first. Several packages may claim one name."""
    entries = _own_entry_points()
    if plug_ins:
        from importlib.metadata import entry_points

        for each in sorted(entry_points(group=GROUP), key=lambda entry: (entry.name, entry.value)):
            entries.append(EntryPoint(each.name, each.value, each.dist.name if each.dist else ""))
    found: dict[str, list[EntryPoint]] = {}
    for entry in dict.fromkeys(entries):
        found.setdefault(entry.name.lower(), []).append(entry)
    return found


def _own_entry_points() -> list[EntryPoint]:
    """Read directly, because importing `importlib.metadata` adds a twentieth to every start."""
    for folder in sys.path:
        for file in Path(folder).glob(f"{PACKAGE}-*.dist-info/entry_points.txt"):
            section = file.read_text(encoding="utf-8").partition(f"[{GROUP}]")[2].partition("[")[0]
            rows = (line.split("=") for line in section.strip().splitlines())
            return [EntryPoint(name.strip(), target.strip(), PACKAGE) for name, target in rows]
    return []


def _load_first(entries: list[EntryPoint]) -> Installed:
    """The first of one name's entry points that loads. A plug-in can't replace a built-in one."""
    found = Installed([], [])
    owner = entries[0] if entries[0].package == PACKAGE else None
    for entry in entries:
        if owner and entry != owner:
            cause = f"The recipe {entry.name} of {entry.package} is not used: {owner.package} has"
            found.broken.append(Problem(f"{cause} one of that name.", "Give it another name."))
            continue
        try:
            found.recipes.append(_load(entry))
            owner = entry
        except Problem as problem:
            found.broken.append(problem)
    return found


def _entry_of(recipe: Recipe) -> EntryPoint:
    entries = _entry_points(plug_ins=True)[recipe.name.lower()]
    return next(entry for entry in entries if _load_first([entry]).recipes)


def _load(entry: EntryPoint) -> Recipe:
    try:
        recipe = resolve_name(entry.target)
        if not isinstance(recipe, Recipe):
            raise TypeError(f"{entry.target} is not a Recipe")
        if recipe.name.lower() != entry.name.lower():
            raise ValueError(f"its name, {recipe.name!r}, is not that of its entry point")
        check_declaration(recipe)
    except (Exception, SystemExit) as error:
        raise _broken(entry, error) from error
    return recipe


def _broken(entry: EntryPoint, error: BaseException) -> Problem:
    detail = str(error)
    if isinstance(error, SyntaxError):  # its own text leaves out the folder
        detail = f"{error.msg} ({error.filename}, line {error.lineno})"
    return Problem(
        f"The recipe {entry.name} could not be loaded. {type(error).__name__}: {detail}",
        f"Fix, upgrade or uninstall its package, {entry.package or entry.target}.",
    )
