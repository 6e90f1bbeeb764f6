"""The Textual app that every screen runs in."""

import asyncio
import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from rich.text import Text
from textual import events
from textual.app import App, SystemCommand
from textual.screen import ModalScreen, Screen
from textual.theme import BUILTIN_THEMES

from recipes.core.system import keys, paths, settings
from recipes.core.system.problems import BadInput, as_problem
from recipes.core.system.signals import SIGNAL_STATUS_BASE
from recipes.core.system.text import printable
from widgets.common.control_filter import ControlFilter
from widgets.common.keys import bindings
from widgets.terminal.escapes import prepare_parser

DARK, LIGHT = "textual-dark", "textual-light"
WIDE_FROM = 120
GC_THRESHOLDS = 4000, 100
THREAD_SWITCH_S = 0.0005
KEY_PAUSE_S = 0.25


class ConsoleApp(App[None]):
    """Runs a screen with the themes, the help, the command palette and the user's keys."""

    TITLE = "opsconsole"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE_FROM, "-wide")]
    BINDINGS = bindings("ConsoleApp")

    def __init__(self, first: Screen[None], cleanup: ExitStack | None = None) -> None:
        super().__init__()
        prepare_parser()
        self._filters.append(ControlFilter())
        self.first = first
        self._after_frame: list[Callable[[], object]] = []
        self._keys = keys.rebindings(paths.settings_file())
        self._exit_message = ""
        self._last_key_at = 0.0
        self.theme = _chosen_theme()
        self.animation_level = "none"
        self.cleanup = cleanup or ExitStack()
        """What must be stopped when the app ends, however it ends."""
        self.unsaved: dict[str, str] = {}
        """Typed text that could not be saved, by its name. It is printed when the app ends."""

    def show(self) -> int:
        """Run until the operator leaves, and return the exit status."""
        try:
            with self.cleanup:
                self.run()
        finally:
            for name, text in self.unsaved.items():
                print(printable(f"{name} could not be saved. It was:\n\n{text}\n"), file=sys.stderr)
        if self._exit_message:
            print(printable(self._exit_message), file=sys.stderr)
        return self.return_code or 0

    def get_default_screen(self) -> Screen[Any]:
        """The bottom screen is drawn sooner than a pushed one, but can never be replaced."""
        self.first.add_class("-wide" if self.size.width >= WIDE_FROM else "-narrow")
        permanent = getattr(self.first, "NEVER_REPLACED", False)
        return self.first if permanent else super().get_default_screen()

    def on_mount(self) -> None:
        self.set_keymap(self._keys)
        if self.screen is not self.first:
            self.push_screen(self.first)
        if self._keys:
            self.after_next_frame(self._check_keys)
        if not self.is_headless:
            self.after_next_frame(_tune_for_latency)
            for number in (signal.SIGINT, signal.SIGTERM):
                leave = partial(self.exit, return_code=SIGNAL_STATUS_BASE + number)
                asyncio.get_running_loop().add_signal_handler(number, leave)
            signal.signal(signal.SIGHUP, self._on_sighup)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self._last_key_at = time.monotonic()
        await super().on_event(event)

    def is_typing(self) -> bool:
        """Whether a key was just pressed. Frames that can wait should then not delay the next."""
        return time.monotonic() - self._last_key_at < KEY_PAUSE_S

    def _check_keys(self) -> None:
        for mistake in keys.mistakes(self._keys):
            self.notify(f"In the settings, {mistake}", severity="warning", markup=False)

    def after_next_frame(self, work: Callable[[], object]) -> None:
        """Unlike `call_after_refresh`, this waits until the terminal has been written to."""
        self._after_frame.append(work)

    def post_display_hook(self) -> None:
        while self._after_frame and not self._batch_count:
            self.call_later(self._after_frame.pop(0))

    def _on_sighup(self, number: int, frame: object) -> None:
        """Textual can't shut down on a terminal that has gone, so it is not asked to."""
        for each in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(each, signal.SIG_IGN)
        try:
            self.cleanup.close()
        finally:
            os._exit(SIGNAL_STATUS_BASE + number)

    def _fatal_error(self) -> None:
        if os.environ.get("OPSCONSOLE_DEBUG") or self.is_headless or not self._exception:
            super()._fatal_error()
        else:
            self.panic(Text(f"opsconsole: {as_problem(self._exception)}"))

    async def action_quit(self) -> None:
        """Ask first if any open screen has a `quit_warning`."""
        from console.tui.dialog import confirm

        warnings = [f"{name} is not saved. Quitting prints it." for name in self.unsaved]
        warnings += [getattr(screen, "quit_warning", "") for screen in self.screen_stack]
        if warning := " ".join(filter(None, warnings)):
            confirm(self, "Quit", warning, "Stay", "Quit", self._quit)
        else:
            self._quit()

    def _quit(self) -> None:
        self._exit_message = "".join(getattr(s, "exit_message", "") for s in self.screen_stack)
        self.exit()

    def action_help(self) -> None:
        from console.tui.help import HelpScreen

        if not isinstance(self.screen, ModalScreen):
            self.push_screen(HelpScreen(self.screen))

    def action_flip_theme(self) -> None:
        self.theme = LIGHT if self.current_theme.dark else DARK

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        """Every key that works now, and what the screen adds with a `commands` method."""
        seen = {None, "app.interrupt"}
        for node, binding, enabled, _ in screen.active_bindings.values():
            if enabled and binding.id not in seen:
                seen.add(binding.id)
                yield SystemCommand(
                    binding.description,
                    f"{binding.tooltip} ({self.get_key_display(binding)})",
                    partial(self.run_action, binding.action, node),
                )
        yield from getattr(screen, "commands", tuple)()
        yield SystemCommand("Theme", "Choose among all themes", self.action_change_theme)


def _tune_for_latency() -> None:
    """Keep the collector's pauses short, and a busy thread from holding up a key."""
    gc.freeze()
    gc.set_threshold(*GC_THRESHOLDS)
    sys.setswitchinterval(THREAD_SWITCH_S)


def _chosen_theme() -> str:
    name = str(settings.section("display").get("theme", "dark"))
    theme = {"dark": DARK, "light": LIGHT}.get(name.lower(), name.lower())
    if theme not in BUILTIN_THEMES:
        raise BadInput(
            f"In {paths.settings_file()}, there is no theme {name!r}.",
            f"Choose dark, light, or one of {', '.join(BUILTIN_THEMES)}.",
        )
    return theme
