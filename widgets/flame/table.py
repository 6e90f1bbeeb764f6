"""The table of self and total time, a function to a line."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from recipes.core.system.keys import key_name
from recipes.pyspy.profiles.model import Function
from widgets.common.keys import bindings
from widgets.flame.cells import bar, fit, fit_end
from widgets.flame.graph import FlameGraph

RANK_WIDTH = 4
SHARE_WIDTH = 7


class FunctionTable(ScrollView, can_focus=True):
    COMPONENT_CLASSES = {f"table--{part}" for part in ("head", "cursor", "bar", "quiet", "good")}
    DEFAULT_CSS = """
    FunctionTable {
        overflow-x: hidden;
        scrollbar-size-vertical: 1;
        scrollbar-gutter: stable;
        & > .table--head { background: $panel; text-style: bold; }
        & > .table--cursor { background: $primary 20%; text-style: bold; }
        & > .table--bar { color: $text-error; }
        & > .table--good { color: $text-success; }
        & > .table--quiet { color: $foreground 60%; }
        &:focus > .table--cursor { background: $primary 50%; }
        &:focus > .table--head { background: $primary; color: auto; }
    }
    """
    ALLOW_SELECT = False
    BINDINGS = bindings("FunctionTable")

    @dataclass
    class Moved(Message):
        function: Function

    class ZoomRequested(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.ranks: Mapping[Function, int] = {}
        self.changes: Mapping[Function, float] | None = None
        self.format_change: Callable[[float], str] = "{:+.1f}".format
        self.functions: list[Function] = []
        self.function: Function | None = None
        self.order = "self"
        self._positions: dict[Function, int] = {}
        self._largest = 0.0
        self._longest_name = self._longest_place = 0

    def show(self, functions: Sequence[Function], order: str | None = None) -> None:
        """`order` is `self`, `total` or, when comparing, `diff`."""
        self.order = order or self.order
        changes = self.changes or {}
        size = {
            "self": lambda function: function.self_percent,
            "total": lambda function: function.total_percent,
            "diff": lambda function: abs(changes.get(function, 0)),
        }[self.order]
        self.functions = sorted(functions, key=size, reverse=True)
        self._positions = {function: at for at, function in enumerate(self.functions)}
        self._largest = max((function.self_percent for function in functions), default=0)
        first = self.functions[:100]
        self._longest_name = max((cell_len(function.label) for function in first), default=0)
        self._longest_place = max((cell_len(function.place) for function in first), default=0)
        self.virtual_size = Size(0, len(functions) + 1)
        self.call_after_refresh(self._keep_cursor_in_view)
        self.refresh()

    def reveal(self, function: Function | None) -> None:
        self.function = function
        self._keep_cursor_in_view()
        self.refresh()

    @property
    def orders(self) -> tuple[str, ...]:
        return ("self", "total") if self.changes is None else ("self", "total", "diff")

    @property
    def position(self) -> int | None:
        return self._positions.get(self.function) if self.function else None

    def action_step(self, rows: int) -> None:
        self._move(0 if self.position is None else self.position + rows)

    def action_page(self, direction: int) -> None:
        self.action_step(direction * max(self.size.height - 1, 1))

    def action_edge(self, direction: int) -> None:
        self._move(direction * len(self.functions))

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) is None:
            return
        column, row = (at.x - RANK_WIDTH) // SHARE_WIDTH, at.y - 1 + self.scroll_offset.y
        if at.y == 0:
            if 0 <= column < len(self.orders):
                self.show(self.functions, self.orders[column])
        elif row < len(self.functions):
            self._move(row)
            if column < 0 or event.ctrl or event.button == 2:
                self.post_message(FlameGraph.PickRequested(self.functions[row]))
            elif event.chain > 1:
                self.post_message(self.ZoomRequested())

    def on_resize(self) -> None:
        self._keep_cursor_in_view()

    def render_line(self, y: int) -> Strip:
        row = y - 1 + self.scroll_offset.y
        style = self.rich_style
        if y == 0:
            style, segments = self.get_component_rich_style("table--head"), self._head()
        elif row < len(self.functions):
            segments = self._line(self.functions[row])
            if row == self.position:
                style = self.get_component_rich_style("table--cursor")
        else:
            note = f" No function matches. Press {key_name('flame.search')} to change it."
            segments = [Segment(note if row == 0 else "")]
        return Strip(segments).apply_style(style).adjust_cell_length(self.size.width, style)

    def _widths(self) -> tuple[int, int, int]:
        """Of the bar, the name and the file."""
        room = self.scrollable_content_region.width - RANK_WIDTH - SHARE_WIDTH * len(self.orders)
        bars = min(max(room // 7, 0), 12)
        room -= bars + 4
        name = min(max(self._longest_name, 8), max(room * 3 // 5, room - self._longest_place))
        return bars, name, room - name

    def _head(self) -> list[Segment]:
        bars, name, _ = self._widths()
        titles = (f"{'▾' if order == self.order else ''}{order.title()}" for order in self.orders)
        shares = "".join(title.rjust(SHARE_WIDTH) for title in titles)
        return [Segment(f"{'':{RANK_WIDTH}}{shares} {'':{bars}} {fit('Function', name)}  File")]

    def _line(self, function: Function) -> list[Segment]:
        bars, name, file = self._widths()
        cursor = "▸" if function == self.function else " "
        rank = f"#{self.ranks[function]}" if function in self.ranks else ""
        segments = [
            Segment(fit(cursor + rank, RANK_WIDTH), Style(bold=True)),
            Segment(f"{function.self_percent:6.1f}%"),
            Segment(f"{function.total_percent:6.1f}%", self._colour("quiet")),
        ]
        if self.changes is not None:
            points = round(self.changes.get(function, 0), 1)
            colour = self._colour("bar" if points > 0 else "good")
            text = self.format_change(self.changes[function]) if points else ""
            segments.append(Segment(text.rjust(SHARE_WIDTH), colour))
        share = function.self_percent / (self._largest or 1)
        return [
            *segments,
            Segment(f" {bar(share, bars)} ", self._colour("bar")),
            Segment(fit(function.label, name) + "  "),
            Segment(fit_end(function.place, file), self._colour("quiet")),
        ]

    def _colour(self, part: str) -> Style:
        return Style(color=self.get_component_rich_style(f"table--{part}").color)

    def _move(self, row: int) -> None:
        if self.functions:
            function = self.functions[min(max(row, 0), len(self.functions) - 1)]
            self.reveal(function)
            self.post_message(self.Moved(function))

    def _keep_cursor_in_view(self) -> None:
        if self.position is not None and self.size.height > 1:
            lowest = self.position - (self.size.height - 2)
            top = max(min(self.scroll_offset.y, self.position), lowest)
            self.scroll_to(y=top, animate=False, immediate=True)
