"""`opsconsole verify`"""

from dataclasses import replace

import click

from console.cli.arguments import options
from console.cli.arguments.results_folder import around_results
from console.cli.printers.verify_text import verification_lines
from console.cli.terminal import json_option, print_json
from recipes.review.verify.runner import verify


@click.command(
    epilog="""\b
Each file is marked by what the journal says of it. None of the three is a fault:
  recorded   the console wrote it, and it has not changed
  edited     the console wrote it, and it has changed since
  outside    the console never wrote it

\b
Examples:
  opsconsole verify postgres -w their-run
  opsconsole verify pyspy --json"""
)
@options.recipe_argument
@options.workspace_option
@json_option
def command(recipe: str, workspace: str | None, as_json: bool) -> int:
    """Check that the evidence holds together, whoever made it. Only reads the workspace."""
    job = around_results(options.job(recipe, workspace))
    if job.recipe.external_state:
        from recipes.taskfile.workspace.migration import for_reading

        is_external = for_reading(job.workspace).external_state
        job = replace(job, recipe=replace(job.recipe, external_state=is_external))
    audit = verify(job)
    if as_json:
        print_json(audit.as_json())
    else:
        click.echo("\n".join(verification_lines(audit)))
    return 1 if audit.findings else 0
