"""What a command settles before it scores: consent for a task file's grader, and the judge."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from console import catalog
from console.terminal import consent
from recipes.core import verdicts
from recipes.core.problems import BadInput, Problem
from recipes.core.recipe import Job
from recipes.core.text import printable
from recipes.core.verdicts import Hearing, Inquiry, Verdicts

if TYPE_CHECKING:
    from recipes.tools.judge import Endpoint


def offer_grader(job: Job, yes: bool) -> None:
    if catalog.is_task_file(job.recipe):
        from recipes.taskfile import consent as graders
        from recipes.taskfile.recipe import recipe_of

        task = recipe_of(job).task
        if graders.is_needed(task) and consent(printable(f"{graders.risk(task)} Run it?"), yes):
            graders.give(task)


class Judging:
    """`--judge`. Made before any other work, so that a wrong setting costs no time."""

    def __init__(self, job: Job, *, aside: bool) -> None:
        from recipes.tools import judge

        if job.verdicts:
            raise BadInput("--judge and --verdicts both answer for the judge.", "Pass only one.")
        if not (endpoint := judge.configured()):
            raise BadInput("--judge needs an endpoint, and none is set.", judge.how_to_configure())
        self._endpoint: Endpoint = endpoint
        self._aside = aside
        self._heard: Hearing | None = None

    def judged(self, job: Job) -> Job:
        """A failure counts for this command only, and replaces no verdict that was kept."""
        from recipes.tools.judge_hearing import failure, hear

        try:
            hearing = hear(job, self._ask)
        except Problem as problem:
            _say(f"No verdict was reached. {problem}")
            return job
        failed = failure(hearing)
        if hearing != self._heard:
            self._heard = hearing
            self._settle(job, hearing, failed)
        return replace(job, verdicts=failed)

    def _settle(self, job: Job, hearing: Hearing, failed: Verdicts | None) -> None:
        if failed:
            _say(f"The judge failed: {failed.note}.")
            return
        if not hearing:
            _say("The grader has nothing to show a judge yet.")
        if hearing or not job.recipe.rubric:  # a task file's grader may only need to import it
            verdicts.keep_hearing(job.workspace, hearing, aside=self._aside)

    def _ask(self, inquiry: Inquiry) -> Verdicts:
        for earlier, answer in self._heard or ():  # --watch asks only about what has changed
            if earlier == inquiry:
                return answer
        about = ", ".join(name for name, _ in inquiry.pictures) or "a text"
        _say(f"Asking {self._endpoint.name} about {about}…")
        return self._endpoint.ask(inquiry)


def _say(text: str) -> None:
    click.echo(printable(text), err=True)
