"""The reply box. What is typed is saved as soon as the typing pauses."""

from textual.timer import Timer
from textual.widgets import TextArea

from console.tui.dialog import errors_shown
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.workspace.replies import current_turn, load_replies, save_reply
from widgets.common.keys import bindings

SAVE_AFTER_S = 0.25
PLACEHOLDER = "What you would answer in a chat. The grader and the judge may read it."


class ReplyBox(TextArea):
    BINDINGS = bindings("ReplyBox")

    def __init__(self, task: Task, workspace: Workspace, id: str | None = None) -> None:
        self._task_file, self._workspace = task, workspace
        self.turn = current_turn(task, workspace)
        """The prompt that is being answered, from 0."""
        self._saved = load_replies(task, workspace)[self.turn]
        self._save_timer: Timer | None = None
        super().__init__(self._saved, id=id, placeholder=PLACEHOLDER, highlight_cursor_line=False)

    def go_to(self, task: Task, turn: int) -> None:
        """Show the reply to another prompt, unless this one can't be saved."""
        self._save_now()
        if self.text == self._saved:
            self._task_file, self.turn = task, turn
            self._saved = load_replies(task, self._workspace)[turn]
            self.load_text(self._saved)
            self.border_subtitle = ""

    def save(self) -> None:
        if (text := self.text) != self._saved:
            save_reply(self._task_file, self._workspace, text, self.turn)
            self._saved = text

    def _save_now(self) -> None:
        with errors_shown(self.app):
            self.save()
        if self.text != self._saved:
            self.border_subtitle = "not saved"
        elif self.border_subtitle:
            self.border_subtitle = "saved"

    def on_text_area_changed(self) -> None:
        if self._save_timer:
            self._save_timer.stop()
        if self.text != self._saved:
            self.border_subtitle = "saving…"
        self._save_timer = self.set_timer(SAVE_AFTER_S, self._save_now)

    def on_blur(self) -> None:
        self._save_now()
