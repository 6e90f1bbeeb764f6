"""The checklist beside its explanation, and the keys that act on the chosen row."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import OptionList

from console.tui.panes.taskfile.files import FileChosen
from recipes.taskfile.grading.task_card import TaskScorecard
from widgets.common.keys import bindings
from widgets.task.checklist import TaskChecklist
from widgets.task.explanation import ExplanationView


class Grades(Horizontal):
    BINDINGS = bindings("Grades")

    @dataclass
    class JudgeWanted(Message):
        rubric: bool
        """For the task's rubric, and not for the grader's own questions."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._checklist = TaskChecklist(id="checklist")
        self._revealed: set[str] = set()

    def compose(self) -> ComposeResult:
        yield self._checklist
        yield ExplanationView(id="explanation")

    @property
    def card(self) -> TaskScorecard | None:
        return self._checklist.card

    @property
    def _key(self) -> str:
        return entry.key if (entry := self._checklist.entry) else ""

    @property
    def _file(self) -> str | None:
        """The first file involved, other than those that hold the grader's answers."""
        if not self.card or not (explanation := self.card.explanations.get(self._key)):
            return None
        answers = ["gt", *(path for _, path in self.card.task.grading_files)]
        for name in explanation.files:
            if not any(PurePosixPath(name).is_relative_to(each) for each in answers):
                return name
        return None

    def on_task_checklist_moved(self) -> None:
        if self.card:
            spoilers = self._key in self._revealed
            self.query_one(ExplanationView).show(
                self.card, self._checklist.entry, spoilers=spoilers
            )
            if self.has_focus_within:
                self.refresh_bindings()

    on_descendant_focus = on_descendant_blur = on_task_checklist_moved

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        entry = self._checklist.entry
        if entry and entry.kind in ("key", "rubric") and entry.status == "unjudged":
            self.post_message(self.JudgeWanted(entry.kind == "rubric"))
        else:
            self.action_open(False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "open":
            return self._file is not None
        if action == "answer":
            return self.card is not None and self._key in self.card.explanations
        return action != "next_fix" or bool(
            self.card and self.card.next_fix not in (None, self._key)
        )

    def action_open(self, edit: bool) -> None:
        if self._file:
            self.post_message(FileChosen(self._file, edit))

    def action_answer(self) -> None:
        self._revealed ^= {self._key}
        self.on_task_checklist_moved()

    def action_next_fix(self) -> None:
        self._checklist.go_to_next_fix()
