"""Putting a workspace before a judge."""

from recipes.core import verdicts
from recipes.core.recipe import Job
from recipes.core.results import Results
from recipes.core.verdicts import Hearing, Inquiry, Judge, Verdicts
from recipes.tools.ocr import Ocr


def hear(job: Job, judge: Judge) -> Hearing:
    """Every call of the grader, with its answer. After one failure, no more are sent."""
    hearing: list[tuple[Inquiry, Verdicts]] = []

    def ask(inquiry: Inquiry) -> Verdicts:
        for earlier, answer in hearing:
            if earlier == inquiry:
                return answer
        hearing.append((inquiry, failure(hearing) or judge(inquiry)))
        return hearing[-1][1]

    job.recipe.consult(Results(job.workspace, Ocr()), ask)
    return hearing


def failure(hearing: Hearing) -> Verdicts | None:
    return next((answer for _, answer in hearing if answer.failed), None)


def inquiries(job: Job) -> list[Inquiry]:
    """What a judge would be asked. Nothing is sent, and nothing is kept."""

    def stand_in(inquiry: Inquiry) -> Verdicts:
        # A grader may ask more after a yes.
        given = verdicts.kept_for(job.workspace, inquiry)
        return (
            given if given and not given.failed else Verdicts(dict.fromkeys(inquiry.questions, 1))
        )

    return [inquiry for inquiry, _ in hear(job, stand_in)]
