"""The real console on a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import select
import termios
import time


class Terminal:
    def __init__(self, command, *arguments, size=(80, 24)):
        self.keyboard, tty = pty.openpty()
        termios.tcsetwinsize(tty, size[::-1])
        self.process = command.start(
            *arguments,
            stdin=tty,
            stdout=tty,
            stderr=tty,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(tty)
        self._shown = b""

    def drain(self):
        if select.select([self.keyboard], [], [], 0.02)[0]:
            with contextlib.suppress(OSError):  # the other side has closed
                self._shown += os.read(self.keyboard, 1 << 16)

    def expect(self, words):
        deadline = time.monotonic() + 120
        while words.encode() not in self._shown:
            assert time.monotonic() < deadline, self._shown[-3000:]
            self.drain()
        self._shown = self._shown.partition(words.encode())[2]

    def pass_time(self, seconds):
        """And forget what was shown."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.drain()
        self._shown = b""

    def type(self, keys):
        os.write(self.keyboard, keys.encode())
