"""A function's source, with the self time of each line."""

import asyncio
import math
from collections.abc import Callable
from pathlib import Path

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from recipes.core.system.problems import BadInput
from recipes.pyspy.own_code import wording
from recipes.pyspy.profiles.model import Function, printable
from recipes.pyspy.profiles.source import Excerpt, read_source
from widgets.flame.cells import fit, fit_end

MARGIN = 6
HOT_SHARE = 0.1  # of the hottest line's time
MTIME_TOLERANCE_S = 2  # the files of a folder that was copied get times this close


class SourceLines(ScrollView, can_focus=True):
    COMPONENT_CLASSES = {"source--head", "source--hot", "source--quiet"}
    DEFAULT_CSS = """
    SourceLines {
        overflow-x: hidden;
        scrollbar-size-vertical: 1;
        & > .source--head { background: $panel; text-style: bold; }
        & > .source--hot { background: $error 22%; text-style: bold; }
        & > .source--quiet { color: $foreground 60%; }
        &:focus > .source--head { background: $primary; color: auto; }
    }
    """
    ALLOW_SELECT = False

    def __init__(self, root: Path | None = None) -> None:
        super().__init__()
        self.root = root
        self.function: Function | None = None
        self.excerpt: Excerpt | None = None
        self.format_weight: Callable[[float], str] = "{:.1f}%".format
        self._placeholder: list[str] = []
        self._recorded_at = math.inf
        self._margin = MARGIN

    def show(self, function: Function | None, recorded_at: float | None = None) -> None:
        self._recorded_at = recorded_at or math.inf
        if function is not self.function or function is None:
            self.function = function
            self.call_later(self.run_worker, self._read, exclusive=True)

    async def _read(self) -> None:
        excerpt, placeholder = None, ["Move to a function to see its source."]
        if self.function:
            try:
                excerpt = await asyncio.to_thread(read_source, self.function, self.root)
            except BadInput as problem:
                placeholder = [printable(problem.cause), problem.fix]
        self.excerpt, self._placeholder = excerpt, placeholder
        largest = max(self.function.lines.values(), default=0) if self.function else 0
        self._margin = max(MARGIN, len(self.format_weight(largest)) + 1)
        self.virtual_size = Size(0, len(excerpt.lines) + 1 if excerpt else 0)
        self.call_after_refresh(self._show_hottest)
        self.refresh()

    def on_resize(self) -> None:
        self._show_hottest()

    def _show_hottest(self) -> None:
        top = 0
        if self.excerpt and self.function and (lines := self.function.lines):
            row = max(lines, key=lines.__getitem__) - self.excerpt.first
            top = row - self.size.height // 2 + 1 if row >= self.size.height - 2 else 0
        self.scroll_to(y=top, animate=False, immediate=True)

    def render_line(self, y: int) -> Strip:
        width, style = self.size.width, self.rich_style
        quiet = Style(color=self.get_component_rich_style("source--quiet").color)
        row = y - 1 + self.scroll_offset.y
        segments = []
        if y == 0:
            style = self.get_component_rich_style("source--head")
            place = wording.place(self.function) if self.function else ""
            newer = self.excerpt and self.excerpt.saved_at > self._recorded_at + MTIME_TOLERANCE_S
            head = " ! Changed since the recording  " if newer else " Source  "
            segments = [Segment(head + fit_end(place, max(1, width - len(head) - 1)))]
        elif not (self.excerpt and self.function):
            if y <= len(self._placeholder):
                segments = [Segment(fit(f" {self._placeholder[y - 1]}", width), quiet)]
        elif row < len(self.excerpt.lines):
            number = self.excerpt.first + row
            share = self.function.lines.get(number)
            if share and share >= HOT_SHARE * max(self.function.lines.values()):
                style = self.get_component_rich_style("source--hot")
            digits = len(str(self.excerpt.first + len(self.excerpt.lines)))
            segments = [
                Segment(f"{self.format_weight(share) if share else '':>{self._margin}} "),
                Segment(f"{number:{digits}} ", quiet),
                Segment(self.excerpt.lines[row]),
            ]
        return Strip(segments).apply_style(style).adjust_cell_length(width, style)
