"""Parts of a task file on the whole screen."""

from textual.app import ComposeResult
from textual.screen import Screen

from recipes.taskfile.reading.reader import Code, Task
from recipes.taskfile.runner import consent
from widgets.common.code_review import CodeReview
from widgets.common.document import CodeView, Document
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings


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


class GraderScreen(Screen[bool]):
    """Gives whether the operator allows the grader to run."""

    DEFAULT_CSS = "GraderScreen CodeReview { border: round $primary; padding: 0 1; }"
    BINDINGS = bindings("GraderScreen")

    def __init__(self, task: Task, grader: Code) -> None:
        super().__init__()
        agree = "Run it, and remember this code"
        self._review = CodeReview(consent.risk(task), grader.text, agree, grader.line)
        self._review.border_title = "Run the task's grader?"

    def compose(self) -> ComposeResult:
        yield self._review
        yield KeyLine()

    def on_code_review_decided(self, event: CodeReview.Decided) -> None:
        self.dismiss(event.agreed)
