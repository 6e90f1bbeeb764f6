"""Arguments that several commands share."""

from collections.abc import Sequence
from typing import Any

import click
from click.shell_completion import CompletionItem

from console import catalog
from recipes import registry
from recipes.core.engine.recipe import Job
from recipes.core.grading.verdicts import read_verdicts
from recipes.core.system.problems import BadInput
from recipes.core.system.text import printable


def _recipes(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    names = [name for name in registry.names() if name.startswith(typed)]
    return names or [CompletionItem(typed, type="file")]


recipe_argument = click.argument("recipe", shell_complete=_recipes)
workspace_option = click.option(
    "--workspace",
    "-w",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="The workspace. Default: this folder or /tmp_workspace if it holds the recipe's inputs, "
    "else ./opsconsole-RECIPE.",
)
verdicts_option = click.option(
    "--verdicts", type=click.Path(), metavar="FILE", help="A vision judge's answers, as JSON."
)
judge_option = click.option(
    "--judge",
    is_flag=True,
    help="Send the pictures, or a task's rubric and the work, to your judge.",
)
reply_option = click.option(
    "--reply",
    "replies",
    multiple=True,
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="A task file's final answer, as text; - reads it from standard input. Give it once for "
    "each prompt. Default: the reply written in the console.",
)
transcript_option = click.option(
    "--transcript",
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="An agent's log for a task file, as JSON lines.",
)
rubric_option = click.option(
    "--rubric-scores",
    metavar="N,N,…",
    help="Your own scores, from 0 to 1, for a task file's judge rubric. They are labelled as "
    "yours, and kept until the work changes.",
)


def job(
    recipe: str,
    workspace: str | None,
    verdicts: str | None = None,
    replies: Sequence[str] = (),
    transcript: str | None = None,
    **options: Any,
) -> Job:
    found = catalog.find(recipe)
    given = read_verdicts(verdicts) if verdicts else None
    made = Job(found, found.workspace(workspace), options, given)
    return _with_answers(made, replies, transcript) if replies or transcript else made


def require_task_file(job: Job, flag: str) -> None:
    if job.recipe.rubric or not catalog.is_task_file(job.recipe):
        raise BadInput(
            f"{flag} is for a task file with its own grader, and {job.recipe.name} is a recipe.",
            f"Leave {flag} out.",
        )


def _with_answers(job: Job, replies: Sequence[str], transcript: str | None) -> Job:
    """The replies come after the transcript's events."""
    from recipes.taskfile.reading.transcript import read_reply, read_transcript, reply_events
    from recipes.taskfile.recipe import with_transcript

    require_task_file(job, "--reply" if replies else "--transcript")
    events, warnings = read_transcript(transcript) if transcript else ((), [])
    for warning in warnings:
        click.echo(printable(warning), err=True)
    return with_transcript(job, (*events, *reply_events(map(read_reply, replies))))
