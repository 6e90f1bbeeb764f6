"""Listing all that a grader can see of a folder."""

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
        if stat.S_ISDIR(facts.st_mode):
            return cls(facts.st_mode)
        return cls(facts.st_mode, facts.st_size, facts.st_ino, facts.st_mtime_ns, facts.st_ctime_ns)


def entries(folder: Path) -> Iterator[tuple[str, Stamp]]:
    """Each relative path, a folder before its content. Links are not followed.

    The console's own folders are left out: they hold the judge's key, and change as it runs.
    """
    own = (paths.state(), paths.cache(), paths.settings_file().parent, folder / ".opsconsole")
    left_out = set(map(str, own))
    pending = [""]
    while pending:
        parent = pending.pop()
        try:
            listing = os.scandir(os.path.join(folder, parent))
        except OSError:
            continue
        with listing:
            for entry in listing:
                try:
                    stamp = Stamp.of(entry.stat(follow_symlinks=False))
                except OSError:
                    continue
                name = parent + entry.name
                if stat.S_ISDIR(stamp.mode):
                    if entry.path in left_out or entry.name.startswith(PREFIX):
                        continue
                    pending.append(name + "/")
                yield name, stamp
