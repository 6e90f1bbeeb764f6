"""Two plans of one query, side by side."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from recipes.postgres.plans.comparison import SAME, changes, speedup, verdict
from recipes.postgres.plans.model import Plan
from widgets.common.text_block import TextBlock
from widgets.plan.tree import PlanTree

CHANGES_SHOWN = 2


class PlanComparison(Vertical):
    """The bars of both trees share one scale."""

    DEFAULT_CSS = """
    PlanComparison {
        height: 1fr;
        & > Static { height: auto; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
        & > Horizontal { height: 1fr; }
        & PlanTree { width: 1fr; border-top: solid $foreground 30%; border-title-color: $text; }
        & PlanTree:focus { border-top: solid $primary; border-title-style: bold; }
    }
    """

    def __init__(self, before: Plan, after: Plan, helped: bool | None = None) -> None:
        super().__init__()
        self._summary = TextBlock()
        self.trees = (PlanTree(), PlanTree())
        self.trees[0].border_title, self.trees[1].border_title = "Before", "After"
        self._first = (before, after, helped)

    def compose(self) -> ComposeResult:
        yield self._summary
        yield Horizontal(*self.trees)

    def on_mount(self) -> None:
        self.show(*self._first)

    def show(self, before: Plan, after: Plan, helped: bool | None = None) -> None:
        """`helped` sets the mark, where more than the two times decides it."""
        scale_ms = max(before.total_ms or 0, after.total_ms or 0)
        for tree, plan in zip(self.trees, (before, after), strict=True):
            tree.show(plan, scale_ms=scale_ms)
        self._summary.update(_summary(before, after, helped))


def _summary(before: Plan, after: Plan, helped: bool | None) -> Content:
    ratio = speedup(before, after) or 1
    mark, colour = "=", "$text"
    if helped or (helped is None and ratio >= SAME):
        mark, colour = "✓", "$text-success"
    elif helped is False or ratio <= 1 / SAME:
        mark, colour = "✗", "$text-error"
    changed = changes(before, after)
    first = Content.styled(f"{mark} {verdict(before, after)}", f"bold {colour}")
    if len(changed) > CHANGES_SHOWN:
        note = f" · {len(changed)} tables are read in another way"
        first += Content.styled(note, "$foreground 65%")
    lines = [str(change) for change in changed[:CHANGES_SHOWN]] or ["Tables are read as before."]
    same_nodes = [n.label for n in before.nodes] == [n.label for n in after.nodes]
    if helped is False and same_nodes:
        lines = ["The plan is the same, so the times differ only as any two runs do."]
    return Content("\n").join([first, *map(Content, lines)])
