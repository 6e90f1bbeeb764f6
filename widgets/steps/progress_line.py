"""What is being done now, and how far it has come."""

import time

from textual.content import Content
from textual.widget import Widget

from recipes.core.engine.events import Progress
from recipes.core.system.text import printable

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
BAR = 16


class ProgressLine(Widget):
    DEFAULT_CSS = "ProgressLine { height: 1; display: none; }"

    _progress: Progress | None = None
    _since = 0.0

    def show(self, progress: Progress | None) -> None:
        if not (progress and self._progress):
            self._since = time.monotonic()
            self.auto_refresh = 0.2 if progress else None
        self._progress = progress
        self.display = progress is not None
        self.refresh()

    def render(self) -> Content:
        if not (progress := self._progress):
            return Content()
        passed = time.monotonic() - self._since
        right = Content.styled(f" {passed:.0f} s", "dim")
        if progress.total:
            filled = min(BAR, round(BAR * progress.done / progress.total))
            count = f" {progress.done:.0f}/{progress.total:.0f}"
            right = Content.assemble(
                " ", ("━" * filled, "$text-accent"), ("╌" * (BAR - filled), "dim"), count
            )
        spinner = (SPINNER[int(passed * 5) % len(SPINNER)], "$text-accent")
        left = Content.assemble(spinner, " ", " ".join(printable(progress.label).split()))
        room = max(1, self.size.width - right.cell_length)
        return left.truncate(room, ellipsis=True, pad=True) + right
