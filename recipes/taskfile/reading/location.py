"""Task files speak of /tmp_workspace, wherever the workspace really is."""

import contextlib
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from recipes.core.workspace.workspace import TASK_WORKSPACE, Workspace

PLAIN_PATH = r"[\w./-]+"


@contextlib.contextmanager
def plain_path(workspace: Workspace) -> Iterator[str]:
    """A path to the workspace that is only a path in any Python string or shell word."""
    if re.fullmatch(PLAIN_PATH, str(workspace.root)):
        yield str(workspace.root)
        return
    with tempfile.TemporaryDirectory(prefix="opsconsole-", dir="/tmp") as folder:
        link = Path(folder, "workspace")
        link.symlink_to(workspace.root)
        yield str(link)


def relocated(code: str, place: str) -> str:
    """A workspace that itself has the name in its path is not moved twice."""
    pieces = code.split(place) if str(TASK_WORKSPACE) in place[1:] else [code]
    return place.join(piece.replace(str(TASK_WORKSPACE), place) for piece in pieces)
