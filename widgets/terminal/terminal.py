"""A pane with a shell in it."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TYPE_CHECKING

from rich.style import Style
from textual import events, work
from textual.geometry import Offset, Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.core.system.text import printable
from widgets.common.keys import bindings
from widgets.terminal.escapes import keep_escapes

if TYPE_CHECKING:
    from widgets.terminal.emulator import Emulator
    from widgets.terminal.shell import Shell

# A flood of output is read in short turns with rests between, and drawn less often, so that
# keys are handled in the meantime. The program waits, as it would for any slow terminal.
READ_BYTES, TURN_S, REST_S, FLOOD_FRAME_S = 512, 0.002, 0.008, 0.15
# An interrupted program's answer comes after the output that the kernel still holds.
BACKLOG_BYTES = 4096 + READ_BYTES
IDLE_CHECK_S = 0.5
PROMPT_WAIT_S = 15
WHEEL_ROWS = 3
WHEEL_UP, WHEEL_DOWN = 64, 65
FUNCTION_KEY = re.compile(r"f\d+")
# Leaves the alternate screen, and turns off what a program that died may have left on.
RESET_MODES = "\x1b[?1047l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?2004l\x1b[!p"

StartShell = Callable[[tuple[int, int]], Awaitable["Shell"]]


def leave_key() -> str:
    return key_name("terminal.leave").replace("right_square_bracket", "]")


class Terminal(Widget, can_focus=True):
    """The shell starts when the pane is first shown. It gets every key but the one that leaves."""

    ALLOW_SELECT = False
    BINDINGS = bindings("Terminal")

    class ProgramChanged(Message):
        pass

    def __init__(
        self, start_shell: StartShell, leave: Callable[[], None], id: str | None = None
    ) -> None:
        """`leave` is a call and not a message, so that the very next key goes elsewhere."""
        super().__init__(id=id)
        self._leave = leave
        self._start_shell = start_shell
        self.shell: Shell | None = None
        self._emulator: Emulator | None = None
        self._starting = False
        self._typed_ahead: list[Callable[[Emulator], None]] = []
        self._strips: list[Strip] = []
        self._program = ""
        self._backlog = 0
        """How many bytes to read before the next rest."""

    @property
    def program(self) -> str:
        """The program that the shell is running in the foreground, if any."""
        return self.shell.running if self.shell else ""

    def run_command(self, line: str) -> None:
        """Type a command at the shell's prompt, in place of whatever is typed there."""
        self._start()
        self._press("ctrl+e")
        self._press("ctrl+u")
        self._send(lambda emulator: emulator.paste(line))
        self._press("enter")

    # The shell

    def _start(self) -> None:
        if not self._starting and not (self.shell and self.shell.alive):
            self._starting = True
            self._serve()
            self._draw()

    @work(group="shell")
    async def _serve(self) -> None:
        if not self._emulator:
            module = await asyncio.to_thread(import_module, "widgets.terminal.emulator")
            self._emulator = module.Emulator(*self._cells)
        emulator = self._emulator
        assert emulator
        try:
            self.shell = shell = await self._start_shell(self._cells)
            await shell.wait_for_output(PROMPT_WAIT_S)
        except (Problem, OSError) as error:
            self._starting = False
            self._typed_ahead.clear()
            self._say(emulator, f"{as_problem(error)} Enter tries again.")
            return
        finally:
            self._starting = False
        try:
            emulator.connect(shell)
            emulator.resize(*self._cells)
            shell.resize(*reversed(self._cells))
            while self._typed_ahead:
                self._typed_ahead.pop(0)(emulator)
            await self._follow(shell, emulator)
        finally:
            shell.close()
        self._say(emulator, "The shell has ended. Enter starts another.")

    async def _follow(self, shell: "Shell", emulator: "Emulator") -> None:
        drawn_at = 0.0
        while True:
            turn_ends = time.monotonic() + TURN_S
            while data := shell.read(READ_BYTES):
                emulator.feed(data)
                self._backlog = max(0, self._backlog - len(data))
                if time.monotonic() > turn_ends and not self._backlog:
                    break
            if data is None:
                return
            if not data or time.monotonic() > drawn_at + FLOOD_FRAME_S:
                self._draw()
                drawn_at = time.monotonic()
            await asyncio.sleep(REST_S)
            if not data:
                await shell.wait_for_output(IDLE_CHECK_S)

    def _say(self, emulator: "Emulator", text: str) -> None:
        line = " ".join(printable(text).split())
        emulator.feed(f"{RESET_MODES}\r\n\x1b[7m{line}\x1b[0m\r\n".encode())
        self._draw()

    # Drawing

    @property
    def _cells(self) -> tuple[int, int]:
        width, height = self.size
        return (max(2, width), height) if width and height else (80, 24)

    def on_resize(self) -> None:
        if not self.size.area:
            return
        if self._emulator:
            self._emulator.resize(*self._cells)
            self._draw()
        else:
            self._start()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_after_refresh(self._draw))
        self._draw()

    def on_focus(self) -> None:
        keep_escapes(True)
        self.call_next(self._draw)  # `has_focus` changes only after this handler
        # Textual sends no resize if something asked for a size between showing and layout.
        self.call_after_refresh(self.on_resize)

    def on_blur(self) -> None:
        keep_escapes(False)
        self.call_next(self._draw)

    def on_unmount(self) -> None:
        keep_escapes(False)

    def _draw(self) -> None:
        if (program := self.program) != self._program:
            self._program = program
            self.refresh_bindings()
            self.post_message(self.ProgramChanged())
        emulator = self._emulator
        hint = f"{leave_key()} {'leaves the terminal' if self.has_focus else 'to type here'}"
        if self._starting:
            hint = f"starting the shell… · {hint}"
        elif emulator and emulator.scrolled_back:
            hint = f"{emulator.scrolled_back} lines back · {hint}"
        if hint != self.border_subtitle:
            self.border_subtitle = hint
        if not emulator or not self.size.area:
            return
        cursor = Style(reverse=True) if self.has_focus else Style(underline=True)
        old, self._strips = self._strips, emulator.strips(self.rich_style, cursor)
        for y, strip in enumerate(self._strips):
            if y >= len(old) or strip != old[y]:
                self.refresh(Region(0, y, self.size.width, 1))
        if self.has_focus and emulator.cursor:  # an input method shows its candidates there
            self.app.cursor_position = self.content_region.offset + Offset(*emulator.cursor)

    def render_line(self, y: int) -> Strip:
        strip = self._strips[y] if y < len(self._strips) else Strip([])
        return strip.adjust_cell_length(self.size.width, self.rich_style)

    # Keys and the mouse

    def check_consume_key(self, key: str, character: str | None) -> bool:
        """A shell has no use for the function keys, so at its prompt they are the console's."""
        return not FUNCTION_KEY.fullmatch(key) or bool(self.program)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "history":
            return not (self._emulator and self._emulator.full_screen)
        if action == "done" and self._typed_ahead:  # it may be meant for an editor typed earlier
            return False
        return action not in ("done", "recall") or not self.program

    def action_leave(self) -> None:
        self._leave()

    action_done = action_leave

    def action_recall(self, key: str) -> None:
        self.call_later(self._press, key)  # after the keys that are already in the queue

    def action_history(self, pages: int) -> None:
        self._scroll_history(pages * max(1, self.size.height - 1))

    def _scroll_history(self, rows: int) -> None:
        if self._emulator:
            self._emulator.scroll(rows)
            self._draw()

    def on_key(self, event: events.Key) -> None:
        if self.check_consume_key(event.key, event.character):
            event.stop().prevent_default()
            if event.key == "enter" and not self._starting and not self._connected:
                self._start()
            else:
                self._press(event.key, event.character)

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self._send(lambda emulator: emulator.paste(event.text))

    @property
    def _connected(self) -> bool:
        return self.shell is not None and not self.shell.closed

    def _press(self, key: str, character: str | None = None) -> None:
        if key == "ctrl+c":
            self._backlog = BACKLOG_BYTES
        self._send(lambda emulator: emulator.press(key, character))

    def _send(self, act: Callable[["Emulator"], None]) -> None:
        if self._starting or not self._emulator:
            self._typed_ahead.append(act)
        elif self._connected:
            was_scrolled = self._emulator.scrolled_back
            act(self._emulator)
            if was_scrolled:
                self._draw()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, WHEEL_UP, "up", -WHEEL_ROWS)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, WHEEL_DOWN, "down", WHEEL_ROWS)

    def _wheel(self, event: events.MouseEvent, button: int, key: str, rows: int) -> None:
        event.stop()
        if self._emulator and self._emulator.wants_mouse:
            self._report(event, button, "press")
        elif self._emulator and self._emulator.full_screen:
            for _ in range(WHEEL_ROWS):
                self._press(key)
        else:
            self._scroll_history(rows)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._report(event, event.button - 1, "press")

    def on_mouse_up(self, event: events.MouseUp) -> None:
        self._report(event, event.button - 1, "release")

    def _report(self, event: events.MouseEvent, button: int, action: str) -> None:
        if self._emulator and (place := event.get_content_offset(self)) is not None:
            self._emulator.mouse(place.x, place.y, button, action)
