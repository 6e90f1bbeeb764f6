"""Asking a judge the grader's questions about a workspace."""

from recipes.core.engine.recipe import Job
from recipes.core.grading import verdicts
from recipes.core.grading.results import Results
from recipes.core.grading.verdicts import Judge, JudgeRequest, JudgeResults, Verdicts
from recipes.tools.capture.ocr import Ocr


def ask_judge(job: Job, judge: Judge) -> JudgeResults:
    """Every call of the grader, with its answer. After one failure, no more are sent."""
    judge_results: list[tuple[JudgeRequest, Verdicts]] = []

    def ask(request: JudgeRequest) -> Verdicts:
        for earlier, answer in judge_results:
            if earlier == request:
                return answer
        judge_results.append((request, failure(judge_results) or judge(request)))
        return judge_results[-1][1]

    job.recipe.ask_judge(Results(job.workspace, Ocr()), ask)
    return judge_results


def failure(judge_results: JudgeResults) -> Verdicts | None:
    return next((answer for _, answer in judge_results if answer.failed), None)


def judge_requests(job: Job) -> list[JudgeRequest]:
    """What a judge would be asked. Nothing is sent, and nothing is saved."""

    def placeholder(request: JudgeRequest) -> Verdicts:
        # A grader may ask more after a yes.
        given = verdicts.saved_for(job.workspace, request)
        all_yes = Verdicts(dict.fromkeys(request.questions, 1))
        return given if given and not given.failed else all_yes

    return [request for request, _ in ask_judge(job, placeholder)]
