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

    def fill(self):
        with contextlib.suppress(OSError), self._filler.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))

    def protect(self):
        self._remount("ro")

    def repair(self):
        self._remount("rw")
        self._filler.unlink(missing_ok=True)

    def _remount(self, mode):
        subprocess.run(["mount", "-o", f"remount,{mode}", self.path], check=True)


@contextlib.contextmanager
def small_disk(path, size="2m"):
    """Mounted in a private namespace, for this thread and what it starts from now on."""
    if sys.platform != "linux" or ctypes.CDLL(None).unshare(CLONE_NEWNS):
        pytest.skip("making a small disk needs root on Linux")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    path.mkdir(parents=True, exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "small", path], check=True)
    try:
        yield Disk(path)
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk") as made:
        yield made
