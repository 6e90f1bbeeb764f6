"""Streaming output, drawn a line at a time so that a flood costs no more than a screenful."""

from collections import deque
from collections.abc import Iterable

from rich.cells import cell_len
from rich.segment import Segment
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from recipes.core.events import Output
from recipes.core.text import printable

KEPT_LINES = 5000
WIDEST = 2000
PREFIXES = {"plain": "", "command": "$ ", "good": "✓ ", "warning": "! "}


class OutputLog(ScrollView, can_focus=True):
    COMPONENT_CLASSES = {f"output--{tone}" for tone in PREFIXES}
    DEFAULT_CSS = """
    OutputLog { scrollbar-size: 1 0; overflow-y: auto; }
    OutputLog > .output--plain { color: $text-muted; }
    OutputLog > .output--command { color: $text-primary; }
    OutputLog > .output--good { color: $text-success; }
    OutputLog > .output--warning { color: $text-warning; }
    """

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines: deque[Output] = deque(maxlen=KEPT_LINES)
        self._widest = 0

    def on_mount(self) -> None:
        self.anchor()

    def write(self, outputs: Iterable[Output]) -> None:
        for each in outputs:
            if each.tone == "plain" and "\n" not in each.text:
                self.lines.append(each)
            else:
                lines = (PREFIXES[each.tone] + each.text).splitlines()
                self.lines.extend(Output(line, each.tone) for line in lines)
            self._widest = max(self._widest, min(WIDEST, len(each.text) + 2))
        self.virtual_size = Size(self._widest, len(self.lines))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        line = Output("" if y or self.lines else "What the steps say appears here.")
        if 0 <= top + y < len(self.lines):
            line = self.lines[top + y]
        text = printable(line.text[:WIDEST]).expandtabs()
        style = self.get_component_rich_style(f"output--{line.tone}")
        strip = Strip([Segment(text, style)], cell_len(text))
        return strip.crop_extend(left, left + self.size.width, self.rich_style)
