"""The folder and the server of a copy, which hold the user's data and must not outlast the command.

A watchdog removes them if the command is killed. If that is killed too, the next start does.
"""

import contextlib
import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from recipes.core.system import paths
from recipes.core.system.ports import LOOPBACK
from recipes.core.system.processes import Processes
from recipes.core.system.watchdog import start_watchdog, wait_for_parent
from recipes.postgres.server.cluster import Cluster

PROCESS_FILE = "processes.json"
SETTINGS = ("autovacuum=off", "max_wal_size=256MB", "max_locks_per_transaction=1024")


class CopyServer(Cluster):
    shared_buffers_kb = 128 * 1024

    @property
    def parameters(self) -> dict[str, str]:
        """PGOPTIONS, PGSSLMODE and the like are meant for the source, so each is overridden."""
        return super().parameters | {
            "hostaddr": LOOPBACK,
            "password": "",
            "options": "",
            "sslmode": "disable",
            "sslrootcert": "",
            "gssencmode": "disable",
            "channel_binding": "disable",
            "target_session_attrs": "any",
        }

    def _options(self) -> list[str]:
        settings = (*SETTINGS, f"shared_buffers={self.shared_buffers_kb}kB")
        return [*super()._options(), *(f"--{setting}" for setting in settings)]


def new_home() -> Path:
    return _copies() / secrets.token_hex(6)


def _copies() -> Path:
    return paths.cache() / "copies"


def data_folder(home: Path) -> Path:
    return CopyServer(home, Processes(home / PROCESS_FILE), port=1).folder


@contextlib.contextmanager
def private_server(home: Path) -> Iterator[CopyServer]:
    """A server that is not started yet. It is removed, with its data, when this closes."""
    home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    processes = Processes(home / PROCESS_FILE)
    with contextlib.ExitStack() as stack:
        with _locked(home.parent):  # or another start could take the new folder for a leftover
            home.mkdir(mode=0o700)
            stack.enter_context(_locked(home))
        watchdog = start_watchdog(__name__, home)
        stack.enter_context(watchdog)
        try:
            yield CopyServer(home, processes)
        finally:
            processes.stop_all()
            _remove(home)
            watchdog.kill()


def remove_leftovers() -> int:
    """Remove the copies whose command has gone, and return how many there were."""
    if not _copies().is_dir():
        return 0
    removed = 0
    with _locked(_copies()):
        for home in _copies().iterdir():
            with contextlib.suppress(BlockingIOError, FileNotFoundError):
                with _locked(home, fcntl.LOCK_NB):
                    _remove(home)
                removed += 1
    return removed


@contextlib.contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(handle)


def _remove(home: Path) -> None:
    with contextlib.suppress(OSError):  # a full disk must not keep the data there
        Processes(home / PROCESS_FILE).stop_leftovers()
    data = data_folder(home)
    shutil.rmtree(data, ignore_errors=True)
    data.with_suffix(".home").unlink(missing_ok=True)
    shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    abandoned = wait_for_parent()
    with _locked(abandoned):
        _remove(abandoned)
