"""Running a recipe's checks of the evidence."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pkgutil import resolve_name

from recipes.core.engine.recipe import Job, Recipe
from recipes.core.grading.results import NotReady, OcrFailed, OcrReader, Results
from recipes.core.system.problems import BadInput
from recipes.core.system.text import printable
from recipes.core.workspace.artifacts import Artifacts
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw, Verification
from recipes.tools.capture.ocr import Ocr

Check = Callable[[Evidence], Iterable[Flaw]]
MAX_FLAWS_PER_CHECK = 100
MAX_PROBLEM_LENGTH = 500


@dataclass(frozen=True)
class Verifier:
    checks: Sequence[Check] = ()
    files: Sequence[str] = ()
    """The files under results/ that finished work has."""


def _verifier(recipe: Recipe) -> Verifier:
    return resolve_name(recipe.verifier) if recipe.verifier else Verifier()


def flaws(recipe: Recipe, evidence: Evidence) -> list[Flaw]:
    found: dict[Flaw, None] = {}
    for check in _verifier(recipe).checks:
        try:
            for file, problem in islice(check(evidence), MAX_FLAWS_PER_CHECK):
                line = " ".join(printable(problem[:MAX_PROBLEM_LENGTH]).split())
                found[Flaw(printable(file), line)] = None
        except NotReady:
            evidence.pending = True
        except OcrFailed as failure:
            reason = f"{failure.cause} {failure.fix}"
            evidence.failures.append(f"A screenshot was not verified: {reason}")
    undecodable = evidence.undecodable.items()
    return [*found, *(Flaw(printable(name), " ".join(why.split())) for name, why in undecodable)]


def has_any_file(job: Job) -> bool:
    files = _verifier(job.recipe).files
    return any(os.path.lexists(job.workspace.results / name) for name in files)


def verify(job: Job, reader: OcrReader | None = None) -> Verification:
    if not (job.workspace.root if job.recipe.external_state else job.workspace.results).is_dir():
        raise BadInput(
            f"There is no results folder in {job.workspace.root}.",
            "Give -w the folder that holds results/.",
        )
    evidence = Evidence(Results(job.workspace, reader or Ocr()))
    found = flaws(job.recipe, evidence)
    found += [Flaw(printable(name), cause) for name, cause in evidence.results.unreadable.items()]
    if job.recipe.verifier:
        files = _verifier(job.recipe).files
        if missing := [name for name in files if not evidence.results.exists(name)]:
            evidence.unchecked.append(f"Not there yet: {listed(missing)}.")
    else:
        evidence.unchecked.append("There are no checks for this task's files, only their origins.")
    unchecked = (*evidence.failures, *evidence.results.ocr_failures.values(), *evidence.unchecked)
    origins = Artifacts(job.workspace).origins()
    return Verification(job.recipe.name, tuple(found), origins, unchecked)


def listed(names: Iterable[str], limit: int = 4) -> str:
    distinct = [name[:80] for name in dict.fromkeys(names)]
    more = f" and {len(distinct) - limit} more" if len(distinct) > limit else ""
    return ", ".join(distinct[:limit]) + more
