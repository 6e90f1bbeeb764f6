"""Parts of a task file on the whole screen."""

from textual.app import ComposeResult
from textual.screen import Screen
from textual.widgets import TextArea

from recipes.core.system.text import printable
from recipes.taskfile.grading import consent
from recipes.taskfile.reading.reader import Code, Task
from widgets.common.code_review import CodeReview
from widgets.common.document import Document
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings


class ReadingScreen(Screen[None]):
    DEFAULT_CSS = "ReadingScreen Document { border: round $primary; padding: 0 1; }"
    BINDINGS = bindings("ReadingScreen")

    def __init__(self, title: str, text: str) -> None:
        super().__init__()
        self._document = Document(text)
        self._document.border_title = title

    def compose(self) -> ComposeResult:
        yield self._document
        yield KeyLine()


class CodeScreen(Screen[None]):
    """A grader that is allowed already, with the line numbers that its errors name."""

    DEFAULT_CSS = "CodeScreen TextArea { border: round $primary; }"
    BINDINGS = ReadingScreen.BINDINGS

    def __init__(self, grader: Code) -> None:
        super().__init__()
        self._code = TextArea(
            printable(grader.text),
            read_only=True,
            show_line_numbers=True,
            line_number_start=grader.line,
        )
        self._code.border_title = "The task's grader"

    def compose(self) -> ComposeResult:
        yield self._code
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
