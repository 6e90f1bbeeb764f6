"""Each finding as a workspace, with the command that scores it."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from recipes.core.system.problems import BadInput
from recipes.taskfile.audit.findings import TaskAudit
from recipes.taskfile.audit.variation import Variation
from recipes.taskfile.reading.reader import Task, read_task


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} is in use already.", "Give --save a new or empty folder.")


def save_all(
    audits: Sequence[TaskAudit], solved: Mapping[Path, Path | None], top: Path, target: Path
) -> dict[Path, list[Path]]:
    """The folders of each task's findings. `target` is the task or the folder that was audited."""
    saved = {}
    for audit in (each for each in audits if each.findings):
        place = top / audit.file.relative_to(target).with_suffix("") if target.is_dir() else top
        saved[audit.file] = save_findings(
            audit, read_task(audit.file), solved.get(audit.file), place
        )
    return saved


def save_findings(audit: TaskAudit, task: Task, solved: Path | None, top: Path) -> list[Path]:
    """A folder for each finding, in their order."""
    folders = []
    for number, finding in enumerate(audit.findings, 1):
        key = re.sub(r"[^\w-]+", "_", finding.key)[:40]
        folder = top / f"{number}-{finding.kind}-{key}"
        lines = [f"{finding.kind}: {finding.key}, line {finding.line} of {task.path}"]
        lines += [finding.problem, "", *_saved(finding.variation, task, solved, folder, "work")]
        if finding.contrast:
            commands = _saved(finding.contrast, task, solved, folder, "contrast")
            lines += ["", "Compare it with:", *commands]
        (folder / "finding.txt").write_text("\n".join(lines) + "\n", "utf-8", "replace")
        folders.append(folder)
    return folders


def _saved(
    variation: Variation, task: Task, solved: Path | None, folder: Path, name: str
) -> Iterator[str]:
    variation.build(task, solved, folder / name)
    command = [
        "opsconsole",
        "check",
        str(task.path.absolute()),
        "-w",
        str((folder / name).absolute()),
    ]
    if variation.reply:
        (reply := folder / f"{name}-reply.txt").write_text(f"{variation.reply}\n", "utf-8")
        command += ["--reply", str(reply.absolute())]
    yield shlex.join(command)
    if variation.hash_seed:
        yield f"# check uses PYTHONHASHSEED=0. The other score came with {variation.hash_seed}."
