"""`opsconsole check`"""

import sys
import threading

import click

from console import options
from console.checklist_text import print_checklist
from console.terminal import json_option, yes_option
from recipes.core.recipe import Job
from recipes.tools.scoring import score


@click.command(
    epilog="""\b
Examples:
  opsconsole check postgres -w my-run
  opsconsole check postgres --verdicts verdicts.json --json
  opsconsole check pyspy --watch"""
)
@options.recipe_argument
@options.workspace_option
@options.verdicts_option
@click.option("--watch", is_flag=True, help="Print it again whenever it changes.")
@yes_option
@json_option
def command(
    recipe: str, workspace: str | None, verdicts: str | None, watch: bool, yes: bool, as_json: bool
) -> int:
    """Print the checklist and the grader's score. Only reads the workspace."""
    job = options.job(recipe, workspace, verdicts)
    if not job.workspace.results.is_dir():
        click.echo(f"There is no results folder in {job.workspace.root} yet.", err=True)
    return _watch(job, as_json) if watch else print_checklist(score(job), as_json)


def _watch(job: Job, as_json: bool) -> int:
    from recipes.core.watch import changes

    shown, status = None, 0
    for _ in changes(job.workspace, threading.Event()):
        if (card := score(job)) != shown:
            if sys.stdout.isatty() and not as_json:
                click.clear()
            shown, status = card, print_checklist(card, as_json)
    return status
