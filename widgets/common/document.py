"""Someone else's Markdown or code, to read."""

from markdown_it import MarkdownIt
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Markdown, TextArea

from recipes.core.system.text import printable

MAX_BLOCKS = 400
"""Each becomes a widget, so a longer text is shown as it is written."""
MAX_LENGTH = 40_000


class Document(VerticalScroll):
    DEFAULT_CSS = """
    Document { scrollbar-size: 1 1; }
    Document Markdown { padding: 0 1 0 0; background: transparent; }
    Document MarkdownHeader { margin: 0 0 1 0; }
    Document MarkdownFence { margin: 0; }
    Document MarkdownFence > Label { padding: 0 1; }
    """

    def __init__(self, text: str, id: str | None = None) -> None:
        super().__init__(id=id)
        self._text = text

    def show(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.refresh(recompose=True)

    def compose(self) -> ComposeResult:
        # Terminals disagree on the width of a symbol that this turns into an emoji.
        text = printable(self._text).replace("\N{VARIATION SELECTOR-16}", "")
        if len(text) > MAX_LENGTH or text.count("\n") + text.count("|") > MAX_BLOCKS:
            yield CodeView(text)
        else:
            yield Markdown(text, open_links=False, parser_factory=_parser)


def _parser() -> MarkdownIt:
    """Without HTML, so that a placeholder such as <name> stays in view."""
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


class CodeView(TextArea):
    DEFAULT_CSS = "CodeView { height: 1fr; background: transparent; scrollbar-size: 1 1; }"

    def __init__(self, code: str, first_line: int | None = None) -> None:
        super().__init__(
            printable(code),
            read_only=True,
            compact=True,
            show_cursor=False,
            highlight_cursor_line=False,
            show_line_numbers=first_line is not None,
            line_number_start=first_line or 1,
        )
