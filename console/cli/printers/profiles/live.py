"""The view of a recording in progress, in the terminal's bottom lines.

The program has the keyboard and the rest of the screen, where its output scrolls as usual.
"""

import contextlib
import os
import signal
import sys
import termios
import time
from collections.abc import Callable, Iterator

import click

from console.cli.printers.profiles.tables import own_heading, own_row
from recipes.core.system.problems import BadInput
from recipes.pyspy.own_code.breakdown import own_code
from recipes.pyspy.profiler.session import SEGMENT_S, Session
from widgets.flame.cells import fit

HEIGHT = 7
MIN_TERMINAL_LINES = 2 * HEIGHT
DRAW_EVERY_S = 0.25
MAX_UPDATE_SHARE = 0.02
"""Of the time. The longer a recording, the more it costs to add up."""
SAVE_CURSOR, RESTORE_CURSOR, WHOLE_SCREEN = "\x1b7", "\x1b8", "\x1b[r"
INDEX, CLEAR_BELOW, CLEAR_LINE = "\x1bD", "\x1b[J", "\x1b[2K"


@contextlib.contextmanager
def live_view(session: Session, *, wanted: bool) -> Iterator[Callable[[], None]]:
    """Gives the function to call often. With no terminal to draw on, it does nothing."""
    if not (wanted and os.isatty(2) and os.environ.get("TERM", "dumb") != "dumb"):
        yield lambda: None
        return
    view = LiveView(session)

    def suspend(*_: object) -> None:
        """After Ctrl-Z, the shell gets the whole screen."""
        view.close()
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, suspend)

    earlier = signal.signal(signal.SIGTSTP, suspend)
    try:
        yield view.refresh
    finally:
        signal.signal(signal.SIGTSTP, earlier)
        view.close()


class LiveView:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._terminal = sys.stderr.fileno()
        self._size: os.terminal_size | None = None
        """Set while the bottom lines are reserved."""
        self._rows = ["  Waiting for the first samples…"]
        self._split = ""
        self._samples = 0.0
        self._draw_at = self._update_at = 0.0

    def refresh(self) -> None:
        session = self._session
        session.segment_s = min(SEGMENT_S, max(1.0, session.seconds / 5))
        if (now := time.monotonic()) < self._draw_at:
            return
        self._draw_at = now + DRAW_EVERY_S
        # A terminal that has gone, or a profile past a limit, must not end the program.
        with contextlib.suppress(OSError, termios.error, BadInput):
            size = os.get_terminal_size(self._terminal)
            if not self._is_free() or size.lines < MIN_TERMINAL_LINES:
                self.close()
                return
            if session.samples != self._samples and now >= self._update_at:
                self._update()
                self._update_at = now + (time.monotonic() - now) / MAX_UPDATE_SHARE
            self._draw(size)

    def close(self) -> None:
        if size := self._size:
            self._size = None
            below = f"\x1b[{size.lines - HEIGHT + 1};1H{CLEAR_BELOW}"
            with contextlib.suppress(OSError):
                self._write(f"{SAVE_CURSOR}{WHOLE_SCREEN}{below}{RESTORE_CURSOR}")

    def _is_free(self) -> bool:
        """False in a background job, or while a pager or a prompt reads the terminal."""
        in_front = os.tcgetpgrp(self._terminal) == os.getpgrp()
        return in_front and bool(termios.tcgetattr(self._terminal)[3] & termios.ICANON)

    def _update(self) -> None:
        self._samples = self._session.samples
        if profile := self._session.recording().profile:
            own = own_code(profile)
            entries = own.entries[: HEIGHT - 2] or [own.outside]
            self._rows = [own_heading(profile), *map(own_row, entries)]
            self._split = f" · {own.waiting_percent:.0f}% waiting"

    def _draw(self, size: os.terminal_size) -> None:
        session, top = self._session, size.lines - HEIGHT
        count = f" · {session.processes} processes" if session.processes > 1 else ""
        title = (
            f" Recording {session.seconds:,.0f} s{self._split}{count} · Ctrl-C stops and keeps it"
        )
        rows = [fit(each, size.columns - 1) for each in (title, *self._rows, *[""] * HEIGHT)]
        rows[:2] = click.style(rows[0], reverse=True), click.style(rows[1], dim=True)
        text = ""
        if size != self._size:
            # Scroll the program's output up if need be, and leave the cursor in its column.
            text = f"{SAVE_CURSOR}{WHOLE_SCREEN}{RESTORE_CURSOR}"
            text += f"{CLEAR_BELOW if self._size else ''}{INDEX * HEIGHT}\x1b[{HEIGHT}A"
            self._size = size
        text += f"{SAVE_CURSOR}\x1b[0m\x1b[1;{top}r"
        for number, row in enumerate(rows[:HEIGHT], top + 1):
            text += f"\x1b[{number};1H{CLEAR_LINE}{row}"
        self._write(text + RESTORE_CURSOR)

    def _write(self, text: str) -> None:
        """In one piece, so that the program's output can't come in the middle."""
        os.write(self._terminal, text.encode(errors="replace"))
