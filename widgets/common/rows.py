"""A list of one-line rows that can be redrawn without losing the cursor."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.widgets import OptionList

from widgets.common.marks import row


class Rows(OptionList):
    DEFAULT_CSS = """
    Rows {
        height: auto; background: transparent; text-wrap: nowrap;
        scrollbar-size: 1 1; scrollbar-gutter: stable;
    }
    Rows:focus { background-tint: transparent; }
    Rows > .option-list--option-highlighted { text-style: bold; }
    Rows:focus > .option-list--option-highlighted { background: $primary 45%; color: $foreground; }
    Rows:nocolor > .option-list--option-highlighted { text-style: reverse; }
    """

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id, compact=True)
        self._rows: Sequence[tuple[Content, str]] = ()
        self._width = 0

    def show_rows(self, rows: Sequence[tuple[Content, str]]) -> None:
        """Each row is its text and a short note for the right edge."""
        width = self.scrollable_content_region.width or 24
        if (rows, width) == (self._rows, self._width) and all(
            new.spans == old.spans for (new, _), (old, _) in zip(rows, self._rows, strict=True)
        ):
            return
        self._rows, self._width = rows, width
        prompts = [row(left, right, width) for left, right in rows]
        if len(prompts) == self.option_count:
            for index, prompt in enumerate(prompts):
                self.replace_option_prompt_at_index(index, prompt)
        else:
            cursor = min(self.highlighted or 0, len(prompts) - 1)
            self.set_options(prompts)
            self.highlighted = cursor if prompts else None

    def on_click(self, event: events.Click) -> None:
        """One click shows a row; it takes a double click to act on it."""
        if event.chain == 1 and (clicked := event.style.meta.get("option")) is not None:
            event.prevent_default()
            self.highlighted = clicked

    def on_resize(self) -> None:
        self.show_rows(self._rows)
