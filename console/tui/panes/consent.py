"""Asking for consent."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import OptionList, Static

from console.tui.panes.base import Pane
from recipes.core.engine.questions import Consent, Option
from recipes.core.system.keys import key_name
from recipes.core.system.text import printable
from widgets.common.choices import Choices
from widgets.common.keys import bindings


class ConsentPane(Pane[Consent]):
    DEFAULT_CSS = """
    ConsentPane VerticalScroll { height: auto; max-height: 75%; margin-bottom: 1; }
    """
    LASTING = False
    BINDINGS = bindings("ConsentPane")

    def compose(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            yield Static(printable(self.question.prompt), markup=False)
        # No comes first: the enter that started the step must not agree by bouncing.
        no = Option("no", "No", key_name("consent.no"))
        yield Choices([no, Option("yes", self.question.agree, key_name("consent.yes"))])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.answer(event.option.id == "yes")

    def action_reply(self, agreed: bool) -> None:
        self.answer(agreed)
