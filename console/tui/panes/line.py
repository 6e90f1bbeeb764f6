"""Typing one line."""

from textual.app import ComposeResult
from textual.widgets import Input, Static

from console.tui.panes.base import Pane
from recipes.core.engine.questions import Line
from recipes.core.system.text import printable


class LinePane(Pane[Line]):
    DEFAULT_CSS = "LinePane Input { margin-top: 1; }"
    LASTING = False

    def compose(self) -> ComposeResult:
        yield Static(printable(self.question.prompt), markup=False)
        yield Input(self.question.default, self.question.placeholder, compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.answer(event.value)
