"""One page of a task's tour."""

from collections.abc import Iterator, Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from recipes.core.system.text import printable
from recipes.taskfile.demo.lines import Line
from widgets.common.text_block import TextBlock
from widgets.task.lines import wrapped

STYLES = {"strong": "bold", "note": "dim"}
WIDEST = 116
BAR_CELLS = 10
CODE_ROWS = 3
MAX_INDENT = 12


class TourPage(VerticalScroll, can_focus=False):
    DEFAULT_CSS = """
    TourPage { scrollbar-size: 1 1; scrollbar-gutter: stable; }
    TourPage TextBlock { text-wrap: nowrap; }
    """

    _title = _key = _following = ""
    _lines: Sequence[Line] = ()
    _rows = 0

    def compose(self) -> ComposeResult:
        yield TextBlock()

    @property
    def has_more(self) -> bool:
        height = self.scrollable_content_region.height
        return height > 0 and self.scroll_y + height < self._rows

    def show(self, title: str, lines: Sequence[Line], key: str, following: str) -> None:
        """`key` shows the rest of the page, and then the page called `following`."""
        if title != self._title:
            self.scroll_home(animate=False, immediate=True)
        self._title, self._lines, self._key, self._following = title, lines, key, following
        self.border_title = Content(title)
        self.on_resize()

    def on_resize(self) -> None:
        width = min(self.scrollable_content_region.width or 76, WIDEST)
        rows = [row for line in self._lines for row in _rows(line, width)]
        self._rows = len(rows)
        self.query_one(TextBlock).update(Content("\n").join(rows))
        self._mark_more()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._mark_more()

    def _mark_more(self) -> None:
        if self.has_more:
            self.border_subtitle = f"{self._key}: more of this page · ↓: next page"
        else:
            self.border_subtitle = f"{self._key}: {self._following}"


def _rows(line: Line, width: int) -> Iterator[Content]:
    text = printable(line.text).expandtabs(4)
    if line.kind == "weight":
        name, _, criterion = text.partition("  ")
        cells = max(1, round(line.share * BAR_CELLS))
        bar = ("▆" * cells).ljust(BAR_CELLS)
        parts = (line.lead, "bold"), (f" {bar} ", "$primary"), name, (f"  {criterion}", "dim")
        yield Content.assemble(*parts).truncate(width, ellipsis=True)
    elif line.kind == "code":
        indent = " " * min(len(text) - len(text.lstrip()), MAX_INDENT)
        number = Content.styled(line.lead + indent, "dim")
        yield from wrapped(text.lstrip(), width, number, "$text-accent", most=CODE_ROWS)
    elif line.kind == "quote":
        for row in wrapped(text, width - 2):
            yield Content.styled("│ ", "$primary") + row
    else:
        label = Content.styled(line.lead, "$text-primary")
        yield from wrapped(text, width, label, STYLES.get(line.kind, ""))
