"""`opsconsole verify`"""

import shutil
import textwrap
from collections import Counter
from dataclasses import replace

import click

from console.cli.arguments import options
from console.cli.terminal import json_option, print_json
from recipes import registry
from recipes.core.engine.recipe import Job
from recipes.core.system.problems import BadInput
from recipes.core.system.text import counted, printable
from recipes.core.workspace.artifacts import Origin
from recipes.core.workspace.workspace import Workspace
from recipes.review.verify.findings import Verification
from recipes.review.verify.runner import has_any_file, verify

MARKS: dict[Origin, tuple[str, str]] = {
    "recorded": ("●", "green"),
    "edited": ("◐", "yellow"),
    "outside": ("○", "blue"),
}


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
        click.echo("\n".join(_lines(audit)))
    return 1 if audit.findings else 0


def around_results(job: Job) -> Job:
    """A reviewer may well name the results folder itself."""
    root = job.workspace.root
    is_own_workspace = job.workspace.external_state and job.workspace.state_dir.is_dir()
    if root.name == "results" and not job.workspace.results.exists() and not is_own_workspace:
        job = replace(job, workspace=Workspace(root.parent))
    if job.recipe.rubric and not has_any_file(job):
        for other in registry.load_all().recipes:
            name = other.name
            if has_any_file(replace(job, recipe=other)):
                raise BadInput(
                    f"{job.workspace.root} has results of {name}, and none of {job.recipe.name}.",
                    f"Give {name} as the recipe.",
                )
    return job


def _lines(audit: Verification) -> list[str]:
    width = min(shutil.get_terminal_size((100, 24)).columns, 120)

    def wrap(text: str, first: str) -> str:
        return textwrap.fill(
            printable(text), width, initial_indent=first, subsequent_indent=" " * len(first),
            break_on_hyphens=False, break_long_words=False,
        )  # fmt: skip

    lines = []
    for name, origin in audit.origins.items():
        mark, colour = MARKS[origin]
        shown = " ".join(printable(name).split())
        lines.append(f"{click.style(f'{mark} {origin:<8}', fg=colour)}  {shown}")
    for file in dict.fromkeys(each.file for each in audit.findings):
        lines += ["", f"{click.style('✗', fg='red')} {click.style(file, bold=True)}"]
        lines += [wrap(each.problem, "  - ") for each in audit.findings if each.file == file]
    lines += ["", *(wrap(note, "? ") for note in audit.unchecked)]
    count, origins = len(audit.findings), Counter(audit.origins.values())
    verdict = f"✗ {counted(count, 'finding')}" if count else "✓ No findings"
    if audit.unchecked and not count:
        verdict = "? No findings in what could be checked"
    files = ", ".join(f"{origins[each]} {each}" for each in MARKS if origins[each]) or "none"
    return [*lines, f"{click.style(verdict, bold=True)}. Files: {files}."]
