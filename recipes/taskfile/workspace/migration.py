"""Moving the state that release 0.1.0 kept in a task's workspace to the user's state folder."""

import contextlib
import fcntl
import filecmp
import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

from recipes.core.system.problems import Problem
from recipes.core.workspace.journal import Journal
from recipes.core.workspace.workspace import STATE_FOLDER, Workspace

TASK_STEPS = {"warmup", "commands", "screenshots", "reset", "restore"}


def has_old_state(workspace: Workspace) -> bool:
    """A folder that a built-in recipe keeps in the same workspace is not a task's to move."""
    old = workspace.root / STATE_FOLDER
    if old.is_symlink() or not old.is_dir():
        return False
    entries = Journal(Workspace(workspace.root)).entries()
    return all(entry.step in TASK_STEPS for entry in entries)


def for_reading(workspace: Workspace) -> Workspace:
    """The workspace with its state where it is now, for commands that move nothing."""
    if not workspace.state_dir.is_dir() and has_old_state(workspace):
        return replace(workspace, external_state=False)
    return workspace


def migrate(workspace: Workspace) -> bool:
    """Move the old folder whole, and say whether there was one. The workspace must be locked."""
    if not has_old_state(workspace):
        return False
    old, new = workspace.root / STATE_FOLDER, workspace.state_dir
    with contextlib.ExitStack() as cleanup:
        if (old / "lock").is_file():
            try:
                lock = cleanup.enter_context((old / "lock").open("a"))
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Problem(
                    f"{workspace.root} is held by an older opsconsole.", "Quit that one first."
                ) from None
        # Everything is copied before anything is removed, so an interruption loses nothing.
        clashes = new / f"replaced-{time.time_ns()}"
        for path in sorted(old.rglob("*")):
            name = path.relative_to(old)
            if name != Path("lock"):
                _copy(path, new / name, clashes / name)
        shutil.rmtree(old)
    return True


def _copy(source: Path, target: Path, aside: Path) -> None:
    if source.is_symlink():
        target = aside  # the console made no link, and must not write through one
    elif source.is_dir():
        target.mkdir(exist_ok=True)
        return
    elif not source.is_file() or (target.is_file() and filecmp.cmp(source, target, shallow=False)):
        return
    elif target.name == "journal.jsonl" and target.is_file():
        with target.open("ab") as journal:
            journal.write(b"\n" + source.read_bytes())
        return
    elif os.path.lexists(target):
        os.renames(target, aside)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target, follow_symlinks=False)
