"""Parts of a task file on the whole screen."""

from typing import Literal

from textual.app import ComposeResult
from textual.screen import Screen

from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.sections import Code
from recipes.taskfile.runner import consent
from widgets.common.code_review import CodeReview
from widgets.common.document import CodeView, Document
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.task.consent import GraderReview

Consent = Literal["code", "file"]


class ReadingScreen(Screen[None]):
    DEFAULT_CSS = "ReadingScreen > .page { border: round $primary !important; padding: 0 1; }"
    BINDINGS = bindings("ReadingScreen")

    def __init__(self, title: str, page: Document | CodeView) -> None:
        super().__init__()
        self._page = page.add_class("page")
        page.border_title = title

    def compose(self) -> ComposeResult:
        yield self._page
        yield KeyLine()


class GraderScreen(Screen[Consent | None]):
    """Gives what the operator allows to run: this code, or any code in this file."""

    DEFAULT_CSS = """
    GraderScreen { align: center middle; }
    GraderScreen GraderReview { width: 80; max-width: 100%; border: round $primary; padding: 1 2; }
    GraderScreen GraderReview.-reading { width: 100%; padding: 0 1; }
    """
    BINDINGS = bindings("GraderScreen")

    def __init__(self, task: Task, grader: Code) -> None:
        super().__init__()
        self._review = GraderReview(consent.risk(task), grader.text, "Run it", grader.line)
        self._review.border_title = "Run the task's grader?"
        self._decided = False

    def compose(self) -> ComposeResult:
        yield self._review
        yield KeyLine()

    def on_code_review_decided(self, event: CodeReview.Decided) -> None:
        self._decide("code" if event.agreed else None)

    def on_grader_review_trusted(self) -> None:
        self._decide("file")

    def _decide(self, answer: Consent | None) -> None:
        # Keys typed together, such as y and enter, each give an answer. The first one counts.
        if not self._decided:
            self._decided = True
            self.dismiss(answer)
