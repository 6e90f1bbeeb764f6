"""Running a recipe's checks of the evidence."""

import os
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from importlib.util import find_spec
from itertools import islice
from types import ModuleType

from recipes.core.artifacts import Artifacts
from recipes.core.audit import Audit, Flaw
from recipes.core.problems import BadInput
from recipes.core.recipe import Job, Recipe
from recipes.core.results import Reader, Results
from recipes.core.text import printable
from recipes.tools.exhibits import Exhibits, NotReady
from recipes.tools.ocr import Ocr

Check = Callable[[Exhibits], Iterable[Flaw]]
MOST_OF_A_CHECK = 100
LONGEST_PROBLEM = 500


def module_of(recipe: Recipe, name: str) -> ModuleType | None:
    """A built-in recipe's `verify` or `export`. The recipes are a layer above, hence by name."""
    if recipe.rubric is None or not find_spec(module := f"recipes.{recipe.name}.{name}"):
        return None
    return import_module(module)


def flaws(recipe: Recipe, exhibits: Exhibits) -> list[Flaw]:
    verifier = module_of(recipe, "verify")
    checks: Sequence[Check] = verifier.CHECKS if verifier else ()
    found: dict[Flaw, None] = {}
    for check in checks:
        try:
            for file, problem in islice(check(exhibits), MOST_OF_A_CHECK):
                line = " ".join(printable(problem[:LONGEST_PROBLEM]).split())
                found[Flaw(printable(file), line)] = None
        except NotReady:
            exhibits.pending = True
    return list(found)


def has_any_file(job: Job) -> bool:
    verifier = module_of(job.recipe, "verify")
    return any(os.path.lexists(job.workspace.results / n) for n in getattr(verifier, "FILES", ()))


def verify(job: Job, reader: Reader | None = None) -> Audit:
    if not job.workspace.results.is_dir():
        raise BadInput(
            f"There is no results folder in {job.workspace.root}.",
            "Give -w the folder that holds results/.",
        )
    exhibits = Exhibits(Results(job.workspace, reader or Ocr()))
    found = flaws(job.recipe, exhibits)
    found += [
        Flaw(printable(name), warning.partition(" It counts as")[0])
        for name, warning in exhibits.results.warnings.items()
    ]
    if verifier := module_of(job.recipe, "verify"):
        if missing := [name for name in verifier.FILES if not exhibits.results.exists(name)]:
            exhibits.unchecked.append(f"Not there yet: {listed(missing)}.")
    else:
        exhibits.unchecked.append("There are no checks for this task's files, only their origins.")
    origins = Artifacts(job.workspace).origins()
    return Audit(job.recipe.name, tuple(found), origins, tuple(exhibits.unchecked))


def listed(names: Iterable[str], most: int = 4) -> str:
    distinct = [name[:80] for name in dict.fromkeys(names)]
    more = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more
