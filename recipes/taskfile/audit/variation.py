"""Work to give a grader, as data that can be replayed in any folder."""

import os
import shutil
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Literal

from recipes.core.system.files import MB
from recipes.core.system.problems import Problem
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.transcript import Transcript, reply_events
from recipes.taskfile.runner.limits import Limits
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
    if solved:
        _copy_work(solved, folder)
    return copy_inputs(task, folder).problems


def _copy_work(solved: Path, folder: Path) -> None:
    limits = Limits.chosen()
    listing = list(islice(entries(solved), int(limits.copy_files) + 1))
    size = sum(stamp.size for _, stamp in listing)
    if len(listing) > limits.copy_files or size > limits.copy_mb * MB:
        raise Problem(
            f"{solved} holds more than {limits.copy_files:,.0f} files or {limits.copy_mb:,g} MB.",
            "Move out what is not part of the work.",
        )
    for name, stamp in listing:
        if stat.S_ISDIR(stamp.mode):
            (folder / name).mkdir()
        elif stat.S_ISREG(stamp.mode) or stat.S_ISLNK(stamp.mode):
            shutil.copy2(solved / name, folder / name, follow_symlinks=False)


def _clear(folder: Path, name: str) -> None:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise Problem(f"{name} is not inside the workspace.")
    for parent in reversed(path.parents[:-1]):
        if (folder / parent).is_symlink() or (folder / parent).is_file():
            (folder / parent).unlink()
    if os.path.lexists(folder / path):
        remove(folder / path)
