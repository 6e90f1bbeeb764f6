"""What a command settles before it scores: consent for a task file's grader, and the judge."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from console import catalog
from console.cli.arguments.options import require_task_file
from console.cli.terminal import consent
from recipes.core.engine.recipe import Job
from recipes.core.grading import verdicts
from recipes.core.grading.results import Results
from recipes.core.grading.scorecard import Scorecard
from recipes.core.grading.verdicts import JudgeRequest, JudgeResults, Verdicts
from recipes.core.system.problems import BadInput, Problem
from recipes.core.system.text import printable

if TYPE_CHECKING:
    from recipes.tools.judge.endpoint import Endpoint


def offer_grader(job: Job, yes: bool) -> None:
    if catalog.is_task_file(job.recipe):
        from recipes.taskfile.recipe import recipe_of
        from recipes.taskfile.runner import consent as graders

        task = recipe_of(job).task
        if graders.is_needed(task) and consent(printable(f"{graders.risk(task)} Run it?"), yes):
            graders.give(task)


def keep_rubric_scores(job: Job, written: str) -> None:
    """`--rubric-scores`"""
    from recipes.taskfile.grading.rubric_scores import save_operator_scores
    from recipes.taskfile.recipe import recipe_of

    require_task_file(job, "--rubric-scores")
    try:
        scores = [float(each) for each in written.replace(",", " ").split()]
    except ValueError:
        raise BadInput(
            f"--rubric-scores can't be {written!r}.", "Write numbers from 0 to 1, as in 1,0.75,0.5."
        ) from None
    recipe = recipe_of(job)
    save_operator_scores(recipe.task, job.workspace, recipe.transcript_in(job.workspace), scores)


class Judging:
    """`--judge`. Made before any other work, so that a wrong setting costs no time."""

    def __init__(self, job: Job, *, aside: bool) -> None:
        from recipes.tools.judge import endpoint as judge

        if job.verdicts:
            raise BadInput("--judge and --verdicts both answer for the judge.", "Pass only one.")
        if not (endpoint := judge.configured()):
            raise BadInput("--judge needs an endpoint, and none is set.", judge.how_to_configure())
        self._endpoint: Endpoint = endpoint
        self._aside = aside
        self._heard: JudgeResults | None = None
        self._rubric_work = self._rubric_failure = ""

    def judged(self, job: Job) -> Job:
        """A failure counts for this command only, and replaces no verdict that was kept."""
        job = self._with_verdicts(job)
        return self._with_rubric(job) if _has_judge_rubric(job) else job

    def _with_rubric(self, job: Job) -> Job:
        from recipes.taskfile.grading.rubric_judge import judge_rubric
        from recipes.taskfile.grading.rubric_scores import fingerprint
        from recipes.taskfile.recipe import recipe_of

        recipe = recipe_of(job)
        attempt = (recipe.task, job.workspace, recipe.transcript_in(job.workspace))
        if (work := fingerprint(*attempt)) != self._rubric_work:  # --watch asks only on a change
            self._rubric_work, self._rubric_failure = work, ""
            _say(f"Asking {self._endpoint.name} to score the rubric…")
            try:
                judge_rubric(*attempt, self._endpoint)
            except Problem as problem:
                self._rubric_failure = problem.cause
        if not (failure := self._rubric_failure):
            return job

        def grade(results: Results, given: Verdicts | None) -> Scorecard:
            card = recipe.grade(results, given)
            return replace(card, judge_failed=True, warnings=(failure, *card.warnings))

        return replace(job, recipe=replace(recipe, grade=grade))

    def _with_verdicts(self, job: Job) -> Job:
        from recipes.tools.judge.judging import ask_judge, failure

        try:
            judge_results = ask_judge(job, self._ask)
        except Problem as problem:
            _say(f"No verdict was reached. {problem}")
            return job
        failed = failure(judge_results)
        if judge_results != self._heard:
            self._heard = judge_results
            self._settle(job, judge_results, failed)
        return replace(job, verdicts=failed)

    def _settle(self, job: Job, judge_results: JudgeResults, failed: Verdicts | None) -> None:
        if failed:
            _say(f"The judge failed: {failed.note}.")
            return
        if not judge_results and not _has_judge_rubric(job):
            _say("The grader has nothing to show a judge yet.")
        if (
            judge_results or not job.recipe.rubric
        ):  # a task file's grader may only need to import it
            verdicts.save_results(job.workspace, judge_results, aside=self._aside)

    def _ask(self, request: JudgeRequest) -> Verdicts:
        for earlier, answer in self._heard or ():  # --watch asks only about what has changed
            if earlier == request:
                return answer
        about = ", ".join(name for name, _ in request.pictures) or "a text"
        _say(f"Asking {self._endpoint.name} about {about}…")
        from recipes.taskfile.runner import relay

        return relay.ask(self._endpoint, request)


def _has_judge_rubric(job: Job) -> bool:
    if job.recipe.rubric or not catalog.is_task_file(job.recipe):
        return False
    from recipes.taskfile.recipe import recipe_of

    return bool(recipe_of(job).task.rubric)


def _say(text: str) -> None:
    click.echo(printable(text), err=True)
