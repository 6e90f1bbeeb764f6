"""Scoring a workspace as it is now."""

from dataclasses import replace

from recipes.core.engine.recipe import Job
from recipes.core.grading.results import OcrReader, Results
from recipes.core.grading.scorecard import Scorecard
from recipes.core.system.problems import as_problem
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.runner import flaws
from recipes.tools.capture.ocr import Ocr

MAX_WARNINGS = 20


class Provisional(Scorecard):
    """A score for which OCR or `verify` is still running, or has failed. Do not cache it."""


def score(job: Job, reader: OcrReader | None = None) -> Scorecard:
    """The grader's score, with the findings of `verify` among its warnings.

    If the reader does not wait for OCR, the score does not wait for slow findings either.
    """
    results = Results(job.workspace, reader or Ocr())
    card = job.recipe.grade(results, job.verdicts)
    evidence = Evidence(results, reader.on_ready if isinstance(reader, Ocr) else None)
    card = replace(card, warnings=(*card.warnings, *_findings(job, evidence)))
    incomplete = card.unread or results.ocr_failures or evidence.pending or evidence.failures
    return Provisional(**vars(card)) if incomplete else card


def _findings(job: Job, evidence: Evidence) -> list[str]:
    try:
        found = [str(flaw) for flaw in flaws(job.recipe, evidence)]
    except Exception as error:  # the score must not depend on these checks
        return [f"The evidence could not be verified. {as_problem(error)}"]
    if len(found) > MAX_WARNINGS:
        found[MAX_WARNINGS:] = [f"`opsconsole verify` lists {len(found) - MAX_WARNINGS} more."]
    return [*evidence.failures, *found]
