"""A field for SQL that wraps and grows, so that no statement is clipped."""

from dataclasses import dataclass

from textual.message import Message
from textual.widgets import TextArea

from recipes.postgres.teaching.prompt.sql_completion import Names, complete


class SqlField(TextArea):
    """A subclass binds keys to `submit` and `complete`."""

    DEFAULT_CSS = """
    SqlField { height: auto; max-height: 5; background: $boost; scrollbar-size: 1 1; }
    """

    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self, placeholder: str) -> None:
        super().__init__(compact=True, highlight_cursor_line=False, placeholder=placeholder)
        self.cursor_blink = False

    @property
    def at_first_row(self) -> bool:
        return self.navigator.is_first_wrapped_line(self.cursor_location)

    @property
    def at_last_row(self) -> bool:
        return self.navigator.is_last_wrapped_line(self.cursor_location)

    def put(self, text: str) -> None:
        """Replace the text, with the cursor at its end, or inside a final pair of brackets."""
        self.text = text
        row, column = self.document.end
        self.move_cursor((row, column - 1 if text.endswith("()") else column))

    def complete_word(self, names: Names) -> tuple[str, ...]:
        """Complete the word before the cursor, and return its candidates."""
        row, column = self.cursor_location
        found = complete(self.get_text_range((0, 0), (row, column)), names)
        start = (row, column - len(found.typed))
        self.replace(found.replacement, start, (row, column), maintain_selection_offset=False)
        return found.candidates

    # Their keys have priority, so they can arrive before the letters that were typed ahead of them.

    def action_submit(self) -> None:
        self.call_later(self._submit_if_filled)

    def action_complete(self) -> None:
        self.call_later(self.complete)

    def _submit_if_filled(self) -> None:
        if text := self.text.strip():
            self.submit(text)

    def submit(self, text: str) -> None:
        self.post_message(self.Submitted(text))

    def complete(self) -> None:
        """Complete the word before the cursor, with the names that the subclass knows."""
