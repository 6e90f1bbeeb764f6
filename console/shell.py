"""The Textual app that every screen runs in."""

from textual.app import App
from textual.binding import Binding
from textual.screen import Screen


class Shell(App[None]):
    """Gives any screen the themes, the help, the command palette and the user's keys."""

    TITLE = "opsconsole"
    BINDINGS = [Binding("q", "quit", "Quit", id="quit", tooltip="Leave the console")]

    def __init__(self, first: Screen[None]) -> None:
        super().__init__()
        self._first = first

    def on_mount(self) -> None:
        self.push_screen(self._first)
