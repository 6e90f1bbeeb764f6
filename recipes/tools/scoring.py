"""Scoring a workspace as it is now."""

from recipes.core.recipe import Job
from recipes.core.results import Reader, Results
from recipes.core.scorecard import Scorecard
from recipes.tools.ocr import Ocr


def score(job: Job, reader: Reader | None = None) -> Scorecard:
    return job.recipe.grade(Results(job.workspace, reader or Ocr()), job.verdicts)
