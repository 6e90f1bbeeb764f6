"""A temporary folder and its processes, which end with this program even if it is killed."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from recipes.core.system.processes import Processes

LEDGER = "processes.json"
ELSEWHERE = "elsewhere"


@contextmanager
def scratch_folder() -> Iterator[tuple[Path, Processes]]:
    with tempfile.TemporaryDirectory(prefix="opsconsole-practice-") as name:
        folder = Path(name)
        processes = Processes(folder / LEDGER)
        # Nothing reopens this folder, so no later start would stop what a kill left running.
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as watchdog:
            try:
                yield folder, processes
            finally:
                processes.stop_all()
                _remove(folder)
                watchdog.kill()


def remove_with(folder: Path, *others: Path) -> None:
    """Have these files or folders removed when the scratch `folder` is."""
    (links := folder / ELSEWHERE).mkdir(exist_ok=True)
    for other in others:
        (links / other.name).symlink_to(other)


def _remove(folder: Path) -> None:
    for link in (folder / ELSEWHERE).glob("*"):
        shutil.rmtree(other := link.readlink(), ignore_errors=True)
        with suppress(OSError):
            other.unlink()
    shutil.rmtree(folder, ignore_errors=True)


def _clean_up_after_parent(folder: Path) -> None:
    sys.stdin.read()  # the pipe closes when the parent ends
    with suppress(OSError):  # on a full disk, the ledger can't be written
        Processes(folder / LEDGER).stop_leftovers()
    _remove(folder)


if __name__ == "__main__":
    _clean_up_after_parent(Path(sys.argv[1]))
