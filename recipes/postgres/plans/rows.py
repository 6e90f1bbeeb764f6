"""A plan as the lines of a tree, for a terminal, a pipe or a page. Nothing here needs a screen."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from recipes.postgres.plans.jit import compilation
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.plans.units import count, counted, duration, printable
from recipes.postgres.plans.warnings import PlanWarning, node_warnings

Palette = Mapping[str, Style | str]
PALETTE: Palette = {"guide": "dim", "muted": "dim", "cool": "blue", "warm": "yellow", "hot": "red"}
WARM, HOT = 0.1, 0.4  # shares of the time
EIGHTHS = " ▏▎▍▌▋▊▉"
MIN_LABEL_WIDTH = 34  # a column is shown only if it leaves the labels this much


class Row(NamedTuple):
    """A node's own line, or one of its remarks."""

    node: Node
    guides: str
    remark: PlanWarning | None = None
    hidden: int = 0
    """How many nodes are folded away below it."""


@dataclass(frozen=True)
class Column:
    title: str
    width: int
    value: Callable[[Node], float | None]


# In the order in which they are given room.
COLUMNS = (
    Column("rows", 6, lambda node: node.rows_kept),
    Column("discarded", 10, lambda node: node.rows_discarded or None),
    Column("loops", 6, lambda node: node.loops if node.loops != 1 else None),
    Column("buffers", 8, lambda node: node.buffers or None),
)
ESTIMATES = (
    Column("est. rows", 10, lambda node: node.figure("Plan Rows")),
    Column("cost", 7, lambda node: node.figure("Total Cost")),
)


def tree_rows(
    plan: Plan, remarks: Mapping[Node, list[PlanWarning]], folded: Container[Node] = ()
) -> Iterator[Row]:
    pending = [(plan.root, "", "")]
    while pending:
        node, guides, below = pending.pop()
        children = [] if node in folded else node.children
        yield Row(node, guides, hidden=sum(1 for _ in node.walk()) - 1 if node in folded else 0)
        for remark in remarks.get(node, ()):
            yield Row(node, below + ("│ " if children else "  "), remark)
        for index, child in enumerate(reversed(children)):
            pending.append(
                (child, below + ("├ " if index else "└ "), below + ("│ " if index else "  "))
            )


def title(node: Node) -> str:
    """The label, after the name of the CTE, InitPlan or SubPlan that the node is the top of."""
    name = (node.subplan_name or "").partition(" (returns")[0]
    return printable((f"{name}: {node.label}" if name else node.label)[:500])


def facts(node: Node, width: int = 80) -> str:
    """The figures of the columns, in words."""
    if node.loops == 0:
        return "never executed"
    if node.rows_kept is None:
        known = ((column.title, column.value(node)) for column in ESTIMATES)
        return " · ".join(f"{name} {count(value)}" for name, value in known if value is not None)
    parts = [counted(node.rows_kept, "row")]
    if node.rows_discarded:
        parts.append(f"{count(node.rows_discarded)} discarded")
    if node.loops != 1:
        parts.append(counted(node.loops or 0, "loop"))
    if node.buffers:
        parts.append(counted(node.buffers, "buffer"))
    if len(words := " · ".join(parts)) <= width:
        return words
    return re.sub(r"(\S+) loops", r"×\1", ", ".join(parts)).replace("buffers", "buf")


