"""Streaming output, drawn a line at a time so that a flood costs no more than a screenful."""

from collections import deque
from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.segment import Segment
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from recipes.core.engine.events import Output
from recipes.core.system.text import printable
from widgets.common.wrapping import wrap_cells

KEPT_LINES = 5000
MAX_LENGTH = 2000
PREFIXES = {"plain": "", "command": "$ ", "good": "✓ ", "warning": "! "}


class OutputLog(ScrollView, can_focus=True):
    COMPONENT_CLASSES = {f"output--{tone}" for tone in PREFIXES}
    DEFAULT_CSS = """
    OutputLog { scrollbar-size-vertical: 1; scrollbar-gutter: stable; overflow: hidden auto; }
    OutputLog > .output--plain { color: $text-muted; }
    OutputLog > .output--command { color: $text-primary; }
    OutputLog > .output--good { color: $text-success; }
    OutputLog > .output--warning { color: $text-warning; }
    """

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines: deque[Output] = deque(maxlen=KEPT_LINES)
        self._rows: deque[Output] = deque(maxlen=KEPT_LINES)
        self._width = 76

    def on_mount(self) -> None:
        self.anchor()

    def on_resize(self) -> None:
        if (width := self.scrollable_content_region.width) and width != self._width:
            self._width = width
            self._rows.clear()
            self._add(self.lines)

    def write(self, outputs: Iterable[Output]) -> None:
        outputs = list(outputs)
        self.lines.extend(outputs)
        self._add(outputs)

    def _add(self, outputs: Iterable[Output]) -> None:
        for each in outputs:
            if each.tone == "plain" and len(each.text) <= self._width and _is_plain(each.text):
                self._rows.append(each)
            else:
                self._rows.extend(self._wrapped(each))
        self.virtual_size = Size(0, len(self._rows))
        self.refresh()

    def _wrapped(self, output: Output) -> Iterator[Output]:
        for line in (PREFIXES[output.tone] + output.text).splitlines()[-KEPT_LINES:]:
            text = printable(line[:MAX_LENGTH]).expandtabs()
            wrap = _wrap_at_spaces if cell_len(text) == len(text) else _wrap_wide
            pieces = wrap(text, self._width)
            yield from (Output(piece, output.tone) for piece in pieces)

    def render_line(self, y: int) -> Strip:
        at = self.scroll_offset.y + y
        row = Output("" if y or self._rows else "What the steps say appears here.")
        if 0 <= at < len(self._rows):
            row = self._rows[at]
        if not row.text:
            return Strip.blank(self.size.width, self.rich_style)
        style = self.get_component_rich_style(f"output--{row.tone}")
        strip = Strip([Segment(row.text, style)], cell_len(row.text))
        return strip.crop_extend(0, self.size.width, self.rich_style)


def _wrap_at_spaces(text: str, width: int) -> Iterator[str]:
    """`textwrap` is too slow for a flood."""
    while len(text) > width:
        cut = text.rfind(" ", width // 2, width) + 1 or width
        yield text[:cut]
        text = text[cut:]
    yield text


def _wrap_wide(text: str, width: int) -> Iterator[str]:
    """For text in which some characters take two cells, or none."""
    indent = " " * min(len(text) - len(text.lstrip(" ")), width // 2)
    return (indent + line for line in wrap_cells(text, width - len(indent)))


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()
