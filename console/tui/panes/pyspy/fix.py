"""Editing a copy of the hotspot's file. Every change goes to a draft on disk."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import TextArea

from console.tui import external_apps
from console.tui.panes.base import Pane
from recipes.core.grading.scorecard import Status
from recipes.core.system.files import MB, read_text, write_atomically
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.core.system.text import printable
from recipes.pyspy.teaching.fix_question import EditFix
from widgets.common.code_editor import CodeEditor
from widgets.common.keys import bindings
from widgets.common.marks import COLOURS, mark
from widgets.common.text_block import TextBlock


class FixPane(Pane[EditFix]):
    DEFAULT_CSS = """
    FixPane CodeEditor, FixPane CodeEditor:focus {
        height: 1fr; border: none; padding: 0; scrollbar-size: 1 1;
    }
    FixPane #result { max-height: 45%; }
    """
    BINDINGS = bindings("FixPane")

    _hints_shown = 0

    def compose(self) -> ComposeResult:
        self.editor = CodeEditor(self._read(self.question.source))
        yield TextBlock(printable(self.question.prompt))
        yield self.editor
        yield TextBlock(id="result")

    def draw(self) -> None:
        if result := self.question.result:
            status: Status = "pass" if result.gained else "fail"
            headline = (printable(result.headline), f"bold {COLOURS[status]}")
            details = "".join(f"\n{printable(line)}" for line in result.details)
            self._tell(Content.assemble(mark(status), " ", headline, details))
        else:
            keys = f"{key_name('fix.record')} records it, and {key_name('fix.done')} finishes."
            self._tell(Content.styled(keys, "$text-muted"))
            if self.editor.cursor_location == (0, 0):
                self.editor.go_to(self.question.line)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "compare" or self.question.after is not None

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        event.stop()
        self._save_draft()

    def action_record(self) -> None:
        if self.editor.text.splitlines() == self.question.source.splitlines():
            self.notify(f"Change something first. {key_name('fix.hint')} gives a hint.", timeout=3)
        else:
            self.answer(self.editor.text)

    def action_done(self) -> None:
        self.answer(None)

    def action_hint(self) -> None:
        hints = self.question.hints
        number = self._hints_shown % len(hints)
        self._hints_shown += 1
        title = (f"Hint {number + 1} of {len(hints)}: ", "bold $text-accent")
        self._tell(Content.assemble(title, printable(hints[number])))

    def action_compare(self) -> None:
        from console.tui.viewers.flame import FlameScreen

        if after := self.question.after:
            before = self.question.before.profile
            self.app.push_screen(FlameScreen(before, "The original → your copy", after.profile))

    def action_editor(self) -> None:
        if self._save_draft():
            external_apps.edit(self.app, self.question.draft)
            self.editor.load_text(self._read(self.editor.text))

    def _tell(self, text: Content) -> None:
        self.query_one("#result", TextBlock).update(text)

    def _read(self, default: str) -> str:
        try:
            return read_text(self.question.draft, MB)
        except Problem:
            return default

    def _save_draft(self) -> bool:
        try:
            write_atomically(self.question.draft, self.editor.text)
        except OSError as error:
            warning = printable(f"! Your version is not saved. {as_problem(error)}")
            self._tell(Content.styled(warning, "$text-warning"))
            return False
        return True
