"""Writing a text. Every change goes to a draft on disk, so a crash loses nothing."""

from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import TextArea

from console.tui import external_apps
from console.tui.panes.base import Pane
from recipes.core.engine.questions import Prose
from recipes.core.system.files import MB, read_text, write_atomically
from recipes.core.system.problems import Problem, as_problem
from recipes.core.system.text import printable
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock


class ProsePane(Pane[Prose]):
    DEFAULT_CSS = """
    ProsePane TextArea { height: 1fr; margin-top: 1; scrollbar-size: 1 1; }
    ProsePane #review { max-height: 5; }
    """
    REUSED = False
    BINDINGS = bindings("ProsePane")

    @property
    def _draft(self) -> Path:
        return self.question.draft(self.workspace)

    def compose(self) -> ComposeResult:
        yield TextBlock(printable(self.question.prompt))
        yield TextArea(self._read(self.question.start), compact=True, placeholder="Write here.")
        yield TextBlock(id="review")

    def draw(self) -> None:
        area = self.query_one(TextArea)
        area.move_cursor(area.document.end)
        self._review(area.text)

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        self._review(event.text_area.text)
        self._save_draft(event.text_area.text)

    def action_save(self) -> None:
        if text := self.query_one(TextArea).text.strip():
            self.answer(text)
        else:
            self.notify("Write something first, or take the hint.", timeout=3)

    def action_hint(self) -> None:
        area = self.query_one(TextArea)
        separator = "\n\n" if area.cursor_location[1] else ""
        area.insert(separator + self.question.from_evidence)

    def action_editor(self) -> None:
        area = self.query_one(TextArea)
        self._save_draft(area.text)
        external_apps.edit(self.app, self._draft)
        area.load_text(self._read(area.text))
        area.refresh()

    def _read(self, default: str) -> str:
        try:
            return printable(read_text(self._draft, MB))
        except Problem:
            return printable(default)

    def _save_draft(self, text: str) -> None:
        try:
            write_atomically(self._draft, text)
        except OSError as error:
            self._review(text, f"The draft is not saved. {as_problem(error)}")

    def _review(self, text: str, *more: str) -> None:
        warnings = [*more, *self.question.review(text)]
        lines = [Content.styled(f"! {printable(each)}", "$text-warning") for each in warnings]
        lines.append(Content.styled(f"{len(text.strip())} characters", "dim"))
        self.query_one("#review", TextBlock).update(Content("\n").join(lines))
