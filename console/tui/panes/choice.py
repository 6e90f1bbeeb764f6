"""Picking one of a few options."""

from textual.app import ComposeResult
from textual.widgets import OptionList, Static

from console.tui.panes.base import Pane
from recipes.core.engine.questions import Choice
from recipes.core.system.text import printable
from widgets.common.choices import Choices


class ChoicePane(Pane[Choice]):
    DEFAULT_CSS = "ChoicePane Choices { height: 1fr; margin-top: 1; }"
    LASTING = False

    def compose(self) -> ComposeResult:
        yield Static(printable(self.question.prompt), markup=False)
        yield Choices(self.question.options)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.answer(event.option.id)
