"""Temporary folders that are removed however the console ends."""

import atexit
import contextlib
import fcntl
import os
import re
import shutil
import signal
import stat
import subprocess
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from recipes.taskfile.reading.location import PLAIN_PATH

PREFIX = "opsconsole-grader-"
# It waits for the end of its input, which comes when the console ends, even by SIGKILL.
CLEANER = 'read _; rm -rf "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"; }'

_open: set["Scratch"] = set()


class Scratch:
    """A temporary folder. It is locked while in use, so an unlocked one is abandoned."""

    def __init__(self, before_removal: Callable[[], None]) -> None:
        remove_on_termination()
        _remove_abandoned()
        self._before_removal = before_removal
        while True:
            self.path = Path(tempfile.mkdtemp(prefix=PREFIX, dir=_parent()))
            # Until it is locked, another console may take it for abandoned.
            if (lock := _lock(self.path)) is not None:
                break
        self._lock = lock
        self._cleaner = subprocess.Popen(
            ["/bin/sh", "-c", CLEANER, "sh", self.path],
            cwd="/",
            env={"PATH": os.pathsep.join((os.defpath, os.environ.get("PATH", "")))},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        _open.add(self)

    def close(self) -> None:
        try:
            _open.remove(self)
        except KeyError:
            return
        self._before_removal()
        with contextlib.suppress(OSError):
            remove(self.path)
        os.close(self._lock)
        self._cleaner.communicate(b"\n")


def remove(path: str | Path) -> None:
    """Remove a file or a folder, whatever its permissions. A link is not followed."""
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        os.unlink(path)
        return
    try:
        shutil.rmtree(path)
    except (PermissionError, RecursionError):
        script = 'chmod -R u+rwx "$1"; rm -rf "$1"'
        subprocess.run(
            ["/bin/sh", "-c", script, "sh", path], env={"PATH": os.defpath}, capture_output=True
        )


def remove_on_termination() -> None:
    """Make SIGTERM remove the folders first, unless the program handles that signal itself."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if in_main_thread and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _terminate)


def _terminate(number: int, _: object) -> None:
    try:
        _close_all()
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


def _close_all() -> None:
    for scratch in list(_open):
        scratch.close()


def _parent() -> str:
    """Without a sandbox this path is written into the grader's strings, so it must be plain."""
    usual = os.path.realpath(tempfile.gettempdir())
    return usual if re.fullmatch(PLAIN_PATH, usual) else os.path.realpath("/tmp")


def _lock(folder: Path) -> int | None:
    """None if the folder is gone, in use, or another user's."""
    try:
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if folder.exists() and os.fstat(handle).st_uid == os.geteuid():
            return handle
    os.close(handle)
    return None


def _remove_abandoned() -> None:
    for folder in Path(_parent()).glob(f"{PREFIX}*"):
        with contextlib.suppress(OSError):
            if (lock := _lock(folder)) is not None:
                try:
                    remove(folder)
                finally:
                    os.close(lock)


atexit.register(_close_all)
os.register_at_fork(after_in_child=_open.clear)
