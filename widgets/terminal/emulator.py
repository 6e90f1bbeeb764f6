"""bittty's screen and keyboard, in Textual's terms."""

from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from bittty import Board
from bittty.keyboard.keys import KeyEvent, KeyModifiers, valid_text
from bittty.terminals.base import Terminal
from bittty.terminals.scrollback import MemoryScrollback
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.keys import key_to_character
from textual.strip import Strip

from widgets.terminal.escapes import ESCAPE, LITERAL_ESCAPE
from widgets.terminal.shell import Shell

SCROLLBACK_CELLS = 500_000
MODIFIERS = {"shift": KeyModifiers.SHIFT, "alt": KeyModifiers.ALT, "ctrl": KeyModifiers.CTRL}


class Emulator:
    def __init__(self, width: int, height: int) -> None:
        self._board = Board(width=width, height=height)
        self._view = Terminal(self._board, MemoryScrollback(SCROLLBACK_CELLS))
        self._view.attach()
        self._mouse_mode = "off"
        self._view.on_mouse_capture = lambda mode: setattr(self, "_mouse_mode", mode)

    def connect(self, shell: Shell) -> None:
        """Send keys, and the answers to a program's queries, to this shell."""
        self._board.pty = shell

    def feed(self, data: bytes) -> None:
        self._board.feed_host_data(data)

    @property
    def full_screen(self) -> bool:
        """Whether a program has switched to the alternate screen."""
        return bool(self._board.blitter.in_alt_screen)

    @property
    def wants_mouse(self) -> bool:
        return self._mouse_mode != "off"

    @property
    def scrolled_back(self) -> int:
        return int(self._view.view_offset())

    @property
    def cursor(self) -> tuple[int, int] | None:
        return None if self.scrolled_back else self._view.port.cursor

    def resize(self, width: int, height: int) -> None:
        board = self._board
        if (width, height) == (board.width, board.height):
            return
        # bittty cuts rows off the bottom, where the prompt is.
        if (excess := board.cursor.y + 1 - height) > 0 and not self.full_screen:
            board.blitter.scroll(excess)
            board.cursor.set_position(board.cursor.x, height - 1)
        board.resize_from_frontend(width, height)

    def scroll(self, rows: int) -> None:
        """Negative is back into the history."""
        self._view.scroll_view(rows)

    def press(self, key: str, character: str | None = None) -> None:
        """`key` is Textual's name for it."""
        self._view.scroll_to_bottom()
        if key == LITERAL_ESCAPE:
            self._board.host.write(ESCAPE)
            return
        *held, name = key.split("+")
        if "alt" in held and character:  # it may as well have been escape, and then the key
            held.remove("alt")
            self._board.host.write(ESCAPE)
        modifiers = KeyModifiers(sum(MODIFIERS.get(each, 0) for each in held))
        text = character if character and valid_text(character) else None
        if name not in ("enter", "tab", "escape", "backspace"):
            name = key_to_character(name) or name
        if name:
            self._board.input_key_event(KeyEvent(name, modifiers, text=text))

    def paste(self, text: str) -> None:
        self._view.scroll_to_bottom()
        # Without escapes, the text can't end its own bracketed paste.
        self._board.input_paste(text.replace("\r\n", "\r").replace("\n", "\r").replace(ESCAPE, ""))

    def mouse(self, x: int, y: int, button: int, action: str) -> None:
        self._board.input_mouse(x + 1, y + 1, button, action, set())

    def strips(self, base: Style, cursor_style: Style) -> list[Strip]:
        """The rows in view, with the cursor drawn in."""
        strips = [_strip(cells, base) for cells in self._view.view_rows()]
        if self.cursor:
            x, y = self.cursor
            page = self._view.port.page
            x = page.owner_x(x, y)
            end = x + (2 if page.get_cell(x + 1, y)[1] == "" else 1)
            row = strips[y]
            cell = Strip(Segment.apply_style(row.crop(x, end), post_style=cursor_style))
            strips[y] = Strip.join([row.crop(0, x), cell, row.crop(end)])
        return strips


def _strip(cells: Any, base: Style) -> Strip:
    return Strip(
        Segment("".join(map(itemgetter(1), run)), base + _style(style))
        for style, run in groupby(cells, itemgetter(0))
    )


@lru_cache(4096)
def _style(style: Any) -> Style:
    flags = ("bold", "dim", "italic", "underline", "reverse", "conceal", "strike")
    return Style(
        color=_colour(style.fg),
        bgcolor=_colour(style.bg),
        **{flag: getattr(style, flag) for flag in flags},
    )


def _colour(colour: Any) -> Color | None:
    if colour is None or colour.mode == "default":
        return None
    if colour.mode == "indexed":
        return Color.from_ansi(colour.value % 256)
    return Color.from_rgb(*(part % 256 for part in colour.value))
