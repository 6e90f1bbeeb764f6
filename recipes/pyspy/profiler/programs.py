"""What is recorded: a command that is started once, or a process that is attached to."""

import contextlib
import os
import shlex
import socket
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

import psutil

from recipes.core.system.problems import BadInput, Problem
from recipes.core.system.signals import SIGNAL_STATUS_BASE
from recipes.pyspy.profiler import kernel, launcher
from recipes.pyspy.recording import target


class Launched:
    """`popen` may give `cwd`, `env` and the standard streams. The rest is inherited."""

    is_ours = True

    def __init__(self, command: Sequence[str], **popen: Any) -> None:
        self.label = target.without_secrets(shlex.join(command))
        self._name = command[0]
        self._reports: dict[str, int] = {}
        self._unread = b""
        self._channel, theirs = socket.socketpair()
        with theirs:
            theirs.set_inheritable(True)
            parent = [sys.executable, "-I", "-m", launcher.__name__, str(theirs.fileno())]
            self._launcher = subprocess.Popen([*parent, *command], close_fds=False, **popen)
        self._receive(0)  # its pid, just before it starts

    @property
    def ended(self) -> bool:
        with contextlib.suppress(BlockingIOError):
            self._receive(socket.MSG_DONTWAIT)
        if "errno" in self._reports:
            fix = "Give a program and its arguments, as in `-- python3 job.py`."
            if " " in self._name:
                fix = "Leave the quotes out, or for a shell's command line write `-- sh -c '…'`."
            raise BadInput(f"Can't run {self._name}: {os.strerror(self._reports['errno'])}.", fix)
        return "status" in self._reports

    @property
    def exit_status(self) -> int | None:
        """As a shell gives it: 128 + n after signal n. None while it runs."""
        status = self._reports.get("status")
        return status if status is None or status >= 0 else SIGNAL_STATUS_BASE - status

    def pids(self) -> list[int]:
        return kernel.descendants(self._launcher.pid)

    def is_unstarted(self, pid: int) -> bool:
        """Whether this is still the launcher's fork, which is a Python but not the program."""
        return kernel.image(pid) == kernel.image(self._launcher.pid) != ""

    def forward(self, number: int) -> None:
        """Send a signal, unless it went to the whole process group, as Ctrl-C does."""
        if self.ended or self._reports.get("signal") == number:
            return
        for pid in self.pids():
            with contextlib.suppress(OSError):
                os.kill(pid, number)

    def close(self, *, stop: bool) -> None:
        """With `stop`, end all that is left of the program."""
        if not stop:
            with contextlib.suppress(OSError):
                self._channel.send(launcher.RELEASE)
        self._channel.close()
        self._launcher.wait()

    def _receive(self, flags: int) -> None:
        if not (data := self._channel.recv(65536, flags)):
            raise Problem("The process that started the command was killed.", "Run it again.")
        *lines, self._unread = (self._unread + data).split(b"\n")
        self._reports |= {kind.decode(): int(value) for kind, value in map(bytes.split, lines)}


class Attached:
    """A process that was running already. It is never paused or stopped."""

    is_ours = False
    exit_status = None

    def __init__(self, pid: int) -> None:
        self.label = target.of_pid(pid).label
        self.pid = pid
        self._process = psutil.Process(pid)

    @property
    def ended(self) -> bool:
        with contextlib.suppress(psutil.Error):
            return not self._process.is_running() or self._process.status() == psutil.STATUS_ZOMBIE
        return True

    def pids(self) -> list[int]:
        # The profiler may itself be a descendant.
        ours = {os.getpid(), *kernel.descendants(os.getpid())}
        return [self.pid, *(pid for pid in kernel.descendants(self.pid) if pid not in ours)]

    def is_unstarted(self, pid: int) -> bool:
        return False

    def close(self, *, stop: bool) -> None:
        pass


Program = Launched | Attached
