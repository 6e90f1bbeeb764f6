"""One profile, or two compared, on a screen of its own."""

from pathlib import Path
from typing import cast

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from console.tui.app import ConsoleApp
from recipes.pyspy.profiles.comparison import compare
from recipes.pyspy.profiles.model import Profile, printable
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.flame.view import ProfileView


class FlameScreen(Screen[None]):
    """With `other`, a profile taken after a change, it opens on what that change did."""

    DEFAULT_CSS = """
    FlameScreen {
        #heading { height: 1; padding: 0 1; background: $panel; }
        #title { width: 1fr; text-style: bold; text-wrap: nowrap; text-overflow: ellipsis; }
        #summary { width: auto; padding-left: 2; }
    }
    """
    AUTO_FOCUS = "FlameGraph"
    BINDINGS = bindings("FlameScreen")

    def __init__(
        self,
        profile: Profile,
        title: str,
        other: Profile | None = None,
        *,
        source_root: Path | None = None,
    ) -> None:
        super().__init__()
        self._heading = printable(title)
        self._before, self._after = profile, other
        self._changes = compare(profile, other) if other else []
        self.view = ProfileView(profile, source_root, pickable=False)
        self.view.show(other or profile, self._changes)

    def compose(self) -> ComposeResult:
        with Horizontal(id="heading"):
            yield Static(Content(self._heading), id="title")
            yield Static(self._summary(), id="summary")
        yield self.view
        yield KeyLine()

    def on_mount(self) -> None:
        for note in (*self._before.notes, *(self._after.notes if self._after else ())):
            self.notify(printable(note), severity="warning", markup=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "dismiss":
            return self is not cast(ConsoleApp, self.app).first
        return action != "other" or self._after is not None

    def action_other(self) -> None:
        if self._after:
            other = self._before if self.view.profile is self._after else self._after
            self.view.show(other, self._changes)
            self.query_one("#summary", Static).update(self._summary())

    def _summary(self) -> Content:
        profile = self.view.profile
        side = "" if not self._after else "After: " if profile is self._after else "Before: "
        return Content.assemble((side, "bold $text-accent"), profile.summary)
