"""One function between its callers and its callees."""

from collections.abc import Mapping

from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList

from recipes.pyspy.own_code.breakdown import OwnCode
from recipes.pyspy.own_code.calls import calls
from recipes.pyspy.own_code.wording import amount, place
from recipes.pyspy.profiles.model import Function
from widgets.common.keys import bindings
from widgets.common.rows import Rows
from widgets.flame.cells import bar, fit_end

MAX_LISTED = 100
BAR_WIDTH = 10
PLACE_WIDTH = 28

Line = tuple[Content, Function | None]


class CallsView(Widget):
    DEFAULT_CSS = "CallsView { height: 1fr; Rows { height: 1fr; } }"
    BINDINGS = bindings("CallsView")

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows()
        self.lines: list[Line] = []
        self.selected: Function | None = None
        self._own: OwnCode | None = None
        self._earlier: list[Function] = []

    def compose(self) -> ComposeResult:
        yield self.rows

    def focus(self, scroll_visible: bool = True) -> "CallsView":
        self.rows.focus(scroll_visible)
        return self

    def show(self, own: OwnCode, function: Function) -> None:
        self._own, self._earlier = own, []
        self._centre_on(function)

    def action_follow(self) -> None:
        function = self.lines[self.rows.highlighted or 0][1]
        if function and self.selected and function != self.selected:
            self._earlier.append(self.selected)
            self._centre_on(function)

    def action_back(self) -> None:
        if self._earlier:
            self._centre_on(self._earlier.pop())

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.action_follow()

    def _centre_on(self, function: Function) -> None:
        assert self._own
        profile, self.selected = self._own.profile, function
        found = calls(profile, function, self._own.files)
        callers = self._section("Called by", found.callers, found.total)
        share = f" {amount(profile, found.total):>9} {found.total / profile.weight:5.0%} of all"
        itself = f"  {amount(profile, found.itself)} in its own lines"
        centre = Content.assemble(f"{share:<29}", (function.label, "bold $text-accent"), itself)
        blank = (Content(), None)
        callees = self._section("Calls", found.callees, found.total)
        self.lines = [*callers, blank, (centre, function), blank, *callees]
        self.rows.show_rows([(text, _place(each)) for text, each in self.lines])
        for at, (_, each) in enumerate(self.lines):
            (self.rows.enable_option_at_index if each else self.rows.disable_option_at_index)(at)
        self.rows.highlighted = len(callers) + 1

    def _section(self, title: str, weights: Mapping[Function, float], total: float) -> list[Line]:
        assert self._own
        heading = f" {title}" if weights else f" {title} nothing that was sampled"
        lines: list[Line] = [(Content.styled(heading, "bold $foreground"), None)]
        for function, weight in list(weights.items())[:MAX_LISTED]:
            text = Content.assemble(
                f" {amount(self._own.profile, weight):>9} {weight / total:5.0%} ",
                (f"{bar(weight / total, BAR_WIDTH)}  ", "$text-error"),
                (function.label, "bold" if function.file in self._own.files else ""),
            )
            lines.append((text, function))
        return lines


def _place(function: Function | None) -> str:
    return fit_end(place(function), PLACE_WIDTH).rstrip() if function else ""
