"""Work to give a grader, as data that can be replayed in any folder."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from recipes.core.system.problems import Problem
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.transcript import Transcript, reply_events
from recipes.taskfile.runner.listing import entries
from recipes.taskfile.runner.scratch import remove
from recipes.taskfile.workspace.layout import copy_inputs

Base = Literal["inputs", "solved"]


@dataclass(frozen=True)
class Variation:
    base: Base = "inputs"
    """What it starts from: the untouched inputs, or the work known to be right."""
    written: Mapping[str, bytes] = field(default_factory=dict)
    """By path in the workspace."""
    removed: tuple[str, ...] = ()
    reply: str = ""
    hash_seed: int = 0
    """The PYTHONHASHSEED of the grader's run."""

    @property
    def transcript(self) -> Transcript:
        return reply_events([self.reply])

    def writing(self, files: Mapping[str, bytes]) -> "Variation":
        removed = tuple(name for name in self.removed if name not in files)
        return replace(self, written={**self.written, **files}, removed=removed)

    def removing(self, name: str) -> "Variation":
        written = {path: data for path, data in self.written.items() if path != name}
        return replace(self, written=written, removed=(*self.removed, name))

    def apply(self, folder: Path) -> None:
        """Make the changes in a folder that holds the base. No link is written through."""
        for name in (*self.removed, *self.written):
            _clear(folder, name)
        for name, data in self.written.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)

    def build(self, task: Task, solved: Path | None, folder: Path) -> None:
        """Make the whole workspace in a new or empty folder."""
        lay_out_base(task, solved if self.base == "solved" else None, folder)
        self.apply(folder)


def lay_out_base(task: Task, solved: Path | None, folder: Path) -> tuple[str, ...]:
    """The solved work if there is any, and the inputs that it lacks. Gives those not to be had."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, _ in entries(solved) if solved else ():
        source = Path(solved or "", name)
        if source.is_file() or source.is_symlink():
            shutil.copy2(source, folder / name, follow_symlinks=not _stays_inside(source, solved))
        elif source.is_dir():
            (folder / name).mkdir()
    return copy_inputs(task, folder).problems


def _stays_inside(path: Path, folder: Path | None) -> bool:
    """Whether it is a link that can be kept as one."""
    return path.is_symlink() and not (path.is_file() and folder)


def _clear(folder: Path, name: str) -> None:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise Problem(f"{name} is not inside the workspace.")
    for parent in reversed(path.parents[:-1]):
        if (folder / parent).is_symlink() or (folder / parent).is_file():
            (folder / parent).unlink()
    if os.path.lexists(folder / path):
        remove(folder / path)
