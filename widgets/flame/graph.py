"""The flame graph: callers above, each box as wide as its time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from recipes.pyspy.profiles.layout import Box, Flame, Span
from recipes.pyspy.profiles.model import Function, Profile
from widgets.common.keys import bindings
from widgets.flame.cells import fit
from widgets.flame.palette import Palette

# Up to this many samples, laying out takes less than a frame and needs no worker.
QUICK_SAMPLES = 5000
# Rows are laid out this far past the bottom of the screen, which is how far one can scroll on.
ROWS_AHEAD = 64


class FlameGraph(ScrollView, can_focus=True):
    DEFAULT_CSS = """
    FlameGraph {
        overflow-x: hidden;
        scrollbar-size-vertical: 1;
        scrollbar-gutter: stable;
    }
    """
    ALLOW_SELECT = False
    BINDINGS = bindings("FlameGraph")

    @dataclass
    class Moved(Message):
        """The cursor or the zoom changed; `by_operator` unless it only followed `reveal`."""

        box: Box
        by_operator: bool

    @dataclass
    class PickRequested(Message):
        function: Function

    def __init__(self) -> None:
        super().__init__()
        self.flame: Flame | None = None
        self.cursor: Box | None = None
        self.function: Function | None = None
        """The function whose every box is emphasised."""
        self.ranks: Mapping[Function, int] = {}
        self.matches: frozenset[int] | None = None
        self.changes: Mapping[Function, float] | None = None
        self._zooms: list[Box] = []
        self._rows: list[list[Span]] = []
        self._more_rows: Iterator[list[Span]] = iter(())
        self._columns = 0
        self._wanted: tuple[Profile, bool, bool] | None = None
        self._palette: Palette | None = None

    @property
    def zoomed(self) -> Box | None:
        return self._zooms[-1] if self._zooms else None

    def show(self, profile: Profile, *, time_order: bool = False, apart: bool = False) -> None:
        self._wanted = wanted = (profile, time_order, apart)
        lay_out = partial(Flame, profile, time_order=time_order, apart=apart)
        if sum(len(thread.samples) for thread in profile.threads) <= QUICK_SAMPLES:
            self._set_flame(lay_out())
            return
        self._set_flame(None)

        def work() -> None:
            flame = lay_out()
            self.call_later(lambda: self._set_flame(flame) if self._wanted is wanted else None)

        self.run_worker(work, thread=True, group="layout")

    def reveal(self, function: Function) -> None:
        """Put the cursor on the widest box of `function`, zooming out if need be."""
        self.function = function
        if not self.flame or not self._columns:
            return
        if not (self.cursor and self.cursor.function == function):
            box = self._find(function)
            if not box and self._zooms:
                self._zooms.clear()
                self._start_rows()
                box = self._find(function)
            self._move(box or self.cursor, by_operator=False)
        self.refresh()

    def zoom_in(self) -> None:
        if self.flame and self.cursor and self.cursor is not self.zoomed:
            callers = set(self.cursor.ancestry()) - {self.cursor}
            self._zooms = [box for box in self._zooms if box in callers]
            if self.cursor.parent:
                self._zooms.append(self.cursor)
            self._start_rows()
            self._move(self.cursor)

    def zoom_out(self) -> None:
        if self._zooms:
            self._zooms.pop()
            self._start_rows()
            self._move(self.cursor)

    def action_whole(self) -> None:
        self._zooms.clear()
        self._start_rows()
        self._move(self.flame.root if self.flame else None)

    def action_caller(self) -> None:
        self._move(self.cursor and self.cursor.parent)

    def action_callee(self) -> None:
        self._move(self._below(1))

    def action_deepest(self) -> None:
        self._move(self._below(None))

    def action_page(self, direction: int) -> None:
        if direction > 0:
            self._move(self._below(self.size.height))
        elif self.cursor:
            self._move([*islice(self.cursor.ancestry(), self.size.height + 1)][-1])

    def action_sideways(self, direction: int) -> None:
        if here := self.cursor:
            boxes = [span.box for span in self._row(here.depth)][::direction]
            self._move(next((b for b in boxes if (b.start - here.start) * direction > 0), None))

    def on_click(self, event: events.Click) -> None:
        box = self._box_under(event)
        if event.button == 3:
            self.zoom_out()
        elif event.chain > 1:
            self.zoom_in()  # the first click chose the box, and may have scrolled it
        elif box:
            self._move(box)
            if (event.ctrl or event.button == 2) and box.function:
                self.post_message(self.PickRequested(box.function))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        box = self._box_under(event)
        text = box and self.flame and f"{box.label[:200]}  {self.flame.percent(box):.1f}%"
        self.tooltip = Content(text) if text else None

    def on_resize(self) -> None:
        if self._columns != (columns := self.scrollable_content_region.width):
            self._columns = columns
            self._start_rows()
        self._place_cursor()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette = None

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        self._row(round(new_value) + self.size.height)
        super().watch_scroll_y(old_value, new_value)

    def render_line(self, y: int) -> Strip:
        background = self.rich_style
        if not self.flame:
            text = "" if y else " Laying out the graph…"
            return Strip([Segment(fit(text, self.size.width), background)])
        if not self._palette:
            self._palette = Palette(self.app.theme_variables, self.background_colors[1])
        depth = y + self.scroll_offset.y
        segments, x = [], 0
        for span in self._rows[depth] if depth < len(self._rows) else ():
            segments.append(Segment(" " * (span.left - x), background))
            segments += self._draw(span, self.flame, self._palette)
            x = span.right
        segments.append(Segment(" " * (self.size.width - x), background))
        return Strip(segments)

    def _draw(self, span: Span, flame: Flame, palette: Palette) -> list[Segment]:
        box, room = span.box, span.right - span.left - 1
        label, style = self._label_and_style(box, palette)
        if box is self.cursor:
            edge = Segment("▸", style := palette.cursor())
        else:
            edge = Segment("▏", palette.edge(style))
        share = f" {flame.percent(box):.1f}%"
        if len(label) + len(share) <= room:
            label += share
        return [edge, Segment(fit(label if room > 1 else "", room), style)]

    def _label_and_style(self, box: Box, palette: Palette) -> tuple[str, Style]:
        function, label = box.function, box.label
        if function is None:
            return label, palette.frame()
        style = palette.heat(function)
        if self.changes is not None:
            style = palette.change(points := self.changes.get(function, 0))
            if abs(points) >= 1:
                label = f"{'▲' if points > 0 else '▼'} {label}"
        if self.matches is not None:
            style = palette.match() if function.id in self.matches else palette.frame()
        if function in self.ranks:
            label = f"#{self.ranks[function]} {label}"
        if function == self.function:
            style += Style(bold=True, italic=True)
        return label, style

    def _set_flame(self, flame: Flame | None) -> None:
        self.flame, self.cursor, self._zooms = flame, None, []
        self._start_rows()
        self._place_cursor()

    def _place_cursor(self) -> None:
        """Place the cursor once there is both a graph and room to draw it."""
        if self.flame and self._columns:
            box = self.cursor or (self.function and self._find(self.function))
            self._move(box or self.flame.root, by_operator=False)

    def _start_rows(self) -> None:
        self._rows = []
        self._more_rows = iter(())
        if self.flame and self._columns:
            self._more_rows = self.flame.rows(self._columns, self.zoomed)
        self._row(self.scroll_offset.y + self.size.height)
        self.refresh()

    def _row(self, depth: int) -> list[Span]:
        if depth + ROWS_AHEAD // 2 >= len(self._rows):
            self._rows += islice(self._more_rows, depth + ROWS_AHEAD - len(self._rows))
            self.virtual_size = Size(self._columns, len(self._rows))
        return self._rows[depth] if depth < len(self._rows) else []

    def _find(self, function: Function) -> Box | None:
        drawn = (s.box for row in self._rows for s in row if s.box.function == function)
        widest = max(drawn, key=lambda box: box.weight, default=None)
        return widest or (self.flame.find(function, self.zoomed) if self.flame else None)

    def _below(self, rows: int | None) -> Box | None:
        """The box reached by following the widest calls down; to the bottom with no `rows`."""
        box = self.cursor
        while box and rows != 0:
            callees = [span.box for span in self._row(box.depth + 1) if span.box.parent is box]
            if not callees:
                break
            box = max(callees, key=lambda callee: callee.weight)
            rows = rows and rows - 1
        return box

    def _box_under(self, event: events.MouseEvent) -> Box | None:
        if (at := event.get_content_offset(self)) is None:
            return None
        row = self._row(at.y + self.scroll_offset.y)
        return next((span.box for span in row if span.left <= at.x < span.right), None)

    def _move(self, box: Box | None, *, by_operator: bool = True) -> None:
        if box is None:
            return
        self.cursor = box
        if by_operator:
            self.function = box.function
        self._row(box.depth + self.size.height)
        self.call_after_refresh(self._keep_cursor_in_view)
        self._keep_cursor_in_view()
        self.refresh()
        self.post_message(self.Moved(box, by_operator))

    def _keep_cursor_in_view(self) -> None:
        if self.cursor:
            margin = min(2, self.size.height // 3)
            around = Region(0, self.cursor.depth - margin, 1, 2 * margin + 1)
            self.scroll_to_region(around, animate=False, immediate=True, x_axis=False)
