"""A program's profile: its own functions, and the lines and library calls that take the time."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from console.tui.screens.practice.evidence import EvidenceView
from recipes.pyspy.own_code.breakdown import OwnCode
from recipes.pyspy.practice import profile_text
from recipes.pyspy.practice.profile_text import Row
from widgets.common.text_block import TextBlock
from widgets.flame.cells import bar

BAR_WIDTH = 8


class ProfileEvidence(EvidenceView):
    TITLE = "Profile"
    CAN_OPEN = True
    DEFAULT_CSS = """
    ProfileEvidence > VerticalScroll { padding: 0 1; scrollbar-size: 1 1; }
    ProfileEvidence TextBlock { text-wrap: nowrap; text-overflow: ellipsis; }
    """

    _own: OwnCode | None = None

    def compose(self) -> ComposeResult:
        yield VerticalScroll(TextBlock())

    def show(self, evidence: object) -> None:
        self._own = evidence if isinstance(evidence, OwnCode) else None
        if isinstance(evidence, str):  # why there is no profile
            self.query_one(TextBlock).update(evidence)
        elif isinstance(evidence, OwnCode):
            heading = Content.styled(f"Time {'':{BAR_WIDTH}} Waits Function", "$text-muted")
            lines = [heading, *map(_line, profile_text.rows(evidence))]
            self.query_one(TextBlock).update(Content("\n").join(lines))

    def open(self) -> None:
        from console.tui.viewers.flame import FlameScreen

        if self._own:
            self.app.push_screen(FlameScreen(self._own.profile, str(self.border_title)))


def _line(row: Row) -> Content:
    waits = f"{row.waiting_percent:.0f}%" if row.waiting_percent >= 1 else ""
    colour = "$text-primary" if row.waiting_percent > row.percent / 2 else "$text-error"
    drawn = bar(row.percent / 100, BAR_WIDTH) if row.is_function else ""
    return Content.assemble(
        (f"{row.percent:3.0f}% ", "bold" if row.is_function else "$text-muted"),
        (f"{drawn:{BAR_WIDTH}}", colour),
        (f" {waits:>5} ", "$text-primary"),
        (row.text, "bold" if row.is_function else ""),
    )
