"""`opsconsole check`"""

import sys
import threading
from contextlib import ExitStack
from typing import NoReturn

import click

from console import catalog
from console.cli import options
from console.cli.checklist_text import print_checklist
from console.cli.grading import Judging, keep_rubric_scores, offer_grader
from console.cli.terminal import json_option, yes_option
from recipes.core.engine.recipe import Job
from recipes.review.scoring import score


@click.command(
    epilog="""\b
Examples:
  opsconsole check postgres -w my-run
  opsconsole check postgres --verdicts verdicts.json --json
  opsconsole check pyspy --watch
  opsconsole check pyspy --judge
  opsconsole check task.md -w my-run --yes
  opsconsole check task.md -w my-run --reply answer.txt"""
)
@options.recipe_argument
@options.workspace_option
@options.verdicts_option
@options.judge_option
@options.reply_option
@options.transcript_option
@options.rubric_option
@click.option("--watch", is_flag=True, help="Print it again whenever it changes.")
@yes_option
@json_option
def command(
    recipe: str,
    workspace: str | None,
    verdicts: str | None,
    judge: bool,
    replies: tuple[str, ...],
    transcript: str | None,
    rubric_scores: str | None,
    watch: bool,
    yes: bool,
    as_json: bool,
) -> int:
    """Print the checklist and the grader's score. Only reads the workspace.

    RECIPE is a recipe's name, or a task file, whose own grader runs only with your consent.
    """
    job = options.job(recipe, workspace, verdicts, replies, transcript)
    judging = Judging(job, aside=True) if judge else None
    offer_grader(job, yes)
    if rubric_scores is not None:
        keep_rubric_scores(job, rubric_scores)
    if job.recipe.external_state and not job.workspace.root.is_dir():
        click.echo(f"There is no folder {job.workspace.root} yet.", err=True)
    elif not job.recipe.external_state and not job.workspace.results.is_dir():
        click.echo(f"There is no results folder in {job.workspace.root} yet.", err=True)
    if watch:
        _watch(job, judging, as_json)
    return print_checklist(score(judging.judged(job) if judging else job), as_json)


def _watch(job: Job, judging: Judging | None, as_json: bool) -> NoReturn:
    from concurrent.futures import ThreadPoolExecutor
    from pathlib import Path

    from recipes.core.workspace.watch import changes

    news, changed, stop = threading.Event(), threading.Event(), threading.Event()

    def follow() -> None:
        for _ in changes(job.workspace, stop, [Path(job.recipe.address)]):
            changed.set()
            news.set()

    patience_s = None
    if catalog.is_task_file(job.recipe):
        from recipes.taskfile.grading.background import SURVEY_EVERY_S
        from recipes.taskfile.recipe import with_background_grading

        job = with_background_grading(job, news.set)
        patience_s = SURVEY_EVERY_S  # its grader may read folders that are not watched
    shown, judged = None, job
    with ThreadPoolExecutor(1) as thread, ExitStack() as cleanup:
        cleanup.callback(stop.set)
        following = thread.submit(follow)
        following.add_done_callback(lambda _: news.set())
        while True:
            news.wait(patience_s)
            news.clear()
            if following.done():
                following.result()  # it only ends by failing
            if judging and changed.is_set():
                changed.clear()
                judged = judging.judged(job)
            if (card := score(judged)) != shown and not card.grading:
                if sys.stdout.isatty() and not as_json:
                    click.clear()
                shown = card
                print_checklist(card, as_json)
