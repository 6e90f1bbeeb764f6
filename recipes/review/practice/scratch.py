"""A temporary folder and its processes, which end with this program even if it is killed."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recipes.core.system.processes import Processes

LEDGER = "processes.json"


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
                watchdog.kill()


def _clean_up_after_parent(folder: Path) -> None:
    sys.stdin.read()  # the pipe closes when the parent ends
    Processes(folder / LEDGER).stop_leftovers()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _clean_up_after_parent(Path(sys.argv[1]))
