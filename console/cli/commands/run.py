"""`opsconsole run`"""

import contextlib
from typing import Any

import click

from console.cli.arguments import options
from console.cli.arguments.recipe_flags import RecipeCommand
from console.cli.grading import Judging, offer_grader
from console.cli.printers.checklist_text import print_checklist
from console.cli.terminal import consent, json_option, yes_option
from recipes import registry
from recipes.core.engine.events import Ended, Event, Output, Progress, Saved, Started
from recipes.core.engine.recipe import Job
from recipes.core.grading.scorecard import Scorecard
from recipes.core.system.text import printable
from recipes.review.scoring import score

SIGNALLED = 128


def _step_ids(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    named = context.params.get("recipe")
    recipes = [each for each in registry.load_all().recipes if named in (each.name, None)]
    ids = (step.id for recipe in recipes for step in recipe.steps)
    return [id for id in dict.fromkeys(ids) if id.startswith(start)]


@click.command(
    cls=RecipeCommand,
    epilog="""\b
Examples:
  opsconsole run postgres -w my-run --yes
  opsconsole run postgres --dsn service=staging --until baseline
  opsconsole run pyspy --judge --json
  opsconsole run task.md -w my-run""",
)
@options.recipe_argument
@options.workspace_option
@click.option(
    "--until",
    metavar="STEP",
    shell_complete=_step_ids,
    help="Stop after this step, given by number or id. A wrong one lists them.",
)
@options.verdicts_option
@options.judge_option
@options.reply_option
@options.transcript_option
@click.option(
    "--reset",
    is_flag=True,
    help="Bring back a task file's inputs. Your edited copies are kept in the state folder.",
)
@yes_option
@json_option
def command(
    until: str | None, judge: bool, reset: bool, yes: bool, as_json: bool, **given: Any
) -> int:
    """Do a recipe's steps hands-free, then print the checklist. Resumes where it stopped.

    For a task file, this lays out its inputs and then checks.
    """
    import asyncio

    from recipes.core.engine.autopilot import Autopilot

    def agrees(prompt: str) -> bool:
        try:
            return consent(prompt, yes)
        except click.Abort:
            return False

    job = options.job(**given)
    if reset:
        options.require_task_file(job, "--reset")
    last = job.recipe.step(until) if until else None
    judging = Judging(job, aside=False) if judge else None
    offer_grader(job, yes)
    autopilot = Autopilot(ProgressPrinter().tell, agrees)
    with job.workspace.lock(job.recipe.address):
        job.lay_out()
        _say(f"Workspace: {job.workspace.root}")
        if reset:
            _reset(job)
        if note := job.recipe.manual_work_note(job.workspace):
            _say(note)
        ended = None if note else asyncio.run(autopilot.run(job, last))
    if autopilot.stopped_by:
        _say("Stopped. The same command resumes.")
        return SIGNALLED + autopilot.stopped_by
    if judging and ended:
        _say("The judge was not asked, since a step did not finish.")
    elif judging:
        job = judging.judged(job)
    card = score(job)
    if note:
        _list_missing_files(card, job)
    status = print_checklist(card, as_json)
    if ended and ended.problem:
        _say(f'opsconsole: "{ended.step.title}" failed. {ended.problem}')
        return ended.problem.exit_status
    return status


def _list_missing_files(card: Scorecard, job: Job) -> None:
    from recipes.taskfile.grading.task_card import TaskScorecard
    from recipes.taskfile.grading.wanted_files import still_to_make

    if isinstance(card, TaskScorecard) and (missing := still_to_make(card, job.workspace)):
        _say(f"Still to make: {', '.join(missing)}")


def _reset(job: Job) -> None:
    from recipes.taskfile.recipe import recipe_of
    from recipes.taskfile.workspace.layout import reset_inputs

    layout = reset_inputs(recipe_of(job).task, job.workspace)
    _say(f"Inputs brought back: {len(layout.written)}.")
    if layout.backup:
        _say(f"What was in their place is in {layout.backup}")


def _say(text: str, **style: Any) -> None:
    with contextlib.suppress(OSError):  # a closed terminal must not stop the clean-up
        click.secho(printable(text), err=True, **style)


class ProgressPrinter:
    """Prints the run's progress on standard error."""

    def __init__(self) -> None:
        self._label = ""

    def tell(self, event: Event) -> None:
        match event:
            case Started(step):
                _say(f"▶ {step.title}", bold=True)
            case Output(text, tone):
                prefix = {"command": "  $ ", "warning": "  ! "}.get(tone, "  ")
                _say(prefix + text.replace("\n", "\n  "), dim=tone == "plain")
            case Progress(label) if label != self._label:
                self._label = label
                _say(f"  {label.removesuffix('…')}…")
            case Saved(names):
                _say(f"  wrote {', '.join(names)}", fg="green")
            case Ended(step, "failed"):
                _say(f"✗ {step.title}", fg="red")
