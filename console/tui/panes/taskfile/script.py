"""Reading someone else's commands, and choosing whether to run them."""

from textual.app import ComposeResult

from console.tui.panes.base import Pane
from recipes.taskfile.steps.questions import Script
from widgets.common.code_review import CodeReview


class ScriptPane(Pane[Script]):
    REUSED = False

    def compose(self) -> ComposeResult:
        yield CodeReview(self.question.prompt, self.question.code, "Run them")

    def on_code_review_decided(self, event: CodeReview.Decided) -> None:
        self.answer(event.agreed)
