"""The line above the graph: what is switched on, each a thing to click, and the search box."""

from dataclasses import dataclass

from textual.content import Content
from textual.message import Message
from textual.widgets import Input, Static

from widgets.common.keys import bindings


class Control(Static):
    """A key and what it does now. A click does the same as the key."""

    DEFAULT_CSS = """
    Control {
        width: auto;
        padding: 0 1;
        &:hover { background: $primary 30%; }
    }
    """
    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        action: str

    def __init__(self, action: str) -> None:
        super().__init__()
        self.action = action

    def describe(self, key: str, state: str) -> None:
        """With no `state`, the control doesn't apply and is hidden."""
        self.display = bool(state)
        if (text := Content.assemble((key, "bold $text-accent"), " ", state)) != self.content:
            self.update(text)

    def on_click(self) -> None:
        self.post_message(self.Clicked(self.action))


class SearchBox(Input):
    BINDINGS = bindings("SearchBox")

    def __init__(self) -> None:
        super().__init__(placeholder="Part of a function's name or file, then enter", compact=True)

    async def action_abandon(self) -> None:
        self.value = ""
        await self.action_submit()
