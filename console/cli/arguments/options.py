"""Arguments that several commands share."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import click
from click.shell_completion import CompletionItem

from console import catalog
from recipes import registry
from recipes.core.engine.recipe import Job, Recipe
from recipes.core.system.problems import BadInput
from recipes.core.system.text import printable


def complete_recipe(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    names = [name for name in registry.names() if name.startswith(typed)]
    return names or [CompletionItem(typed, type="file")]


def last_workspace(
    context: click.Context, parameter: click.Parameter, given: Sequence[str]
) -> str | None:
    if len(set(given)) > 1 and not context.resilient_parsing:
        used = f"-w was given {len(given)} times; only the last, {given[-1]}, is used."
        click.echo(printable(f"{used} `opsconsole check` compares several."), err=True)
    return given[-1] if given else None


WORKSPACE_HELP = (
    "The workspace. Default: this folder or /tmp_workspace if it holds the recipe's inputs, "
    "else ./opsconsole-RECIPE."
)
FOLDERS: dict[str, Any] = {"type": click.Path(file_okay=False), "metavar": "DIR", "multiple": True}

recipe_argument = click.argument("recipe", shell_complete=complete_recipe)
workspace_option = click.option(
    "--workspace", "-w", callback=last_workspace, help=WORKSPACE_HELP, **FOLDERS
)
workspaces_option = click.option(
    "--workspace",
    "-w",
    "workspaces",
    help=f"{WORKSPACE_HELP} Repeat it to compare attempts.",
    **FOLDERS,
)
trust_option = click.option(
    "--trust/--no-trust",
    default=None,
    help="For a task file that you write: run its grader after any edit, without asking again. "
    "It is remembered until --no-trust.",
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
# `check` takes each of these once for each -w.
make_verdicts_option = partial(
    click.option,
    "--verdicts",
    type=click.Path(),
    metavar="FILE",
    help="A vision judge's answers, as JSON.",
)
make_transcript_option = partial(
    click.option,
    "--transcript",
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="An agent's log for a task file, as JSON lines.",
)
verdicts_option, transcript_option = make_verdicts_option(), make_transcript_option()
rubric_option = click.option(
    "--rubric-scores",
    multiple=True,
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
    given = None
    if verdicts:
        from recipes.core.grading.verdicts import read_verdicts

        given = read_verdicts(verdicts)
    made = Job(found, found.workspace(workspace), options, given)
    return _with_answers(made, replies, transcript) if replies or transcript else made


def set_trust(recipe: Recipe, trust: bool | None) -> None:
    """`--trust` and `--no-trust`"""
    if trust is None:
        return
    if not (task := catalog.task_of(recipe)):
        raise BadInput(
            f"--trust is for a task file, and {recipe.name} is a recipe.", "Leave it out."
        )
    from recipes.taskfile.runner import consent

    if not trust:
        consent.distrust_file(task)
    elif not consent.is_trusted(task):
        consent.trust_file(task)
        news = f"Whatever grader {task.path} holds will run without asking, until --no-trust."
        click.echo(printable(f"{news} {consent.protection()}"), err=True)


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
