"""The results, hints and debrief of one exercise."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from recipes.core.grading.scorecard import Status
from recipes.core.system.text import printable
from recipes.review.practice.model import Outcome
from widgets.common.marks import COLOURS, mark
from widgets.common.text_block import TextBlock

ANSWER_SHOWN = 200


class Feedback(VerticalScroll):
    """The newest entry is at the top, so that it is seen whole in a small pane."""

    DEFAULT_CSS = "Feedback { padding: 0 1; scrollbar-size: 1 1; }"

    def __init__(self) -> None:
        super().__init__(id="feedback")
        self._entries: list[Content] = []

    def compose(self) -> ComposeResult:
        yield TextBlock()

    def start(self, welcome: str) -> None:
        self._entries = []
        self.query_one(TextBlock).update(welcome)

    def add_note(self, title: str, text: Content) -> None:
        self._add(Content.assemble((title, "bold $text-accent"), text))

    def add_outcome(self, answer: str, outcome: Outcome, debrief: Sequence[str] = ()) -> None:
        status: Status = "pass" if outcome.passed else "fail"
        headline = Content.styled(printable(outcome.headline), f"bold {COLOURS[status]}")
        lines = [Content.assemble(mark(status), " ", headline)]
        lines += [Content(printable(line)) for line in (*debrief, *outcome.details)]
        if words := " ".join(printable(answer).split()):
            tried = Content.styled(f"Your answer: {words}", "$text-muted")
            lines.append(tried.truncate(ANSWER_SHOWN, ellipsis=True))
        self._add(Content("\n").join(lines))

    def _add(self, entry: Content) -> None:
        self._entries.insert(0, entry)
        self.query_one(TextBlock).update(Content("\n\n").join(self._entries))
        self.scroll_home(animate=False)
