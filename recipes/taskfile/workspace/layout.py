"""Putting a task's inputs in a workspace, and bringing them back."""

import os
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from recipes.core.system.files import load_state, save_state
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.workspace.files import is_unchanged
from recipes.taskfile.workspace.sources import Sources, find_sources

MAX_PROBLEMS = 10


@dataclass(frozen=True)
class Layout:
    written: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    backup: Path | None = None
    """Where a reset moved what was in the way."""


def lay_out(task: Task, workspace: Workspace) -> Layout:
    """Add the inputs that are not there. To move or delete one may be part of the work."""
    sources, before = find_sources(task), laid_out_before(task, workspace)
    written, problems = _write(sources, workspace.root, skip=before)
    wanted = (*sources.folders, *sources.files)
    present = {name for name in wanted if os.path.lexists(workspace.root / name)}
    if present:
        _remember(task, workspace, before | present)
    return Layout(written, (*_unsolved(sources, workspace), *problems))


def copy_inputs(task: Task, folder: Path) -> Layout:
    """Lay the inputs out in a scratch folder. Nothing is remembered about it."""
    folder.mkdir(parents=True, exist_ok=True)
    sources = find_sources(task)
    written, problems = _write(sources, folder, skip=set())
    return Layout(written, problems=(*_unsolved(sources, Workspace(folder)), *problems))


def removed_inputs(task: Task, workspace: Workspace) -> list[str]:
    """The inputs that were laid out before and have gone since."""
    names = sorted(laid_out_before(task, workspace))
    return [name for name in names if not os.path.lexists(workspace.root / name)]


def changed_inputs(task: Task, workspace: Workspace) -> list[str]:
    """The inputs that a reset would bring back."""
    files = find_sources(task).files
    return [name for name in files if not is_unchanged(workspace.root / name, files[name])]


def reset_inputs(task: Task, workspace: Workspace) -> Layout:
    """Bring back every input. What stood in its place is moved to the state folder."""
    blockers = (_blocker(workspace.root, name) or name for name in changed_inputs(task, workspace))
    aside = [name for name in dict.fromkeys(blockers) if os.path.lexists(workspace.root / name)]
    backup = None
    if aside:
        (backups := workspace.state_dir / "before-reset").mkdir(parents=True, exist_ok=True)
        backup = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=backups))
        for name in aside:
            (backup / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(workspace.root / name, backup / name)
    _remember(task, workspace, set())
    layout = lay_out(task, workspace)
    return Layout(layout.written, layout.problems, backup)


def input_warnings(task: Task, workspace: Workspace) -> tuple[str, ...]:
    """Why the workspace may lack inputs that the task's runner would have put there."""
    sources = find_sources(task)
    warnings = _unsolved(sources, workspace)
    blocked = {name: _blocker(workspace.root, name) for name in sources.files}
    for name, blocker in blocked.items():
        if blocker and not os.path.exists(workspace.root / name):
            return (*warnings, _blocked(name, blocker))
    present = any(os.path.lexists(workspace.root / name) for name in sources.files)
    if sources.files and not present and not laid_out_before(task, workspace):
        hint = "`opsconsole run` and `open` lay them out."
        return (*warnings, f"None of the task's inputs is in this workspace. {hint}")
    return warnings


def _unsolved(sources: Sources, workspace: Workspace) -> tuple[str, ...]:
    """The problems, without those of inputs that the operator has supplied."""
    problems = [
        text
        for name, text in sources.problems
        if name in ("", ".") or not os.path.lexists(workspace.root / name)
    ]
    if (more := len(problems) - MAX_PROBLEMS) > 0:
        problems[MAX_PROBLEMS:] = [f"{more} more inputs are missing or refused."]
    return tuple(problems)


def _write(sources: Sources, root: Path, skip: set[str]) -> tuple[tuple[str, ...], list[str]]:
    written, problems = [], []
    for name in (*sources.folders, *sources.files):
        if name in skip or os.path.lexists(root / name):
            continue
        if blocker := _blocker(root, name):
            problems.append(_blocked(name, blocker))
            continue
        try:
            if name in sources.files:
                _write_file(root / name, sources.files[name])
                written.append(name)
            else:
                (root / name).mkdir(parents=True)
        except OSError as error:
            problems.append(f"{name} was not laid out: {error.strerror}.")
    return tuple(written), problems[:MAX_PROBLEMS]


def _blocker(root: Path, name: str) -> str | None:
    """The first step on the way to `name` that is not a real folder."""
    for parent in reversed(PurePosixPath(name).parents[:-1]):
        path = root / parent
        if os.path.islink(path) or (os.path.exists(path) and not os.path.isdir(path)):
            return str(parent)
    return None


def _blocked(name: str, blocker: str) -> str:
    return f"The input {name} can't be laid out: {blocker} is a link or a file, not a folder."


def _write_file(target: Path, source: Path | bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("xb") as file:
        try:
            if isinstance(source, bytes):
                file.write(source)
            else:
                with source.open("rb") as original:
                    shutil.copyfileobj(original, file)
                target.chmod(target.stat().st_mode | (source.stat().st_mode & 0o111))
            file.flush()
        except BaseException:
            target.unlink()  # half a file would later be taken for the operator's edit
            raise


def laid_out_before(task: Task, workspace: Workspace) -> set[str]:
    """Empty for a folder that has been emptied or replaced since."""
    record = load_state(workspace.state_dir / "inputs.json").get("tasks", {}).get(task.id)
    if not record or not workspace.root.is_dir() or not any(workspace.root.iterdir()):
        return set()
    return set(record["paths"]) if record["inode"] == workspace.root.stat().st_ino else set()


def _remember(task: Task, workspace: Workspace, names: set[str]) -> None:
    file = workspace.state_dir / "inputs.json"
    record = {"inode": workspace.root.stat().st_ino, "paths": sorted(names)}
    save_state(file, {"tasks": load_state(file).get("tasks", {}) | {task.id: record}})
