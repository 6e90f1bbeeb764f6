"""One profile, or two compared, on a screen of its own."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import cast

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from console.tui.app import ConsoleApp
from recipes.core.system.keys import key_name
from recipes.pyspy.own_code.breakdown import own_code
from recipes.pyspy.own_code.wording import overview, total_change
from recipes.pyspy.profiles.comparison import compare
from recipes.pyspy.profiles.model import Function, Profile, printable
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.flame.calls import CallsView
from widgets.flame.own_code import OwnCodeView
from widgets.flame.view import WIDE, ProfileView

TABS = {"own_code": "Your code", "graph": "Flame graph", "calls": "Callers"}
TABS_WIDTH = 41
LEGEND = "Wider is more time · callers on top"
WIDE_LEGEND = f"{LEGEND} · redder is more time in its own lines"


class FlameScreen(Screen[None]):
    """With `other`, a profile taken after a change, it opens on what that change did."""

    DEFAULT_CSS = """
    FlameScreen {
        #heading { height: 1; padding: 0 1; background: $panel; }
        #title { width: 1fr; text-style: bold; text-wrap: nowrap; text-overflow: ellipsis; }
        #summary { width: auto; padding-left: 2; }
        #tabs { height: 1; }
        #total { width: 1fr; padding-right: 1; text-align: right; text-wrap: nowrap; }
    }
    """
    AUTO_FOCUS = ""
    BINDINGS = bindings("FlameScreen")

    def __init__(
        self,
        profile: Profile,
        title: str,
        other: Profile | None = None,
        *,
        source_root: Path | None = None,
        own: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self._heading = printable(title)
        self._before, self._after = profile, other
        self._changes = compare(profile, other) if other else []
        is_timed = other and other.clock and profile.clock
        self._seconds = max(profile.weight, other.weight) if other and is_timed else 0.0
        self._own_code = cache(partial(own_code, wanted=own))
        self.view = ProfileView(profile, source_root, pickable=False)
        self.view.show(other or profile, self._changes, self._seconds)
        self.own_view, self.calls_view = OwnCodeView(source_root), CallsView()
        self.tab = "own_code" if own or (other or profile).clock else "graph"
        self._views: dict[str, OwnCodeView | ProfileView | CallsView] = dict(
            zip(TABS, (self.own_view, self.view, self.calls_view), strict=True)
        )
        for name, view in self._views.items():
            view.display = name == self.tab

    def compose(self) -> ComposeResult:
        with Horizontal(id="heading"):
            yield Static(Content(self._heading), id="title")
            yield Static(id="summary")
        tabs = TabLine()
        tabs.styles.width = TABS_WIDTH
        yield Horizontal(tabs, Static(id="total"), id="tabs")
        yield from self._views.values()
        yield KeyLine()

    def on_mount(self) -> None:
        for note in (*self._before.notes, *(self._after.notes if self._after else ())):
            self.notify(printable(note), severity="warning", markup=False)
        self._open(self.tab, None)

    def on_resize(self) -> None:
        self._describe()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "dismiss":
            return self is not cast(ConsoleApp, self.app).first
        return action != "other" or self._after is not None

    def action_tab(self, name: str) -> None:
        if name != self.tab:
            self._open(name, self._views[self.tab].selected)

    def action_other(self) -> None:
        if self._after:
            selected = self._views[self.tab].selected
            other = self._before if self.view.profile is self._after else self._after
            self.view.show(other, self._changes, self._seconds)
            self._describe()
            if self.tab != "graph":
                self._open(self.tab, selected)

    def on_tab_line_chosen(self, event: TabLine.Chosen) -> None:
        self.action_tab(list(TABS)[event.index])

    def _open(self, name: str, function: Function | None) -> None:
        """The views follow one selection."""
        self.tab, profile = name, self.view.profile
        if function and not function.file and function not in profile.functions:
            function = None  # the row for the time outside the user's code
        for each, view in self._views.items():
            view.display = each == name
        if name == "own_code":
            compared = None
            if self._after and self._after.unit == self._before.unit:
                compared = self._own_code(self._before), self._own_code(self._after)
            self.own_view.show(self._own_code(profile), compared)
            self.own_view.select(function)
        elif name == "calls":
            self.calls_view.show(self._own_code(profile), function or profile.functions[0])
        elif function:
            self.call_after_refresh(self.view.select, function)
        labels = [
            Content.assemble((key_name(f"flame.{each}"), "bold $text-accent"), f" {title}")
            for each, title in TABS.items()
        ]
        self.query_one(TabLine).show(labels, list(TABS).index(name))
        self._views[name].focus()
        self._describe()

    def _describe(self) -> None:
        """The heading has the totals. In a comparison it has their change, and they go below."""
        width, summary = self.app.size.width, self._summary(brief=False)
        room = width - (TABS_WIDTH + 1 if self._after else len(self._heading) + 4)
        if summary.cell_length > room:
            summary = self._summary(brief=True)
        above, below = summary, Content()
        if self._after:
            above, below = Content(total_change(self._before, self._after)), summary
        elif self.tab == "graph" and self._before.unit != "bytes":
            below = Content(WIDE_LEGEND if width >= WIDE else LEGEND)
        self.query_one("#summary", Static).update(above)
        self.query_one("#total", Static).update(below)

    def _summary(self, *, brief: bool) -> Content:
        profile = self.view.profile
        side = "" if not self._after else "After: " if profile is self._after else "Before: "
        summary = profile.summary
        if profile.clock:
            summary = overview(self._own_code(profile), brief=brief)
        return Content.assemble((side, "bold $text-accent"), summary)
