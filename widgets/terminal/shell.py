"""The user's shell on a pseudo-terminal."""

import asyncio
import contextlib
import os
import shutil
import sys
import termios
from collections.abc import Mapping
from pathlib import Path

import psutil

from recipes.core.system.processes import Processes

# A program of its own, since `preexec_fn` is not safe beside threads. It undoes Python's
# ignoring of two signals, and drops the variables that describe the outer terminal.
LAUNCHER = """
import os, signal, sys
os.login_tty(0)
for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    signal.signal(number, signal.SIG_DFL)
for name in ("COLUMNS", "LINES", "TERM_PROGRAM", "TMUX", "TMUX_PANE", "STY"):
    os.environ.pop(name, None)
os.execv(sys.argv[1], sys.argv[1:])
"""
TERMINAL_TYPE = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}


class Shell:
    """Reading and writing never block. `processes` stops it, with all that it started."""

    def __init__(
        self,
        processes: Processes,
        folder: Path,
        environment: Mapping[str, str],
        size: tuple[int, int],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._unsent = bytearray()
        self.closed = False
        self._master, slave = os.openpty()
        try:
            os.set_blocking(self._master, False)
            self.resize(size[1], size[0])
            self._child = processes.start(
                "the terminal's shell",
                [sys.executable, "-I", "-S", "-c", LAUNCHER, _program()],
                env={**TERMINAL_TYPE, "PWD": str(folder), **environment},
                cwd=folder,
                stdin=slave,
                stdout=slave,
                start_new_session=False,
            )
        except BaseException:
            os.close(self._master)
            raise
        finally:
            os.close(slave)

    @property
    def alive(self) -> bool:
        return not self.closed and self._child.alive

    @property
    def running(self) -> str:
        """The name of the program in the foreground. Empty if that is the shell."""
        with contextlib.suppress(OSError, psutil.Error):
            group = 0 if self.closed else os.tcgetpgrp(self._master)
            if group > 0 and group != self._child.process.pid:
                return str(psutil.Process(group).name()) if psutil.pid_exists(group) else "a job"
        return ""

    @property
    def folder(self) -> str | None:
        with contextlib.suppress(psutil.Error):
            return str(psutil.Process(self._child.process.pid).cwd())
        return None

    async def wait_for_output(self, timeout_s: float) -> None:
        ready = asyncio.Event()
        self._loop.add_reader(self._master, ready.set)
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await ready.wait()
        finally:
            if not self.closed:
                self._loop.remove_reader(self._master)

    def read(self, size: int) -> bytes | None:
        """What has been printed: empty if nothing yet, and None once the shell has ended."""
        if self.closed:
            return None
        try:
            return os.read(self._master, size) or None
        except BlockingIOError:  # a background job may keep the terminal open after the shell
            return b"" if self._child.alive else None
        except OSError:
            return None

    def write(self, data: str) -> int:
        return self.write_bytes(data.encode(errors="replace"))

    def write_bytes(self, data: bytes) -> int:
        self._unsent += data
        self.flush()
        return len(data)

    def flush(self) -> None:
        """Send what the terminal takes now, and the rest when it has room."""
        if self.closed:
            return
        try:
            del self._unsent[: os.write(self._master, self._unsent)]
        except BlockingIOError:
            pass
        except OSError:  # the shell has ended
            self._unsent.clear()
        if self._unsent:
            self._loop.add_writer(self._master, self.flush)
        else:
            self._loop.remove_writer(self._master)

    def resize(self, rows: int, columns: int) -> None:
        if not self.closed:
            termios.tcsetwinsize(self._master, (rows, columns))

    def configure_line(self, line: object) -> None:
        """The emulator offers serial line settings, which a pseudo-terminal lacks."""

    def close(self) -> None:
        """Hang up, as closing a terminal's window does."""
        if not self.closed:
            self.closed = True
            if not self._loop.is_closed():
                self._loop.remove_reader(self._master)
                self._loop.remove_writer(self._master)
            os.close(self._master)


def _program() -> str:
    names = (os.environ.get("SHELL") or "bash", "bash")
    return next(filter(None, map(shutil.which, names)), "/bin/sh")
