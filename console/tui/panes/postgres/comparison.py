"""Each query's plan before and after, side by side."""

from textual.app import ComposeResult
from textual.content import Content

from console.tui.panes.base import Pane
from recipes.postgres.steps.support.comparison import Change, Comparison
from widgets.common.keys import bindings
from widgets.common.marks import mark
from widgets.common.tab_line import TabLine
from widgets.plan.comparison import PlanComparison


class ComparisonPane(Pane[Comparison]):
    DEFAULT_CSS = "ComparisonPane PlanComparison { height: 1fr; margin-top: 1; }"
    BINDINGS = bindings("ComparisonPane")

    _index = 0

    def compose(self) -> ComposeResult:
        first = self.question.changes[0]
        yield TabLine()
        yield PlanComparison(first.before, first.after, first.helped)

    def draw(self) -> None:
        changes = self.question.changes
        self.query_one(TabLine).show([_label(each) for each in changes], self._index)

    def on_tab_line_chosen(self, event: TabLine.Chosen) -> None:
        event.stop()
        self.action_turn(event.index - self._index)

    def action_turn(self, by: int) -> None:
        self._index = (self._index + by) % len(self.question.changes)
        change = self.question.changes[self._index]
        self.query_one(PlanComparison).show(change.before, change.after, change.helped)
        self.draw()

    def action_done(self) -> None:
        self.answer(None)


def _label(change: Change) -> Content:
    factor = change.before_ms / max(change.after_ms, 0.001)
    times = f"{factor:,.0f}×" if factor >= 10 else f"{factor:.1f}×"
    return mark("pass" if change.helped else "fail") + f" {change.query.id} {times}"
