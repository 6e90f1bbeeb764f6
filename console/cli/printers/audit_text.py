"""An audit as text."""

import shlex
import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path

import click

from recipes.core.system.text import counted, printable
from recipes.taskfile.audit.findings import TaskAudit
from recipes.taskfile.audit.report import summary
from recipes.taskfile.grading.scores import shown

MAX_WIDTH = 110
MAX_NAME_LENGTH = 44
HEADINGS = {
    "free_points": "free", "junk_passes": "junk", "fragile": "fragile", "unstated": "unstated",
    "unreachable": "unreach", "editable_truth": "editable", "crash": "crash",
    "unstable": "unstable",
}  # fmt: skip


def print_task(audit: TaskAudit, saved: Sequence[Path] = ()) -> None:
    scores = {"doing nothing": audit.idle_score, "the right work": audit.solved_score}
    known = [f"{what} scores {shown(score)}" for what, score in scores.items() if score is not None]
    click.echo(" · ".join([click.style(printable(str(audit.file)), bold=True), *known]))
    for at, finding in enumerate(audit.findings):
        mark = click.style(f"✗ {finding.kind}", fg="red", bold=True)
        click.echo(f"{mark}  {printable(finding.key)}, line {finding.line}")
        _paragraph(finding.problem, "    ")
        if saved:
            click.echo(printable(f"    See {saved[at] / 'finding.txt'}"))
        # The console would score other work: it has its own reply, and lays out missing inputs.
        if saved and not (finding.variation.reply or finding.variation.removed):
            command = ["opsconsole", "open", str(audit.file), "-w", str(saved[at] / "work")]
            click.echo(printable(f"    Open it: {shlex.join(command)}"))
    if audit.error:
        _paragraph(f"Not fully audited: {audit.error}", "! ")
    for each in audit.not_tried:
        _paragraph(f"Not tried: {summary.not_tried_text(each)}", "? ")
    click.echo()


def print_table(audits: Sequence[TaskAudit], folder: Path) -> None:
    """The tasks that have a finding, and then what was left out of the audit."""
    kinds = [kind for kind, count in summary.kind_counts(audits).items() if count]
    rows = [["Task", "idle", *(HEADINGS[kind] for kind in kinds)]]
    for audit in (each for each in audits if each.findings):
        counts = summary.kind_counts([audit])
        idle = "–" if audit.idle_score is None else shown(audit.idle_score)
        rows.append([_name(audit, folder), idle, *(str(counts[kind] or "·") for kind in kinds)])
    if kinds:
        rows.append(["In all", "", *(str(summary.kind_counts(audits)[kind]) for kind in kinds)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for at, (name, *cells) in enumerate(rows):
            figures = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
            line = "  ".join([name.ljust(widths[0]), *figures])
            click.secho(line, bold=at in (0, len(rows) - 1))
        click.echo("idle is the score for doing nothing; the other columns count findings.\n")
    for audit in (each for each in audits if each.error):
        _paragraph(f"{audit.file.name} was not fully audited: {audit.error}", "! ")
    graded = [each for each in audits if each.has_grader and not each.error]
    if count := sum("fragile" in each.kinds_not_tried for each in graded):
        tasks = counted(count, "task")
        _paragraph(
            f"Not tried on {tasks}: fragile. It needs work known to be right: pass -w.", "? "
        )
    if count := sum(any(part.keys for part in each.not_tried) for each in graded):
        tasks = counted(count, "task")
        _paragraph(f"Some kinds were not tried on some keys of {tasks}. --details says why.", "? ")


def _name(audit: TaskAudit, folder: Path) -> str:
    name = printable(str(audit.file.relative_to(folder))).removeprefix("tasks/")
    return name if len(name) <= MAX_NAME_LENGTH else f"…{name[1 - MAX_NAME_LENGTH :]}"


def _paragraph(text: str, start: str) -> None:
    width = min(shutil.get_terminal_size((MAX_WIDTH, 24)).columns, MAX_WIDTH)
    indent = " " * len(start)
    click.echo(
        textwrap.fill(
            printable(text),
            width,
            initial_indent=start,
            subsequent_indent=indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
    )
