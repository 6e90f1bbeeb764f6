"""The screen that screenshots are taken of: the operator's desktop, or a private Xvfb."""

import asyncio
import contextlib
import ctypes
import os
import secrets
import struct
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recipes.core.system.files import write_atomically
from recipes.core.system.problems import Problem
from recipes.core.system.processes import POLL_S, WILL_RESTART, Child, Command, Processes
from recipes.tools.capture.dependencies import XVFB, has_desktop

if TYPE_CHECKING:
    from mss import MSS
    from mss.screenshot import ScreenShot

PRIVATE_SCREEN = "1920x1200x24"
START_S = 30
ANY_HOST = 0xFFFF
SOCKETS = "/tmp/.X11-unix"
USE_PRIVATE = "Set OPSCONSOLE_PRIVATE_DISPLAY=1 to use a private display instead."


@dataclass(frozen=True)
class Region:
    left: int
    top: int
    width: int
    height: int

    def within(self, other: "Region") -> "Region":
        """The part that lies in `other`, which may have no area."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        right = min(self.left + self.width, other.left + other.width)
        bottom = min(self.top + self.height, other.top + other.height)
        return Region(left, top, max(0, right - left), max(0, bottom - top))


class Desktop:
    """`home` is a folder that only this user can read; it holds the cookie and the log."""

    def __init__(self, home: Path, processes: Processes) -> None:
        self._home = home
        self._processes = processes
        self._xvfb: Child | None = None
        self._screen: MSS | None = None
        self._lock = threading.Lock()
        self.private = not has_desktop()
        self.environment: dict[str, str] = {}

    @property
    def alive(self) -> bool:
        return self._screen is not None and (self._xvfb is None or self._xvfb.alive)

    def failure(self) -> Problem:
        if self._xvfb and not self._xvfb.alive:
            died = self._xvfb.failure()
            return Problem(f"The display is gone. {died.cause}", died.fix)
        return Problem("The display stopped answering.", WILL_RESTART)

    async def start(self) -> None:
        if self.alive:
            return
        await self.stop()
        _require_permission()
        self.private = not has_desktop()
        if not self.private:
            try:
                self._connect()
                return
            except Problem:
                if not XVFB.find():  # with Xvfb, a stale DISPLAY (as in tmux) is ignored
                    raise
                self.private = True
        try:
            await self._start_xvfb()
            self._connect()
        except BaseException:
            await self.stop()
            raise

    async def stop(self) -> None:
        self._disconnect()
        if self._xvfb:
            await self._processes.stop(self._xvfb)
        self._xvfb, self.environment = None, {}

    def monitors(self) -> list[Region]:
        """Each monitor, the primary one first."""
        with self._connection() as screen:
            found = sorted(screen.monitors[1:], key=lambda each: not each.get("is_primary"))
            return [_region(each) for each in found or screen.monitors]

    def grab(self, region: Region | None = None) -> bytes:
        """A PNG of the region, or of the primary monitor."""
        from PIL import Image

        grabbed = self._capture(region)
        png = BytesIO()
        Image.frombytes("RGB", grabbed.size, bytes(grabbed.raw), "raw", "BGRX").save(png, "PNG")
        return png.getvalue()

    def pixels(self, region: Region | None = None) -> bytes:
        """The raw BGRA pixels, which is quick enough to watch for change."""
        return bytes(self._capture(region).raw)

    def _capture(self, region: Region | None) -> "ScreenShot":
        wanted = region or self.monitors()[0]
        with self._connection() as screen:
            whole = screen.monitors[0]
            seen = wanted.within(_region(whole))
            if not (seen.width and seen.height):
                raise Problem(
                    f"The region at {wanted.left},{wanted.top} has nothing of the screen in it.",
                    f"Choose one within {whole['width']}×{whole['height']}.",
                )
            return screen.grab(asdict(seen))

    @contextlib.contextmanager
    def _connection(self) -> Iterator["MSS"]:
        from mss.exception import ScreenShotError

        try:
            with self._lock:
                if self._screen is None or not self.alive:
                    raise Problem("The display is not running.", WILL_RESTART)
                yield self._screen
        except (ScreenShotError, OSError, AssertionError) as error:
            self._disconnect()
            raise Problem(f"The display stopped answering: {error}", WILL_RESTART) from error

    def _connect(self) -> None:
        import mss

        # libxcb reads the cookie's path only from the environment, and only while it connects.
        before = {name: os.environ[name] for name in self.environment if name in os.environ}
        os.environ.update(self.environment)
        try:
            self._screen = mss.MSS()
        except (mss.ScreenShotError, OSError) as error:
            fix = "Run `opsconsole doctor` to check Xvfb." if self.private else USE_PRIVATE
            raise Problem(f"Can't open the display: {error}", fix) from error
        finally:
            for name in self.environment:
                del os.environ[name]
            os.environ.update(before)

    def _disconnect(self) -> None:
        with self._lock:
            screen, self._screen = self._screen, None
            if screen:
                with contextlib.suppress(Exception):  # closing talks to a server that may be dead
                    screen.close()

    async def _start_xvfb(self) -> None:
        cookie, number = self._home / "Xauthority", self._home / "display"
        write_atomically(cookie, _new_cookie(), private=True)
        options = ["-screen", "0", PRIVATE_SCREEN, "-nolisten", "tcp", "-noreset", "-s", "0"]
        options += _socket_options()
        with number.open("wb") as number_file:
            fd, log = number_file.fileno(), self._home / "xvfb.log"
            command: Command = [XVFB.require(), "-displayfd", str(fd), "-auth", cookie, *options]
            self._xvfb = self._processes.start("Xvfb", command, log=log, pass_fds=[fd])
        deadline = time.monotonic() + START_S
        while not (display := number.read_text()).endswith("\n"):
            if not self._xvfb.alive or time.monotonic() > deadline:
                raise Problem(
                    f"Xvfb did not start: {self._xvfb.tail(3) or 'it gave no reason.'}",
                    f"Its log is {self._xvfb.log}. `opsconsole doctor` checks the installation.",
                )
            await asyncio.sleep(POLL_S)
        self.environment = {"DISPLAY": f":{display.strip()}", "XAUTHORITY": str(cookie)}


def _socket_options() -> list[str]:
    """WSLg mounts the sockets' folder read-only, which leaves Linux's abstract sockets.

    Left to choose, Xvfb would then take display 0, and the desktop's programs would reach it first.
    """
    if not os.path.lexists(SOCKETS) or os.access(SOCKETS, os.W_OK):
        return []
    return [f":{1000 + secrets.randbelow(50_000)}", "-nolisten", "unix"]


def _region(monitor: Mapping[str, Any]) -> Region:
    return Region(monitor["left"], monitor["top"], monitor["width"], monitor["height"])


def _new_cookie() -> bytes:
    """An Xauthority entry for any display, since Xvfb chooses its number only after reading it."""
    fields = (b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16))
    return struct.pack(">H", ANY_HOST) + b"".join(struct.pack(">H", len(f)) + f for f in fields)


def _require_permission() -> None:
    """Without it, macOS returns screenshots of the wallpaper and reports no error."""
    if sys.platform == "darwin":
        graphics = ctypes.CDLL("/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics")
        graphics.CGRequestScreenCaptureAccess.restype = ctypes.c_bool
        if not graphics.CGRequestScreenCaptureAccess():
            raise Problem(
                "macOS does not let this terminal record the screen.",
                "Allow it in System Settings > Privacy & Security, then restart the terminal.",
            )
