"""Following a workspace's files."""

import contextlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from recipes.core.workspace.workspace import Workspace

MAX_FOLDERS = 200
WATCHED_OWN = ("journal.jsonl", "verdicts.json")


def changes(workspace: Workspace, stop: threading.Event) -> Iterator[None]:
    """Yield once the watch is in place, and again after each change, until `stop` is set."""
    import watchfiles

    def matters(_: object, path: str) -> bool:
        own = os.path.dirname(path) == str(workspace.state_dir)
        return os.path.basename(path) in WATCHED_OWN if own else not path.endswith(".tmp")

    while not stop.is_set():
        # The workspace may be a whole project, so only the folders that graders read are watched.
        folders = _folders(workspace)
        with contextlib.suppress(FileNotFoundError):
            batches = watchfiles.watch(
                *(folder for folder, _ in folders),
                watch_filter=matters,
                recursive=False,
                step=20,
                debounce=60,
                rust_timeout=200,
                yield_on_timeout=True,
                stop_event=stop,
                ignore_permission_denied=True,
            )
            for count, batch in enumerate(batches):
                if batch or not count:
                    yield
                    touched = {Path(path) for change, path in batch if change.name != "modified"}
                    if _folders(workspace) != folders or touched & dict(folders).keys():
                        break


def _folders(workspace: Workspace) -> list[tuple[Path, int]]:
    found = [next(each for each in (workspace.root, *workspace.root.parents) if each.is_dir())]
    found += [workspace.state_dir, workspace.root / "gt", workspace.root / "exec"]
    for folder, _, _ in os.walk(workspace.results):
        found.append(Path(folder))
        if len(found) > MAX_FOLDERS:
            break
    existing = []
    for each in found:
        with contextlib.suppress(OSError):
            existing.append((each, each.stat().st_ino))
    return existing
