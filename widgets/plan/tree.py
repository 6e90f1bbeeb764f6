"""A plan as a tree, with a bar for each node's own time."""

from dataclasses import dataclass

from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.plans.rows import PALETTE, Layout, Row, facts, tree_rows
from recipes.postgres.plans.units import duration
from recipes.postgres.plans.warnings import PlanWarning, node_warnings
from widgets.common.keys import bindings

EMPTY = "No plan yet. Capture one to see it here."
PINNED_FROM = 5  # rows of height; below that, the nodes need every line
LOOP_TIME_WIDTH = 10


class _Untimed(Plan):
    """The same nodes, laid out with no bars and with none in bold."""

    bottleneck = None


class PlanTree(ScrollView, can_focus=True):
    """Figures that have no room for a column are given for the selected node, on the last line."""

    BINDINGS = bindings("PlanTree")
    COMPONENT_CLASSES = {f"plan-tree--{role}" for role in (*PALETTE, "cursor")}
    DEFAULT_CSS = """
    PlanTree {
        height: 1fr;
        overflow-x: hidden;
        scrollbar-size-vertical: 1;
        & > .plan-tree--guide { color: $foreground 40%; }
        & > .plan-tree--muted { color: $foreground 65%; }
        & > .plan-tree--cool { color: $text-primary; }
        & > .plan-tree--warm { color: $text-warning; }
        & > .plan-tree--hot { color: $text-error; }
        & > .plan-tree--cursor { background: $foreground 10%; }
        &:focus > .plan-tree--cursor { background: $primary 35%; }
    }
    """

    @dataclass
    class NodeMessage(Message):
        node: Node

    class Highlighted(NodeMessage):
        """The cursor is on this node."""

    class Selected(NodeMessage):
        """The operator chose this node, with enter or a double click."""

    def __init__(self, plan: Plan | None = None) -> None:
        super().__init__()
        self.selected: Node | None = None
        self._hide_times = self._hide_remarks = False
        self._set_plan(plan, None, None)

    def show(
        self, plan: Plan | None, *, select: Node | None = None, scale_ms: float | None = None
    ) -> None:
        """`scale_ms` is the time of a full bar, for trees that are seen side by side."""
        self._set_plan(plan, select, scale_ms)
        if self.is_attached:
            self.scroll_to(y=0, animate=False, immediate=True)
            self._cursor_moved()

    def conceal(self, *, times: bool, remarks: bool) -> None:
        """Hide what answers a question. Own times give way to those that EXPLAIN prints."""
        if (times, remarks) != (self._hide_times, self._hide_remarks):
            self._hide_times, self._hide_remarks = times, remarks
            self._set_plan(self.plan, self.selected, self._scale_ms)
            if self.is_attached:
                self.call_after_refresh(self._reveal)
                self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not {"slowest": self._hide_times, "remark": self._hide_remarks}.get(action)

    def select(self, node: Node) -> None:
        """Put the cursor on a node, unfolding whatever hides it."""
        if node not in self._line_of:
            above = node
            while above in self._parents:
                above = self._parents[above]
                self._folded.discard(above)
            self._list_rows()
        if node is not self.selected and node in self._line_of:
            self.selected = node
            self._cursor_moved()

    def _set_plan(self, plan: Plan | None, select: Node | None, scale_ms: float | None) -> None:
        self.plan = plan
        self.remarks: dict[Node, list[PlanWarning]] = (
            node_warnings(plan) if plan and not self._hide_remarks else {}
        )
        nodes = plan.nodes if plan else []
        self._parents = {child: node for node in nodes for child in node.children}
        self.selected = select if select in self._parents else plan.root if plan else None
        self._folded: set[Node] = set()
        self._last_ranked: Node | None = None
        self._scale_ms = scale_ms
        self._layouts: dict[int, Layout] = {}
        self._list_rows()

    def _list_rows(self) -> None:
        plan = self.plan
        self._rows: list[Row] = list(tree_rows(plan, self.remarks, self._folded)) if plan else []
        self._line_of = {row.node: at for at, row in enumerate(self._rows) if not row.remark}
        if self.is_attached:
            self._measure()

    def _measure(self) -> None:
        self.virtual_size = Size(0, len(self._rows) + sum(self._pinned()))
        self.refresh()

    def _columns(self) -> Layout | None:
        # Always a cell for the cursor and one for the scrollbar, so that columns never shift.
        width = max(1, self.content_size.width - 2)
        if self.plan and width not in self._layouts:
            if self._hide_times:
                layout = Layout(_Untimed(self.plan.root), max(1, width - LOOP_TIME_WIDTH))
            else:
                layout = Layout(self.plan, width, self._scale_ms)
            self._layouts = {width: layout}
        return self._layouts.get(width)

    def _pinned(self) -> tuple[int, int]:
        """How many lines stay at the top, and how many at the bottom."""
        layout, height = self._columns(), self.content_size.height
        if layout is None or height < PINNED_FROM:
            return 0, 0
        return int(bool(layout.columns)), int(not layout.complete)

    def _page(self) -> int:
        return max(1, self.content_size.height - sum(self._pinned()))

    def _cursor_moved(self) -> None:
        self.refresh()
        if self.selected:
            self._reveal()
            self.post_message(self.Highlighted(self.selected))

    def _reveal(self) -> None:
        if self.selected and self.content_size.height:
            first = self._line_of[self.selected]
            last = first + len(self.remarks.get(self.selected, ()))
            top = min(first, max(self.scroll_offset.y, last - self._page() + 1))
            self.scroll_to(y=top, animate=False, immediate=True, force=True)

    def on_mount(self) -> None:
        self._cursor_moved()

    def on_resize(self) -> None:
        self._measure()
        self.call_after_refresh(self._reveal)

    def _row_at(self, y: int) -> Row | None:
        y -= self._pinned()[0]
        at = y + self.scroll_offset.y
        return self._rows[at] if 0 <= y < self._page() and at < len(self._rows) else None

    def render_line(self, y: int) -> Strip:
        base = self.rich_style
        palette = {
            role: Style(color=self.get_component_rich_style(f"plan-tree--{role}").color)
            for role in PALETTE
        }
        layout, (heading, footing) = self._columns(), self._pinned()
        mark, line = " ", Text()
        if layout is None:
            line = Text(EMPTY if y == 0 else "", palette["muted"])
        elif heading and y == 0:
            line = layout.heading(palette)
            if self._hide_times:
                line.append("time/loop".rjust(LOOP_TIME_WIDTH))
        elif footing and y == self.content_size.height - 1 and self.selected:
            line = Text(facts(self.selected, self.content_size.width - 2), palette["muted"])
            line.truncate(self.content_size.width - 2, overflow="ellipsis")
        elif row := self._row_at(y):
            line = layout.line(row, palette)
            if self._hide_times and not row.remark:
                ms = row.node.figure("Actual Total Time")
                line.append((duration(ms) if ms is not None else "").rjust(LOOP_TIME_WIDTH))
            if row.node is self.selected and not row.remark:
                mark = "›"
                base += Style(bgcolor=self.get_component_rich_style("plan-tree--cursor").bgcolor)
        strip = Strip(Text.assemble(mark, line).render(self.app.console)).apply_style(base)
        return strip.adjust_cell_length(self.content_size.width, base)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or (row := self._row_at(offset.y)) is None:
            return
        again = row.node is self.selected
        self.select(row.node)
        if event.chain == 2:
            self.action_choose()
        elif not row.remark and (row.hidden or (again and offset.x <= len(row.guides))):
            self.action_fold()

    def action_move(self, lines: int) -> None:
        if self.selected:
            at = self._line_of[self.selected] + lines
            at += len(self.remarks.get(self.selected, ())) if lines > 0 else 0
            self.select(self._rows[max(0, min(at, len(self._rows) - 1))].node)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * self._page())

    def action_edge(self, direction: int) -> None:
        self.action_move(direction * len(self._rows))

    def action_fold(self) -> None:
        if self.selected and self.selected.children:
            self._folded ^= {self.selected}
            self._list_rows()

    def action_close(self) -> None:
        if (node := self.selected) and node.children and node not in self._folded:
            self.action_fold()
        elif node in self._parents:
            self.select(self._parents[node])

    def action_open(self) -> None:
        if self.selected in self._folded:
            self.action_fold()
        elif self.selected and self.selected.children:
            self.select(self.selected.children[0])

    def action_slowest(self) -> None:
        if self.plan and self.plan.bottleneck:
            ranked = sorted(self.plan.nodes, key=lambda node: -(node.exclusive_ms or 0))
            # Pressed again without moving, it goes on down the ranking.
            current = self.selected in (self._last_ranked, ranked[0]) and self.selected
            self._last_ranked = ranked[(ranked.index(current) + 1) % len(ranked) if current else 0]
            self.select(self._last_ranked)
        elif self.plan:
            self.notify("This plan has no times. Capture it with EXPLAIN ANALYZE.")

    def action_remark(self) -> None:
        if self.plan and self.selected and self.remarks:
            at = self.plan.nodes.index(self.selected) + 1
            onward = self.plan.nodes[at:] + self.plan.nodes[:at]
            self.select(next(node for node in onward if node in self.remarks))
        elif self.plan:
            self.notify("No node has a remark.")

    def action_explain(self) -> None:
        from widgets.plan.help import NodeHelpScreen

        if self.plan and self.selected:
            self.app.push_screen(NodeHelpScreen(self.plan, self.selected, self._hide_times))

    def action_choose(self) -> None:
        if self.selected:
            self.post_message(self.Selected(self.selected))
