"""One line of tabs."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.style import Style
from textual.widget import Widget


class TabLine(Widget):
    DEFAULT_CSS = "TabLine { height: 1; text-wrap: nowrap; }"
    ALLOW_SELECT = False

    @dataclass
    class Chosen(Message):
        index: int

    _labels: Sequence[Content] = ()
    _active = 0

    def show(self, labels: Sequence[Content], active: int) -> None:
        self._labels, self._active = labels, active
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        if (index := event.style.meta.get("tab")) is not None:
            self.post_message(self.Chosen(index))

    def render(self) -> Content:
        lit = "bold reverse" if self.app.no_color else "bold on $primary 45%"
        tabs = [
            Content.assemble(" ", label, " ")
            .stylize(lit if index == self._active else "")
            .stylize(Style.from_meta({"tab": index}))
            for index, label in enumerate(self._labels)
        ]
        first = 0
        while first < self._active and (
            sum(tab.cell_length for tab in tabs[first : self._active + 2]) > self.size.width
        ):
            first += 1
        return Content().join(tabs[first:])
