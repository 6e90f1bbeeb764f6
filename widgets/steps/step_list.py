"""The steps of a recipe, with how far each has come."""

from collections.abc import Collection, Sequence

from textual.content import Content
from textual.geometry import Region
from textual.reactive import reactive

from recipes.core.engine.step_status import StepStatus
from recipes.core.system.text import printable
from widgets.common.keys import bindings
from widgets.common.marks import mark
from widgets.common.rows import Rows


class StepList(Rows):
    BINDINGS = bindings("StepList")

    highlighted: reactive[int | None] = reactive(None, repaint=False)

    def watch_highlighted(self, highlighted: int | None) -> None:
        """Most of the pane is empty, and would take longer to draw again than the rows."""
        super().watch_highlighted(highlighted)
        self.refresh(Region(0, 0, self.size.width, self.option_count))

    def show(self, statuses: Sequence[StepStatus], running: str, failed: Collection[str]) -> None:
        self.show_rows([_row(each, running, failed) for each in statuses])


def _row(status: StepStatus, running: str, failed: Collection[str]) -> tuple[Content, str]:
    if status.step.id == running:
        symbol = Content.styled("▶", "$text-accent")
    elif status.step.id in failed:
        symbol = mark("fail")
    elif status.stale_after:
        symbol = Content.styled("↻", "$text-warning")
    elif status.have:
        symbol = mark("pass" if status.done else "partial")
    else:
        symbol = Content.styled("·", "dim")
    count = f"{status.have}/{status.need}" if 0 < status.have < status.need else ""
    if status.step.optional and not status.have:
        count = "optional"
    return Content.assemble(symbol, " ", printable(status.step.title)), count
