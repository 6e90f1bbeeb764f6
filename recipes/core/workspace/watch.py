"""Following a workspace's files."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from recipes.core.system import paths
from recipes.core.workspace.workspace import Workspace

MAX_FOLDERS = 5000
MIN_FOLDERS = 20
WATCHED_OWN = ("journal.jsonl", "verdicts.json")


def changes(
    workspace: Workspace, stop: threading.Event, also: Sequence[Path] = ()
) -> Iterator[None]:
    """Yield once the watch is in place, and again after each change, until `stop` is set.

    `also` names single files elsewhere, such as the task file.
    """
    files = {os.path.realpath(file) for file in also if file.is_file()}
    most = MAX_FOLDERS
    while not stop.is_set():
        try:
            yield from _until_folders_change(workspace, stop, files, most)
        except FileNotFoundError:
            continue
        except OSError:  # the system limits the folders that one user may watch
            if (most := most // 4) < MIN_FOLDERS:
                raise


def _until_folders_change(
    workspace: Workspace, stop: threading.Event, files: set[str], most: int
) -> Iterator[None]:
    import watchfiles

    # Folder by folder, since a recursive watch follows links, and has no limit.
    folders = _folders(workspace, most)
    beside_files = filter(os.path.isdir, map(os.path.dirname, files))

    def matters(_: object, path: str) -> bool:
        folder, name = os.path.split(path)
        if folder == str(workspace.state_dir):
            return name in WATCHED_OWN
        return path in files or path in folders or (folder in folders and not name.endswith(".tmp"))

    batches = watchfiles.watch(
        *{*folders, *beside_files},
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
        added_or_removed = [path for change, path in batch if change.name != "modified"]
        if any(path in folders or os.path.isdir(path) for path in added_or_removed):
            return
        if not count and _folders(workspace, most) != folders:  # made while the watch was set up
            return


def _folders(workspace: Workspace, most: int) -> set[str]:
    """results/ first, then the rest from the top down."""
    if not workspace.root.is_dir():
        return {str(next(each for each in workspace.root.parents if each.is_dir()))}
    own = {str(each) for each in (workspace.state_dir, paths.state(), paths.cache())}
    found = {str(each) for each in (workspace.root, workspace.state_dir) if each.is_dir()}
    for top in (workspace.results, workspace.root):
        pending = deque([str(top)])
        while pending and len(found) < most:
            folder = pending.popleft()
            with contextlib.suppress(OSError), os.scandir(folder) as listing:
                found.add(folder)
                pending.extend(
                    entry.path
                    for entry in listing
                    if entry.is_dir(follow_symlinks=False) and entry.path not in own
                )
    return found
