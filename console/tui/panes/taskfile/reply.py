"""The reply box. What is typed is saved as soon as the typing pauses."""

from typing import cast

from textual.timer import Timer
from textual.widgets import TextArea

from console.tui.app import ConsoleApp
from recipes.core.system.problems import Problem, as_problem
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.workspace.replies import current_turn, load_replies, save_reply
from widgets.common.keys import bindings

SAVE_AFTER_S = 0.25
RETRY_S = 2
NAME = "Your reply"
PLACEHOLDER = "What you would answer in a chat. The grader and the judge may read it."


class ReplyBox(TextArea):
    BINDINGS = bindings("ReplyBox")

    def __init__(self, task: Task, workspace: Workspace, id: str | None = None) -> None:
        self._task_file, self._workspace = task, workspace
        self.turn = current_turn(task, workspace)
        """The prompt that is being answered, from 0."""
        self._saved = load_replies(task, workspace)[self.turn]
        self._save_timer: Timer | None = None
        self._unsaved: dict[str, str] = {}
        super().__init__(self._saved, id=id, placeholder=PLACEHOLDER, highlight_cursor_line=False)

    def on_mount(self) -> None:
        self._unsaved = cast(ConsoleApp, self.app).unsaved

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
            self._unsaved[NAME] = text
            save_reply(self._task_file, self._workspace, text, self.turn)
            self._saved = text
        self._unsaved.pop(NAME, None)

    def _save_now(self) -> None:
        failed_before = NAME in self._unsaved
        try:
            self.save()
        except (Problem, OSError) as error:
            if not failed_before:
                self.notify(str(as_problem(error)), severity="error", timeout=10, markup=False)
            self.border_subtitle = "not saved"
            self._save_after(RETRY_S)
        else:
            self.border_subtitle = "saved" if self.border_subtitle else ""

    def _save_after(self, seconds: float) -> None:
        if self._save_timer:
            self._save_timer.stop()
        self._save_timer = self.set_timer(seconds, self._save_now)

    def on_text_area_changed(self) -> None:
        if self.text != self._saved:
            self.border_subtitle = "saving…"
        self._save_after(SAVE_AFTER_S)

    def on_blur(self) -> None:
        self._save_now()
