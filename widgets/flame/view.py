"""A profile to explore: the graph, the table and the source, following one selection."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static

from recipes.core.system.keys import key_name
from recipes.pyspy.own_code.wording import transition
from recipes.pyspy.profiles.comparison import Change
from recipes.pyspy.profiles.model import Function, Profile
from widgets.common.keys import bindings
from widgets.flame.controls import Control, SearchBox
from widgets.flame.graph import FlameGraph
from widgets.flame.source import SourceLines
from widgets.flame.table import FunctionTable

# From this width the source fits beside the table; below it, only one of them is shown.
WIDE = 116


class ProfileView(Widget):
    DEFAULT_CSS = """
    ProfileView {
        height: 1fr;
        #controls { height: 1; }
        FlameGraph { height: 3fr; }
        #status { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
        #details { height: 2fr; max-height: 18; }
        FunctionTable { width: 5fr; height: 1fr; }
        SourceLines { width: 4fr; height: 1fr; }
    }
    """
    BINDINGS = bindings("ProfileView")

    @dataclass
    class Picked(Message):
        """The operator chose a function. The handler shows its picks by calling `mark`."""

        function: Function

    def __init__(
        self, profile: Profile, source_root: Path | None = None, *, pickable: bool = True
    ) -> None:
        super().__init__()
        self.profile = profile
        self.selected: Function | None = None
        """None while the cursor is on a thread or on the whole."""
        self.time_order = False
        self.apart = False
        self.graph = FlameGraph()
        self.table = FunctionTable()
        self.source = SourceLines(source_root)
        self.table.format_change = self._change_text
        self._pickable = pickable
        self._changes: dict[Function, Change] = {}
        self._seconds = 0.0
        self._listed: list[Function] = []
        self._source_wanted: bool | None = None
        self._search = SearchBox()
        self._search.display = False
        self._status = Static(id="status")
        actions = ("time_order", "apart", "search", "source", "zoom_out", "pick")
        self._controls = Horizontal(*map(Control, actions), id="controls")

    def compose(self) -> ComposeResult:
        yield self._controls
        yield self._search
        yield self.graph
        yield self._status
        yield Horizontal(self.table, self.source, id="details")

    def on_mount(self) -> None:
        self._load()

    def focus(self, scroll_visible: bool = True) -> "ProfileView":
        self.graph.focus(scroll_visible)
        return self

    def show(self, profile: Profile, changes: Sequence[Change] = (), seconds: float = 0.0) -> None:
        """Show another profile, keeping the selection. `changes` colour it by what moved.

        With `seconds`, the longer of two timed runs, that is each function's time, not its share.
        """
        self.profile, self._seconds = profile, seconds
        self._changes = {f: change for change in changes for f in (change.before, change.after)}
        if self.is_mounted:
            self._load()

    def mark(self, functions: Sequence[Function]) -> None:
        """Number these functions from 1, in the graph and the table."""
        ranks = {function: rank for rank, function in enumerate(functions, 1)}
        self.graph.ranks = self.table.ranks = ranks
        self.graph.refresh()
        self.table.refresh()

    def select(self, function: Function) -> None:
        """Move the cursor to a function, which may come from an earlier recording."""
        if self.profile.by_id.get(function.id) is not function:
            function = next((f for f in self._listed if f == function), function)
        self._select(function)
        self.graph.reveal(function)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        offered = {
            "pick": self._pickable,
            "search": not self._search.display,  # so that a slash can be typed into the box
            "time_order": self.profile.timed,
            "apart": len(self.profile.threads) > 1,
        }
        return offered.get(action, True)

    def action_pick(self) -> None:
        if self.selected:
            self.post_message(self.Picked(self.selected))
        else:
            self.notify("Move down to a function first.")

    @on(FunctionTable.ZoomRequested)
    def action_zoom_in(self) -> None:
        self.graph.zoom_in()

    def action_zoom_out(self) -> None:
        self.graph.zoom_out()

    def action_step(self, rows: int) -> None:
        if functions := self.table.functions:
            at = self.table.position
            self.select(functions[0 if at is None else (at + rows) % len(functions)])

    def action_time_order(self) -> None:
        self.time_order = not self.time_order
        self._lay_out()

    def action_apart(self) -> None:
        self.apart = not self.apart
        self._lay_out()

    def action_switch(self) -> None:
        parts = [part for part in (self.graph, self.table, self.source) if part.display]
        at = next((at for at, part in enumerate(parts) if part.has_focus), -1)
        parts[(at + 1) % len(parts)].focus()

    def action_sort(self) -> None:
        orders = self.table.orders
        self.table.show(self._matches(), orders[(orders.index(self.table.order) + 1) % len(orders)])

    def action_source(self) -> None:
        self._source_wanted = not self.source.display
        self.graph.focus()
        self._arrange()

    def action_search(self) -> None:
        self._controls.display, self._search.display = False, True
        self.screen.set_focus(self._search)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._filter()
        if event.value.strip() and self.table.functions:
            self.select(self.table.functions[0])

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.screen.set_focus(self.graph)

    def on_input_blurred(self, event: Input.Blurred) -> None:
        event.stop()
        self._controls.display, self._search.display = True, False
        self._describe()

    def on_resize(self, event: events.Resize) -> None:
        self._arrange()

    def on_flame_graph_moved(self, event: FlameGraph.Moved) -> None:
        event.stop()
        if event.by_operator:
            self._select(event.box.function)
        self._describe()

    def on_function_table_moved(self, event: FunctionTable.Moved) -> None:
        event.stop()
        self.select(event.function)

    def on_flame_graph_pick_requested(self, event: FlameGraph.PickRequested) -> None:
        event.stop()
        if self._pickable:
            self.post_message(self.Picked(event.function))

    def _points(self, change: Change) -> float:
        if not (self._seconds and (moved := change.difference)):
            return change.points
        return 0.0 if moved.is_noise else 100 * moved.change / self._seconds

    def _change_text(self, points: float) -> str:
        if not self._seconds:
            return f"{points:+.1f}"
        seconds = points * self._seconds / 100
        return f"{seconds:+.{2 if abs(seconds) < 10 else 0}f}s"

    def _load(self) -> None:
        points = {each: self._points(change) for each, change in self._changes.items()} or None
        # A function that a fix removed is the largest change, so it stays in the table.
        present = set(self.profile.functions)
        self._listed = [*self.profile.functions] + [
            Function(function.name, function.file)
            for function, change in self._changes.items()
            if change.points and change.before not in present and change.after not in present
        ]
        if (points is None) != (self.table.changes is None):
            self.table.order = "self" if points is None else "diff"
        self.graph.changes = self.table.changes = points
        self._filter()
        functions = self.table.functions or self.profile.functions
        self._select(next((f for f in functions if f == self.selected), functions[0]))
        self._lay_out()
        self.refresh_bindings()

    def _lay_out(self) -> None:
        self.time_order &= self.profile.timed
        self.apart &= len(self.profile.threads) > 1
        self.graph.function = self.selected
        self.graph.show(self.profile, time_order=self.time_order, apart=self.apart)
        self._describe()

    def _arrange(self) -> None:
        wide = self.size.width >= WIDE
        self.source.display = wide if self._source_wanted is None else self._source_wanted
        self.table.display = wide or not self.source.display
        self._describe()

    def _matches(self) -> Sequence[Function]:
        if not (wanted := self._search.value.strip().casefold()):
            return self._listed
        return [f for f in self._listed if wanted in f"{f.name}\n{f.file}".casefold()]

    def _filter(self) -> None:
        matches = self._matches()
        searching = self._search.value.strip()
        self.graph.matches = frozenset(f.id for f in matches) if searching else None
        self.graph.refresh()
        self.table.show(matches)
        self._describe()

    def _select(self, function: Function | None) -> None:
        self.selected = function
        self.table.reveal(function)
        self.source.show(function, self.profile.saved_at)
        self._describe()

    def _describe(self) -> None:
        found = f"{len(self.table.functions):,} found"
        states = {
            "time_order": "Time order" if self.time_order else "Left-heavy",
            "apart": "Threads apart" if self.apart else "Threads together",
            "search": "Search" if self.graph.matches is None else found,
            "source": "Source" if not self.source.display else "Hide source",
            "zoom_out": "Zoom out" if self.graph.zoomed else "",
            "pick": "Pick",
        }
        for control in self._controls.query(Control):
            state = states[control.action] if self.check_action(control.action, ()) else ""
            key = key_name(f"flame.{control.action}")
            control.describe(self.app.get_key_display(Binding(key, "")), state)
        self._status.update(self._selection(), layout=False)

    def _selection(self) -> Content:
        box, flame, function = self.graph.cursor, self.graph.flame, self.selected
        parts = []
        if function:
            own = function.self_percent
            parts.append(f"self {own:.1f}% ({self.profile.amount(own)})")
            parts.append(f"total {function.total_percent:.1f}%")
        if function and (change := self._changes.get(function)):
            before, after = change.before.self_percent, change.after.self_percent
            parts.append(f"self {before:.1f}% → {after:.1f}%")
            if change.difference:
                # What the function takes now is part of this, and the line is short.
                parts = [transition(self.profile, change.difference), parts[-1], parts[1]]
        if box and flame and box.function == function:
            share = flame.percent(box)
            if not function:
                parts.append(f"{share:.1f}% ({self.profile.amount(share)})")
            elif abs(share - function.total_percent) >= 0.05:
                parts.append(f"this box {share:.1f}%")
        name = function.label if function else box.label if box else ""
        name = name[: self.size.width // 2 or 40]
        return Content.assemble((name, "bold"), "  ", " · ".join(parts))
