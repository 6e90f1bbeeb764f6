"""Someone else's code, to read before agreeing to run it."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import OptionList, Static

from recipes.core.engine.questions import Option
from recipes.core.system.keys import key_name
from recipes.core.system.text import printable
from widgets.common.choices import Choices
from widgets.common.document import CodeView
from widgets.common.keys import bindings


class CodeReview(Vertical):
    DEFAULT_CSS = """
    CodeReview { height: 1fr; }
    CodeReview CodeView { margin: 1 0; background: $boost; }
    """
    BINDINGS = bindings("CodeReview")

    @dataclass
    class Decided(Message):
        agreed: bool

    def __init__(self, warning: str, code: str, agree: str, first_line: int = 1) -> None:
        super().__init__()
        self._warning, self._agree = warning, agree
        self._code = CodeView(code, first_line)
        self._code.can_focus = False

    def compose(self) -> ComposeResult:
        yield Static(printable(self._warning), markup=False)
        yield self._code
        # No is first, so that pressing enter twice by accident does not agree.
        no = Option("no", "Not now", key_name("review.no"))
        yield Choices([no, Option("yes", self._agree, key_name("review.yes"))])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.action_decide(event.option.id == "yes")

    def action_decide(self, agreed: bool) -> None:
        self.post_message(self.Decided(agreed))

    def action_turn(self, pages: int) -> None:
        self._code.scroll_relative(y=pages * max(1, self._code.size.height - 1), animate=False)
