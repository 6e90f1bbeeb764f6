"""`opsconsole export`"""

import os
from pathlib import Path
from typing import Any

import click

from console import catalog
from console.cli.arguments import options
from console.cli.arguments.results_folder import around_results
from console.cli.grading import offer_grader
from console.cli.terminal import yes_option
from recipes.core.engine.recipe import Job
from recipes.core.system.files import write_atomically
from recipes.core.system.problems import BadInput
from recipes.core.system.text import printable


@click.command(
    epilog="""\b
Examples:
  opsconsole export postgres -w my-run -o review.html
  opsconsole export pyspy --verdicts verdicts.json -o review.html
  opsconsole export task.md -w my-run --reply answer.txt -o review.html"""
)
@options.recipe_argument
@options.workspace_option
@click.option(
    "--output",
    "-o",
    required=True,
    type=click.Path(dir_okay=False, allow_dash=True),
    metavar="FILE.html",
    help="The page to write, or - for standard output.",
)
@options.verdicts_option
@options.reply_option
@options.transcript_option
@yes_option
def command(output: str, yes: bool, **given: Any) -> int:
    """Write one HTML page for a reviewer: the score, the evidence, the findings, the timeline.

    For a task file: the prompt, the work, the score and the explanations.
    """
    job = around_results(options.job(**given))
    offer_grader(job, yes)
    if output == "-":
        click.echo(_page(job).encode(errors="replace"), nl=False)
        return 0
    target = _target(output, job)
    html = _page(job)
    try:
        write_atomically(target, html)
    except OSError as error:
        raise BadInput(
            f"Can't write {output}: {error.strerror}.", "Give -o another path."
        ) from error
    click.echo(f"Wrote {printable(output)} ({target.stat().st_size / 1024:,.0f} KB).")
    return 0


def _page(job: Job) -> str:
    if job.recipe.rubric or not catalog.is_task_file(job.recipe):
        from recipes.review.export.page import page

        return page(job)
    from recipes.taskfile.export import task_page

    if not job.workspace.root.is_dir():
        raise BadInput(f"There is no folder {job.workspace.root}.", "Give -w the task's workspace.")
    return task_page(job)


def _target(output: str, job: Job) -> Path:
    target = Path(os.path.realpath(os.path.expanduser(output)))
    if target.exists() and not target.is_file():
        raise BadInput(f"{output} is not a regular file.", "Use -o - for standard output.")
    inside = target.is_relative_to(job.workspace.root)
    if inside and target.exists() and target.suffix.lower() not in (".html", ".htm"):
        raise BadInput(f"{output} is one of the workspace's files.", "Give -o a name in .html.")
    return target
