"""The files in a task's workspace, and which of them are the solver's work."""

import filecmp
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from recipes.core.workspace.workspace import Workspace

NOT_WORK = ("__pycache__", "node_modules")


def task_workspace(folder: str | Path) -> Workspace:
    """A workspace whose state is kept in the user's state folder."""
    return replace(Workspace.at(folder), external_state=True)


def visible_files(workspace: Workspace) -> Iterator[str]:
    """The regular files that a reader would look at, in order. Links are not followed."""
    for folder, folders, names in os.walk(workspace.root):
        folders[:] = sorted(each for each in folders if each[0] != "." and each not in NOT_WORK)
        for path in (Path(folder, name) for name in sorted(names) if name[0] != "."):
            if not path.is_symlink() and path.is_file():
                yield str(path.relative_to(workspace.root))


def is_unchanged(path: Path, source: Path | bytes | None) -> bool:
    """Whether `path` is a regular file with the content of the input `source`."""
    try:
        if source is None or path.is_symlink() or not path.is_file():
            return False
        if isinstance(source, bytes):
            return path.stat().st_size == len(source) and path.read_bytes() == source
        return filecmp.cmp(path, source, shallow=False)
    except OSError:
        return False
