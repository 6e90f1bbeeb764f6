"""Listing all that a grader can see of a folder."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from recipes.core.system import paths
from recipes.taskfile.runner.scratch import PREFIX


class Stamp(NamedTuple):
    """What differs once a file has changed."""

    mode: int
    size: int = 0
    inode: int = 0
    modified_ns: int = 0
    changed_ns: int = 0

    @classmethod
    def of(cls, facts: os.stat_result) -> "Stamp":
        mode = facts.st_mode
        if stat.S_ISDIR(mode):
            return cls(mode)
        # This runs for every file at every save, and is quicker than calling the class.
        values = mode, facts.st_size, facts.st_ino, facts.st_mtime_ns, facts.st_ctime_ns
        return tuple.__new__(cls, values)


def stamps_in(folder: str) -> Iterator[tuple[str, Stamp]]:
    """Each name in one folder. Going by its handle saves looking up the whole path each time."""
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        with os.scandir(handle) as listing:
            for entry in listing:
                try:
                    yield entry.name, Stamp.of(entry.stat(follow_symlinks=False))
                except FileNotFoundError:
                    continue
    finally:
        os.close(handle)


def entries(folder: Path) -> Iterator[tuple[str, Stamp]]:
    """Each relative path, a folder before its content. Links are not followed.

    The console's own folders are left out: they hold the judge's key, and change as it runs.
    """
    own = (paths.state(), paths.cache(), paths.settings_file().parent, folder / ".opsconsole")
    left_out = set(map(str, own))
    pending = [""]
    while pending:
        parent = pending.pop()
        place = os.path.join(folder, parent)
        with contextlib.suppress(OSError):
            for name, stamp in stamps_in(place):
                if stat.S_ISDIR(stamp.mode):
                    if place + name in left_out or name.startswith(PREFIX):
                        continue
                    pending.append(f"{parent}{name}/")
                yield parent + name, stamp
