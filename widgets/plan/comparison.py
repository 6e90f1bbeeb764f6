"""Two plans of one query, side by side."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from recipes.postgres.plans.comparison import SAME, changes, speedup, verdict
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.units import printable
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

    def __init__(
        self,
        before: Plan | None = None,
        after: Plan | None = None,
        *,
        titles: tuple[str, str] = ("Before", "After"),
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._summary = Static()
        self.trees = (PlanTree(), PlanTree())
        for tree, title in zip(self.trees, titles, strict=True):
            tree.border_title = Content(printable(title))
        self._plans = (before, after)

    def compose(self) -> ComposeResult:
        yield self._summary
        yield Horizontal(*self.trees)

    def on_mount(self) -> None:
        self.show(*self._plans)

    def show(self, before: Plan | None, after: Plan | None) -> None:
        self._plans = (before, after)
        if not self._summary.is_attached:
            return
        scale_ms = max((plan.total_ms or 0 for plan in self._plans if plan), default=None)
        for tree, plan in zip(self.trees, self._plans, strict=True):
            tree.show(plan, scale_ms=scale_ms)
        self._summary.update(_summary(before, after))


def _summary(before: Plan | None, after: Plan | None) -> Content:
    if not (before and after):
        return Content.styled("Capture both plans to compare them.", "$foreground 65%")
    ratio = speedup(before, after) or 1
    mark, colour = "=", "$text"
    if ratio >= SAME:
        mark, colour = "✓", "$text-success"
    elif ratio <= 1 / SAME:
        mark, colour = "✗", "$text-error"
    changed = changes(before, after)
    more = len(changed) - CHANGES_SHOWN
    first = Content.assemble(
        (f"{mark} {verdict(before, after)}", f"bold {colour}"),
        (
            f" · {len(changed)} tables are read in another way" if more > 0 else "",
            "$foreground 65%",
        ),
    )
    lines = [str(change) for change in changed[:CHANGES_SHOWN]] or ["Tables are read as before."]
    return Content("\n").join([first, *map(Content, lines)])
