"""Lines of text that are made again for each width."""

from collections.abc import Callable, Sequence

from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from recipes.core.system.text import printable
from widgets.common.rows import Rows
from widgets.common.text_block import TextBlock
from widgets.common.wrapping import wrap_cells

MAX_TEXT_LENGTH = 4000
MIN_WIDTH = 30
"""The width to assume for a pane that has not been shown yet."""


def wrapped(
    text: str, width: int, lead: Content | None = None, style: str = "", most: int = 200
) -> list[Content]:
    """`text` in at most `most` lines, which hang beside `lead`."""
    lead = lead or Content()
    room = max(2, width - lead.cell_length)
    paragraphs = printable(text[:MAX_TEXT_LENGTH]).expandtabs(4).split("\n")
    lines = [line for each in paragraphs for line in wrap_cells(each, room)]
    if len(lines) > most:
        lines[most - 1 :] = [
            Content(f"{lines[most - 1]} {lines[most]}…").truncate(room, ellipsis=True).plain
        ]
    indent = Content(" " * lead.cell_length)
    return [(indent if n else lead) + Content.styled(line, style) for n, line in enumerate(lines)]


class Lines(TextBlock):
    """Text that is laid out again only if its height has changed, since a layout is slow."""

    _text = Content()

    def show_text(self, text: Content) -> None:
        before, self._text = self._text, text
        if (before.plain, before.spans) != (text.plain, text.spans):
            self.update(text, layout=before.plain.count("\n") != text.plain.count("\n"))


class FittedRows(OptionList):
    """A list whose rows may take several lines. The cursor skips its headings."""

    DEFAULT_CSS = Rows.DEFAULT_CSS.replace("Rows", "FittedRows") + (
        "FittedRows > .option-list--option-disabled { color: $text-muted; text-style: bold; }"
    )
    on_click = Rows.on_click

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id, compact=True)
        self._make: Callable[[int], Sequence[tuple[Content, bool]]] = lambda _: ()
        self._width = MIN_WIDTH
        self._made: list[tuple[str, object, bool]] = []

    def show_rows(self, make: Callable[[int], Sequence[tuple[Content, bool]]]) -> None:
        """`make(width)` gives each row's text, and whether it is a heading."""
        self._make = make
        self.on_resize()

    def on_resize(self) -> None:
        self._width = self.scrollable_content_region.width or self._width
        rows = self._make(self._width)
        made = [(text.plain, text.spans, heading) for text, heading in rows]
        if made != self._made:
            before, self._made = self._made, list(made)
            if [each[2] for each in before] == [each[2] for each in made]:
                for index, (old, new) in enumerate(zip(before, made, strict=True)):
                    if old != new:
                        self.replace_option_prompt_at_index(index, rows[index][0])
                return
            cursor, top = self.highlighted or 0, self.scroll_y
            self.set_options(Option(text, disabled=heading) for text, heading in rows)
            usable = [index for index, (_, heading) in enumerate(rows) if not heading]
            self.scroll_to(y=top, animate=False, immediate=True)
            self.highlighted = min(usable, key=lambda index: abs(index - cursor), default=None)
