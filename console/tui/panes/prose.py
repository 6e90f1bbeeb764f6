"""Writing a text. Every change goes to a draft on disk, so a crash loses nothing."""

import contextlib
from pathlib import Path
from typing import cast

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import TextArea

from console.tui import external_apps
from console.tui.app import ConsoleApp
from console.tui.panes.base import Pane
from recipes.core.engine.questions import Prose
from recipes.core.system.files import MB, read_text, write_atomically
from recipes.core.system.keys import key_name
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

    @property
    def _unsaved(self) -> dict[str, str]:
        return cast(ConsoleApp, self.app).unsaved

    @property
    def unsaved_name(self) -> str:
        return f"Your text ({self.question.name})"

    def compose(self) -> ComposeResult:
        start = self.question.start
        if not self.question.error:
            start = self._unsaved.get(self.unsaved_name) or self._read(start)
        yield TextBlock(printable(self.question.prompt))
        yield TextArea(start, compact=True, placeholder="Write here.")
        yield TextBlock(id="review")

    def draw(self) -> None:
        area = self.query_one(TextArea)
        area.move_cursor(area.document.end)
        if error := self.question.error:
            again = f"{key_name('prose.save')} saves again."
            self._save_draft(area.text)
            self._review(area.text, f"Not saved. {' '.join(error.split())} {again}")
        else:
            self._review(area.text)

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        self._review(event.text_area.text)
        self._save_draft(event.text_area.text)

    def action_save(self) -> None:
        if text := self.query_one(TextArea).text.strip():
            self._save_draft(text)
            self.answer(text)
        else:
            self.notify("Write something first, or take the hint.", timeout=3)

    def action_hint(self) -> None:
        area = self.query_one(TextArea)
        separator = "\n\n" if area.cursor_location[1] else ""
        area.insert(separator + self.question.from_evidence)

    def action_editor(self) -> None:
        area = self.query_one(TextArea)
        if self._save_draft(area.text):  # or the editor would bring back an older text
            external_apps.edit(self.app, self._draft)
            area.load_text(self._read(area.text))
            area.refresh()

    def _read(self, default: str) -> str:
        try:
            return printable(read_text(self._draft, MB))
        except Problem as problem:
            with contextlib.suppress(OSError):  # there is no draft, as a rule
                kept = self._draft.replace(self._draft.with_suffix(".unread.md"))
                self.notify(f"{problem.cause} It is kept as {kept}.", timeout=20, markup=False)
            return printable(default)

    def _save_draft(self, text: str) -> bool:
        try:
            write_atomically(self._draft, text)
        except OSError as error:
            self._unsaved[self.unsaved_name] = text
            self._review(text, f"The draft is not saved. {as_problem(error)}")
            return False
        self._unsaved.pop(self.unsaved_name, None)
        return True

    def _review(self, text: str, *more: str) -> None:
        warnings = [*more, *self.question.review(text)]
        lines = [Content.styled(f"! {printable(each)}", "$text-warning") for each in warnings]
        lines.append(Content.styled(f"{len(text.strip())} characters", "dim"))
        self.query_one("#review", TextBlock).update(Content("\n").join(lines))
