"""Where a recording is saved."""

import os
import time
from pathlib import Path

from recipes.core.system import paths
from recipes.core.system.files import write_atomically
from recipes.core.system.problems import BadInput

KEPT = 20


def check_writable(path: Path) -> None:
    """Found out before the command runs, since it runs only once."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise BadInput(f"{path} is not a regular file.", "Give -o a file, such as profile.json.")
    if not os.path.isdir(path.parent):
        raise BadInput(f"There is no folder {path.parent}.", "Make it, or give -o another file.")
    if not os.access(path.parent, os.W_OK):
        raise BadInput(f"Can't write in {path.parent}.", "Give -o a file in another folder.")


def save_among_recent(data: bytes) -> Path:
    """For a recording that has no file of its own. Only the latest few are kept."""
    folder = paths.state() / "profiles"
    path = folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.json"
    write_atomically(path, data, private=True)
    for old in sorted(folder.glob("[0-9]*-*-*.json"))[:-KEPT]:
        if old != path:
            old.unlink(missing_ok=True)
    return path
