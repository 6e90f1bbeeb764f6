"""`opsconsole check`"""

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, NoReturn

import click

from console import catalog
from console.cli.arguments import options
from console.cli.arguments.attempts import AttemptOptions, AttemptsCommand, attempts_given
from console.cli.grading import Judging, keep_rubric_scores, offer_grader
from console.cli.printers.checklist_text import print_checklist
from console.cli.terminal import json_option, yes_option
from recipes.core.engine.recipe import Job
from recipes.core.grading.scorecard import Scorecard
from recipes.core.system.text import printable
from recipes.review.scoring import score

EDITED = "The grader has changed. Pass --trust to run it after every edit of this file."


@dataclass
class PreparedAttempt:
    given: AttemptOptions
    job: Job
    judging: Judging | None

    def judged(self) -> Job:
        return self.judging.judged(self.job) if self.judging else self.job


@click.command(
    cls=AttemptsCommand,
    epilog="""\b
Examples:
  opsconsole check postgres -w my-run
  opsconsole check postgres --verdicts verdicts.json --json
  opsconsole check pyspy --watch
  opsconsole check pyspy --judge
  opsconsole check task.md -w my-run --yes
  opsconsole check task.md -w my-run --reply answer.txt
  opsconsole check task.md -w mine --reply answer.txt -w agent --transcript log.jsonl
  opsconsole check my-task.md -w solved --watch --trust""",
)
@options.recipe_argument
@options.workspaces_option
@options.make_verdicts_option(multiple=True)
@options.judge_option
@options.reply_option
@options.make_transcript_option(multiple=True)
@options.rubric_option
@click.option("--watch", is_flag=True, help="Print it again whenever it changes.")
@options.trust_option
@yes_option
@json_option
def command(
    recipe: str,
    judge: bool,
    watch: bool,
    trust: bool | None,
    yes: bool,
    as_json: bool,
    **per_attempt: Any,
) -> int:
    """Print the checklist and the grader's score. Only reads the workspace.

    RECIPE is a recipe's name, or a task file, whose own grader runs only with your consent.
    With several -w, the attempts stand side by side, each with the --reply, --transcript,
    --verdicts or --rubric-scores that follow its -w.
    """
    prompts = _prompts(recipe) if len(per_attempt["workspaces"]) > 1 else 1
    attempts = [_prepare(recipe, given, judge) for given in attempts_given(prompts)]
    options.set_trust(attempts[0].job.recipe, trust)
    offer_grader(attempts[0].job, yes)
    for each in attempts:
        job = each.job
        if (rubric_scores := each.given.last("rubric_scores")) is not None:
            keep_rubric_scores(job, rubric_scores)
        if job.recipe.external_state and not job.workspace.root.is_dir():
            click.echo(printable(f"There is no folder {job.workspace.root} yet."), err=True)
        elif not job.recipe.external_state and not job.workspace.results.is_dir():
            click.echo(
                printable(f"There is no results folder in {job.workspace.root} yet."), err=True
            )

    def report(cards: Sequence[Scorecard]) -> int:
        return _report(attempts, cards, as_json)

    if watch:
        _watch(attempts, report, yes=yes, clear=sys.stdout.isatty() and not as_json)
    return report([score(each.judged()) for each in attempts])


def _prompts(name: str) -> int:
    task = catalog.task_of(catalog.find(name))
    return len(task.sessions) if task else 1


def _prepare(recipe: str, given: AttemptOptions, judge: bool) -> PreparedAttempt:
    answers = given.last("verdicts"), given.all("replies"), given.last("transcript")
    job = options.job(recipe, given.workspace, *answers)
    return PreparedAttempt(given, job, Judging(job, aside=True) if judge else None)


def _report(attempts: Sequence[PreparedAttempt], cards: Sequence[Scorecard], as_json: bool) -> int:
    for each, card in zip(attempts, cards, strict=True):
        _record(each, card)
    if len(cards) == 1:
        return print_checklist(cards[0], as_json)
    from console.cli.printers.comparison_text import print_comparison
    from recipes.taskfile.benchmark.comparison import ScoredAttempt

    scored = [
        ScoredAttempt(each.job.workspace.root, card, each.given.files)
        for each, card in zip(attempts, cards, strict=True)
    ]
    return print_comparison(scored, as_json)


def _record(attempt: PreparedAttempt, card: Scorecard) -> None:
    """Record a best score only for a workspace that `open` or `run` made, with no transcript."""
    workspace, task = attempt.job.workspace, catalog.task_of(attempt.job.recipe)
    if task and (workspace.state_dir / "lock").exists() and not attempt.given.all("transcript"):
        from recipes.core.workspace.clock import Clock
        from recipes.taskfile.benchmark.best_scores import record

        record(task, card, workspace.root, Clock(workspace).used_s)


def _watch(
    attempts: Sequence[PreparedAttempt],
    report: Callable[[Sequence[Scorecard]], object],
    *,
    yes: bool,
    clear: bool,
) -> NoReturn:
    from concurrent.futures import ThreadPoolExecutor
    from pathlib import Path

    from recipes.core.workspace.watch import changes

    news, changed, stop = threading.Event(), threading.Event(), threading.Event()

    def follow(job: Job) -> None:
        for _ in changes(job.workspace, stop, [Path(job.recipe.address)]):
            changed.set()
            news.set()

    patience_s = None
    if catalog.is_task_file(attempts[0].job.recipe):
        from recipes.taskfile.grading.background import SURVEY_EVERY_S
        from recipes.taskfile.recipe import with_background_grading

        for each in attempts:
            each.job = with_background_grading(each.job, news.set)
        patience_s = SURVEY_EVERY_S  # its grader may read folders that are not watched
    shown, jobs = None, [each.job for each in attempts]
    with ThreadPoolExecutor(len(jobs)) as threads, ExitStack() as cleanup:
        cleanup.callback(stop.set)
        followers = [threads.submit(follow, job) for job in jobs]
        for follower in followers:
            follower.add_done_callback(lambda _: news.set())
        while True:
            news.wait(patience_s)
            news.clear()
            for follower in followers:
                if follower.done():
                    follower.result()  # it only ends by failing
            if changed.is_set():
                changed.clear()
                jobs = [each.judged() for each in attempts]
            cards = [score(job) for job in jobs]
            needs_consent = _needs_consent(jobs[0])
            if needs_consent and yes:
                offer_grader(jobs[0], yes)
                news.set()
            elif cards != shown and not any(card.grading for card in cards):
                if clear:
                    click.clear()
                shown = cards
                report(cards)
                if needs_consent:
                    click.echo(EDITED, err=True)


def _needs_consent(job: Job) -> bool:
    if not (task := catalog.task_of(job.recipe)):
        return False
    from recipes.taskfile.runner import consent

    return consent.is_needed(task)