class Layout:
    """How a plan's rows share a width. A full bar is `scale_ms`, by default the whole plan."""

    def __init__(self, plan: Plan, width: int, scale_ms: float | None = None) -> None:
        self._plan = plan
        self._scale_ms = scale_ms or plan.total_ms
        self._timed = plan.bottleneck is not None
        self._shares = self._timed and width >= 56
        self._bar = min(20, max(3, width // 11)) if self._timed else 0
        self._label_width = (
            width - (self._bar + 10 if self._timed else 0) - (5 if self._shares else 0)
        )
        offered = ESTIMATES if plan.root.loops is None else COLUMNS
        wanted = [c for c in offered if any(c.value(node) is not None for node in plan.nodes)]
        self.columns: list[Column] = []
        for column in wanted:
            if self._label_width - column.width < MIN_LABEL_WIDTH:
                break
            self.columns.append(column)
            self._label_width -= column.width
        self._label_width = max(1, self._label_width)
        self._guide_width = max(8, min(self._label_width // 2, self._label_width - 20))
        self._deepest = _depth(plan)
        self._width = width
        self.complete = self.columns == wanted
        """Whether every figure has its column."""

    def heading(self, palette: Palette = PALETTE) -> Text:
        titles = "".join(column.title.rjust(column.width) for column in self.columns)
        time = "own time".rjust(self._bar + 10) if self._timed else ""
        return Text("node".ljust(self._label_width) + titles + time, palette["muted"])

    def line(self, row: Row, palette: Palette = PALETTE) -> Text:
        node = row.node
        line = Text()
        if row.remark:
            words = f"! {row.remark.text}"
            guides = self._guides(row.guides)[: max(0, self._width - len(words))]
            line.append(guides, palette["guide"])
            line.append(words, palette["warm"])
            line.truncate(self._width, overflow="ellipsis")
            return line
        line.append(self._guides(row.guides), palette["guide"])
        line.append_text(self._label(row, self._label_width - line.cell_len, palette))
        for column in self.columns:
            value = column.value(node) if node.loops != 0 else None
            line.append(("" if value is None else count(value)).rjust(column.width))
        if node.loops == 0 and self._timed:
            line.append("never ran".rjust(self._bar + 10), palette["muted"])
        elif self._timed:
            line.append_text(self._time(row, palette))
        return line

    def _guides(self, guides: str) -> str:
        """A deep tree gets one cell a level. Deeper still, a number stands for the outer ones."""
        drawn = guides[::2] if 2 * self._deepest > self._guide_width else guides
        if len(drawn) <= self._guide_width:
            return drawn
        depth = f"{len(guides) // 2}…".ljust(4)
        return depth + drawn[len(depth) - self._guide_width :]

    def _label(self, row: Row, room: int, palette: Palette) -> Text:
        node = row.node
        suffix = f" +{row.hidden}" if row.hidden else ""
        if (node.loops or 0) > 1 and room > 24 and COLUMNS[2] not in self.columns:
            suffix += f" ×{count(node.loops or 0)}"
        marker = "▸ " if row.hidden else ""
        name = marker + title(node)
        if cell_len(name + suffix) > room:
            name = marker + _short_label(node, room - len(marker + suffix))
        style = "bold" if node is self._plan.bottleneck else ""
        label = Text()
        label.append(name, palette["muted"] if node.loops == 0 else style)
        label.truncate(max(1, room - len(suffix)), overflow="ellipsis")
        label.append(suffix, palette["muted"])
        label.truncate(max(0, room), pad=True)
        return label

    def _time(self, row: Row, palette: Palette) -> Text:
        """A folded node stands for everything below it."""
        nodes = row.node.walk() if row.hidden else [row.node]
        ms = sum(node.exclusive_ms or 0 for node in nodes)
        share = ms / self._plan.total_ms if self._plan.total_ms else 0
        heat = palette["hot" if share >= HOT else "warm" if share >= WARM else "cool"]
        full, part = divmod(round(min(1, ms / (self._scale_ms or 1)) * self._bar * 8), 8)
        time = Text(" ")
        time.append(("█" * full + EIGHTHS[part].strip()).ljust(self._bar), heat)
        time.append(duration(ms).rjust(9), palette["muted"] if share < 0.01 else "")
        if self._shares:
            time.append((f"{share:.0%}" if share >= 0.005 else "").rjust(5), heat)
        return time


def _depth(plan: Plan) -> int:
    level, depth = [plan.root], 0
    while level := [child for node in level for child in node.children]:
        depth += 1
    return depth


def _short_label(node: Node, room: int) -> str:
    """Where the label doesn't fit, the type and the table matter most."""
    source = node.relation or node.index_name or node.word("CTE Name") or node.alias or ""
    for kind in (node.operation, node.node_type):
        if cell_len(brief := printable(f"{kind} {source}"[:500].rstrip())) <= room:
            return brief
    return brief.replace(" Scan ", " ", 1) if cell_len(source) + 10 > room else brief


def tree_lines(plan: Plan, width: int = 120, palette: Palette = PALETTE) -> list[Text]:
    """The whole tree under its heading. `palette` has a style for each key of PALETTE."""
    layout = Layout(plan, width)
    rows = tree_rows(plan, node_warnings(plan))
    return [layout.heading(palette), *(layout.line(row, palette) for row in rows)]


def headline(plan: Plan) -> str:
    times = (("execution", plan.execution_time_ms), ("planning", plan.planning_time_ms))
    parts = [f"{name} {duration(ms)}" for name, ms in times if ms is not None]
    parts.append(counted(len(plan.nodes), "node"))
    if node := plan.bottleneck:
        compiled = compilation(plan)
        with_jit = ", JIT included" if compiled and compiled.node is node else ""
        parts.append(f"{plan.share(node):.0%} in {printable(node.label[:200])}{with_jit}")
    return " · ".join(parts)
