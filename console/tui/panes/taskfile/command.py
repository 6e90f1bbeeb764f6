"""A command line in the workspace."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Static

from console.tui.panes.base import Pane
from recipes.taskfile.steps.questions import Command
from widgets.common.keys import bindings

HINT = "Runs in the workspace, with no input. End it with & to keep it running."


class CommandPane(Pane[Command]):
    DEFAULT_CSS = """
    CommandPane, CommandPane Horizontal { height: 1; }
    CommandPane Static { width: 2; color: $text-primary; text-style: bold; }
    CommandPane Input { width: 1fr; }
    """
    BINDINGS = bindings("CommandPane")

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Static("$")
            yield Input(placeholder=HINT, compact=True, select_on_focus=False)

    def draw(self) -> None:
        self._history_position, self._typed = 0, ""
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.waiting or action != "leave"  # while running, the key cancels

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if event.value.strip():
            if self.waiting:
                event.input.clear()
            self.answer(event.value)
            self.refresh_bindings()

    def action_recall(self, by: int) -> None:
        line = self.query_one(Input)
        if not self._history_position:
            self._typed = line.value
        lines = [self._typed, *reversed(self.question.earlier)]
        self._history_position = max(0, min(len(lines) - 1, self._history_position + by))
        line.value = lines[self._history_position]
        line.action_end()

    def action_leave(self) -> None:
        self.answer("")
