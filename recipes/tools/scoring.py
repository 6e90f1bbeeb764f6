"""Scoring a workspace as it is now."""

from dataclasses import replace

from recipes.core.problems import as_problem
from recipes.core.recipe import Job
from recipes.core.results import Reader, Results
from recipes.core.scorecard import Scorecard
from recipes.tools.exhibits import Exhibits
from recipes.tools.ocr import Ocr
from recipes.tools.verifying import flaws

MOST_WARNINGS = 20


class Provisional(Scorecard):
    """More warnings may follow, which the reader's `on_ready` announces. It is not for keeping."""


def score(job: Job, reader: Reader | None = None) -> Scorecard:
    """The grader's word, with the findings of `verify` among its warnings.

    A reader that does not wait for its pictures is not kept waiting for those findings either.
    """
    results = Results(job.workspace, reader or Ocr())
    card = job.recipe.grade(results, job.verdicts)
    exhibits = Exhibits(results, reader.on_ready if isinstance(reader, Ocr) else None)
    card = replace(card, warnings=(*card.warnings, *_findings(job, exhibits)))
    return Provisional(**vars(card)) if exhibits.pending else card


def _findings(job: Job, exhibits: Exhibits) -> list[str]:
    try:
        found = [str(flaw) for flaw in flaws(job.recipe, exhibits)]
    except Exception as error:  # the score must not depend on these checks
        return [f"The evidence could not be verified. {as_problem(error)}"]
    if len(found) > MOST_WARNINGS:
        found[MOST_WARNINGS:] = [f"`opsconsole verify` lists {len(found) - MOST_WARNINGS} more."]
    return found
