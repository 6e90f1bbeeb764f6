"""`opsconsole audit`"""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from console.cli.arguments.options import last_workspace
from console.cli.signals import stopping_on_signals
from console.cli.terminal import consent, json_option, print_json, yes_option
from recipes.core.system.files import write_atomically
from recipes.core.system.problems import BadInput
from recipes.core.system.text import printable

if TYPE_CHECKING:
    from recipes.taskfile.audit.findings import TaskAudit

QUICK_FROM = 50
"""A folder of this many tasks limits the time that it spends on a slow grader."""


@click.command(
    epilog="""\b
Exit status: 0 no finding, 1 a finding, 2 wrong usage, 3 no finding but a task was not audited.

\b
Examples:
  opsconsole audit task.md -w solved --yes
  opsconsole audit task.md --save findings
  opsconsole audit benchmark/ --yes -o audit.html"""
)
@click.argument("target", metavar="TASK_OR_FOLDER", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--workspace",
    "-w",
    "solved",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="SOLVED",
    multiple=True,
    callback=last_workspace,
    help="Work known to be right; it is only read. For a folder of tasks, a folder with one "
    "sub-folder for each solved task, named by its id or its file.",
)
@click.option(
    "--reply",
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="The final answer that goes with the right work.",
)
@click.option(
    "--output",
    "-o",
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write the audit as one HTML page.",
)
@click.option(
    "--save",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write each finding as a workspace, with the command that scores it.",
)
@click.option("--details", is_flag=True, help="For a folder, print each finding too.")
@click.option(
    "--time-limit",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="For each task.",
)
@click.option(
    "--thorough",
    is_flag=True,
    help=f"In a folder of {QUICK_FROM} tasks or more, try every variation on slow graders too.",
)
@click.option("--jobs", "-j", type=click.IntRange(1, 64), metavar="N", help="Tasks at a time.")
@yes_option
@json_option
def command(
    target: Path,
    solved: Path | None,
    reply: str | None,
    output: Path | None,
    save: Path | None,
    details: bool,
    time_limit: float,
    thorough: bool,
    jobs: int | None,
    yes: bool,
    as_json: bool,
) -> int:
    """Find where a task's grader is unfair, by running it on variations of the work."""
    from recipes.taskfile.audit.benchmark import audit_files, ranked, solved_work
    from recipes.taskfile.audit.report import summary, workspaces
    from recipes.taskfile.reading.transcript import read_reply

    if reply and target.is_dir():
        raise BadInput(
            "--reply is the answer to one task.", "Name its file in place of the folder."
        )
    if output and (output.suffix.lower() not in (".html", ".htm") or not output.parent.is_dir()):
        raise BadInput(
            f"Can't write {output}.", "Give -o a name in .html, in a folder that exists."
        )
    if save:
        workspaces.require_empty(save)
    files = _files(target)
    right_work = solved_work(solved, files) if target.is_dir() else dict.fromkeys(files, solved)
    said = read_reply(reply) if reply else ""
    if not _is_allowed(files, yes):
        click.echo("No grader was run.", err=True)
        return summary.NOT_AUDITED
    with stopping_on_signals(), _progress(len(files) if target.is_dir() else 0) as on_done:
        audits = audit_files(
            files,
            right_work,
            reply=said,
            seconds=time_limit,
            quick=len(files) >= QUICK_FROM and not thorough,
            jobs=jobs or 0,
            on_done=on_done,
        )
    audits = ranked(audits)
    saved = workspaces.save_all(audits, right_work, save, target) if save else {}
    if as_json:
        print_json(
            {"tasks": [summary.task_json(each, saved.get(each.file, ())) for each in audits]}
        )
    else:
        _print(audits, target, saved, details)
    if output:
        from recipes.taskfile.audit.report.page import audit_page

        write_atomically(output, audit_page(audits, target.resolve().name))
        click.echo(printable(f"Wrote {output}."), err=True)
    return summary.exit_status(audits)


def _files(target: Path) -> list[Path]:
    from recipes.taskfile.reading.discovery import find_task_files
    from recipes.taskfile.reading.reader import read_task

    if not target.is_dir():
        read_task(target)  # a file that can't be read is wrong usage, and no failed audit
        return [target]
    if not (files := find_task_files(target)):
        raise BadInput(
            f"There is no task file in {target}.",
            "A task file is Markdown with front matter and a prompt; `opsconsole new` writes one.",
        )
    return files


def _is_allowed(files: Sequence[Path], yes: bool) -> bool:
    """One question for all the graders. The answer is not kept."""
    from recipes.taskfile.reading.reader import read_task
    from recipes.taskfile.runner import consent as graders

    if yes:
        return True
    if len(files) == 1:
        with contextlib.suppress(BadInput):
            task = read_task(files[0])
            question = printable(f"{graders.risk(task)} Run it many times?")
            return not graders.is_needed(task) or consent(question, yes)
    protection = graders.protection().replace("It runs", "Each runs", 1)
    return consent(
        f"The graders of these {len(files)} tasks are someone else's code. {protection} Run them?",
        yes,
    )


@contextlib.contextmanager
def _progress(total: int) -> Iterator[Callable[["TaskAudit"], None]]:
    """A bar on a terminal, and a line for each task in a log."""
    from recipes.taskfile.audit.report.summary import headline

    if total and sys.stderr.isatty():
        with click.progressbar(
            length=total, label="Auditing", show_pos=True, file=sys.stderr
        ) as bar:
            yield lambda audit: bar.update(1)
        return
    numbers = iter(range(1, total + 1))

    def log(audit: "TaskAudit") -> None:
        if number := next(numbers, 0):
            click.echo(
                printable(f"[{number}/{total}] {audit.file.name}: {headline([audit])}"), err=True
            )

    yield log


def _print(
    audits: Sequence["TaskAudit"], target: Path, saved: dict[Path, list[Path]], details: bool
) -> None:
    from console.cli.printers import audit_text
    from recipes.taskfile.audit.report.summary import headline

    for audit in audits if details or not target.is_dir() else ():
        audit_text.print_task(audit, saved.get(audit.file, ()))
    if target.is_dir():
        audit_text.print_table(audits, target)
    hint = ""
    if any(each.findings for each in audits) and not saved:
        hint = " --details or -o FILE.html shows each;" if target.is_dir() and not details else ""
        hint += " --save DIR writes each as a workspace."
    click.echo(click.style(headline(audits), bold=True) + hint)
