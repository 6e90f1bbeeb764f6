"""Small disks that a test may fill or make read-only."""

import contextlib
import ctypes
import subprocess
import sys

import pytest

CLONE_NEWNS = 0x20000


class Disk:
    def __init__(self, path):
        self.path = path
        self._filler = path / ".filler"
        self._covered = False

    def fill(self):
        with contextlib.suppress(OSError), self._filler.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))

    def protect(self):
        """A disk with a file open for writing can't be remounted, so it is covered instead."""
        subprocess.run(["mount", "--bind", "-o", "ro", self.path, self.path], check=True)
        self._covered = True

    def repair(self):
        if self._covered:
            subprocess.run(["umount", "--lazy", self.path], check=True)
            self._covered = False
        self._filler.unlink(missing_ok=True)


@contextlib.contextmanager
def small_disk(path, size="2m"):
    """Mounted in a private namespace, for this thread and what it starts from now on."""
    if sys.platform != "linux" or ctypes.CDLL(None).unshare(CLONE_NEWNS):
        pytest.skip("making a small disk needs root on Linux")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    path.mkdir(parents=True, exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "small", path], check=True)
    disk = Disk(path)
    try:
        yield disk
    finally:
        disk.repair()
        subprocess.run(["umount", "--lazy", path], check=True)


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk") as made:
        yield made
