"""The panes for a choice, for consent and for one line of text."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Input, OptionList, Static

from console.tui.panes.base import Pane
from recipes.core.engine.questions import Choice, Consent, Line, Option
from recipes.core.system.keys import key_name
from recipes.core.system.text import printable
from widgets.common.choices import Choices
from widgets.common.keys import bindings


class ChoicePane(Pane[Choice]):
    DEFAULT_CSS = "ChoicePane Choices { height: 1fr; margin-top: 1; }"
    REUSED = False

    def compose(self) -> ComposeResult:
        yield Static(printable(self.question.prompt), markup=False)
        yield Choices(self.question.options)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.answer(event.option.id)


class ConsentPane(Pane[Consent]):
    DEFAULT_CSS = """
    ConsentPane VerticalScroll { height: auto; max-height: 75%; margin-bottom: 1; }
    """
    REUSED = False
    BINDINGS = bindings("ConsentPane")

    def compose(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            yield Static(printable(self.question.prompt), markup=False)
        # No is first, so that pressing enter twice by accident does not agree.
        no = Option("no", "No", key_name("consent.no"))
        yield Choices([no, Option("yes", self.question.agree, key_name("consent.yes"))])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.answer(event.option.id == "yes")

    def action_reply(self, agreed: bool) -> None:
        self.answer(agreed)


class LinePane(Pane[Line]):
    DEFAULT_CSS = "LinePane Input { margin-top: 1; }"
    REUSED = False

    def compose(self) -> ComposeResult:
        yield Static(printable(self.question.prompt), markup=False)
        yield Input(self.question.default, self.question.placeholder, compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.answer(event.value)
