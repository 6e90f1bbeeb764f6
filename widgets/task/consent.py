"""Asking whether a task's grader may run. Its code holds the answers, so it starts out hidden."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.message import Message
from textual.widgets import OptionList, Static

from recipes.core.engine.questions import Option
from recipes.core.system.keys import key_name
from recipes.core.system.text import printable
from widgets.common.choices import Choices
from widgets.common.code_review import CodeReview
from widgets.common.keys import bindings

PURPOSE = "The checklist needs it: it runs after each save, to score your work."


class GraderReview(CodeReview):
    DEFAULT_CSS = """
    GraderReview { height: auto; }
    GraderReview Static { margin-bottom: 1; }
    GraderReview CodeView { display: none; }
    GraderReview.-reading { height: 1fr; width: 100%; }
    GraderReview.-reading CodeView { display: block; margin-top: 0; }
    GraderReview.-reading #purpose { display: none; }
    """
    BINDINGS = bindings("GraderReview")

    @dataclass
    class Trusted(Message):
        """The operator allows whatever code this file holds."""

    def compose(self) -> ComposeResult:
        yield Static(PURPOSE, id="purpose")
        yield Static(printable(self._warning), markup=False)
        yield self._code
        # No is first, so that pressing enter twice by accident does not agree.
        choices = (
            ("no", "review.no", "Not now", "work without a score"),
            ("yes", "review.yes", self._agree, "asks again if the code changes"),
            (
                "trust",
                "grader.trust",
                "Trust this file",
                "for one that you write: never asks again",
            ),
            ("code", "grader.code", "Read the code", "it may give the answers away"),
        )
        yield Choices(
            [Option(id, f"{key_name(key)}  {label:<15}", more) for id, key, label, more in choices]
        )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option.id in ("trust", "code"):
            event.stop().prevent_default()
            self.action_trust() if event.option.id == "trust" else self.action_code()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or self.has_class("-reading")

    def action_trust(self) -> None:
        self.post_message(self.Trusted())

    def action_code(self) -> None:
        self.toggle_class("-reading")
        self.refresh_bindings()
