"""The line above the graph: clickable toggles, and the search box."""

from textual.content import Content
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

    def __init__(self, action: str) -> None:
        super().__init__()
        self.action = action

    def describe(self, key: str, state: str) -> None:
        """With no `state`, the control doesn't apply and is hidden."""
        self.display = bool(state)
        if (text := Content.assemble((key, "bold $text-accent"), " ", state)) != self.content:
            self.update(text)

    async def on_click(self) -> None:
        await self.app.run_action(self.action, self.query_ancestor("ProfileView"))


class SearchBox(Input):
    BINDINGS = bindings("SearchBox")

    def __init__(self) -> None:
        super().__init__(placeholder="Part of a function's name or file, then enter", compact=True)

    async def action_abandon(self) -> None:
        self.value = ""
        await self.action_submit()
