"""A temporary folder and its processes, which end with this program even if it is killed."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from recipes.core.system.processes import Processes
from recipes.core.system.watchdog import start_watchdog, wait_for_parent

PROCESS_FILE = "processes.json"
ELSEWHERE = "elsewhere"


@contextmanager
def scratch_folder() -> Iterator[tuple[Path, Processes]]:
    with tempfile.TemporaryDirectory(prefix="opsconsole-practice-") as name:
        folder = Path(name)
        processes = Processes(folder / PROCESS_FILE)
        # Nothing reopens this folder, so no later start would stop what a kill left running.
        with start_watchdog(__name__, folder) as watchdog:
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
    with suppress(OSError):  # on a full disk, the process file can't be written
        Processes(folder / PROCESS_FILE).stop_leftovers()
    _remove(folder)


if __name__ == "__main__":
    _clean_up_after_parent(wait_for_parent())
