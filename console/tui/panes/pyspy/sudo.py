"""Letting sudo ask for its password, on the terminal itself."""

from textual.app import ComposeResult, SuspendNotSupported
from textual.widgets import Static

from console.tui.panes.base import Pane
from recipes.pyspy.recording.permissions import Sudo


class SudoPane(Pane[Sudo]):
    REUSED = False

    def compose(self) -> ComposeResult:
        yield Static("sudo asks for your password. The console never sees it.")

    def draw(self) -> None:
        self.call_after_refresh(self._hand_over)

    def _hand_over(self) -> None:
        try:
            with self.app.suspend():
                accepted = self.question.prompt()
        except SuspendNotSupported:
            accepted = False
        self.answer(accepted)
