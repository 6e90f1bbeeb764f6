"""An editor for a Python program."""

from functools import lru_cache

from rich.syntax import Syntax
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.widgets import TextArea

MAX_HIGHLIGHTED = 400
_EDITING_ACTIONS = {
    binding.key: binding.action
    for binding in Binding.make_bindings(TextArea.BINDINGS)
    if binding.action.startswith(("cursor_", "delete_"))
}


class CodeEditor(TextArea):
    """`tab` indents, `shift+tab` dedents, and a new line keeps the indent of the one before."""

    def __init__(self, text: str = "", id: str | None = None) -> None:
        super().__init__(
            text, id=id, soft_wrap=False, tab_behavior="indent", show_line_numbers=True
        )
        self.cursor_blink = False

    def go_to(self, line: int) -> None:
        """Put the cursor on the first word of this line, counted from 1."""
        row = max(0, min(line, self.document.line_count) - 1)
        text = self.document[row]
        self.move_cursor((row, len(text) - len(text.lstrip())))
        self.call_after_refresh(self.scroll_cursor_visible, center=True)

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        if len(line) <= MAX_HIGHLIGHTED:
            for span in _highlighted(line.plain, self.app.current_theme.dark).spans:
                line.stylize(span.style, span.start, span.end)
        return line

    async def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            event.stop()
            event.prevent_default()
            start, end = sorted(self.selection)
            before = self.document[start[0]][: start[1]]
            indent = before[: len(before) - len(before.lstrip())]
            if before.rstrip().endswith(":"):
                indent += "\t" if "\t" in indent else " " * self.indent_width
            self.replace(f"\n{indent}", start, end, maintain_selection_offset=False)
        elif event.key == "escape":
            event.prevent_default()  # TextArea would keep it from the screen
        elif event.key == "shift+tab":
            event.stop()
            event.prevent_default()
            self._dedent()
        elif action := _EDITING_ACTIONS.get(event.key):
            # As a binding it would run later than the letters typed after it, when keys queue up.
            event.stop()
            event.prevent_default()
            await self.run_action(action)

    def _dedent(self) -> None:
        start, end = sorted(self.selection)
        for row in range(start[0], end[0] + 1):
            line = self.document[row]
            spaces = min(self.indent_width, len(line) - len(line.lstrip(" ")))
            self.delete((row, 0), (row, 1 if line.startswith("\t") else spaces))


@lru_cache(maxsize=1000)
def _highlighted(line: str, dark: bool) -> Text:
    """Textual's own highlighting needs tree-sitter. Pygments is here already."""
    theme = "ansi_dark" if dark else "ansi_light"
    return Syntax("", "python", theme=theme, tab_size=1).highlight(line)
