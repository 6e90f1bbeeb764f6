"""Small dialogs."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from recipes.core.engine.questions import Option
from recipes.core.system.keys import key_name
from recipes.core.system.text import printable
from widgets.common.choices import Choices
from widgets.common.keys import bindings


class Dialog(ModalScreen[str | None]):
    """Gives the id of the option that was picked, or with no options, the line that was typed."""

    DEFAULT_CSS = """
    Dialog { align: center middle; }
    Dialog > Vertical {
        width: 76; max-width: 100%; height: auto; max-height: 100%; overflow-y: auto;
        padding: 1 2; border: round $primary; background: $surface;
    }
    Dialog Static { margin-bottom: 1; }
    """
    BINDINGS = bindings("Dialog")

    def __init__(
        self, title: str, text: str, options: Sequence[Option] = (), typed: str = ""
    ) -> None:
        super().__init__()
        self._title, self._text, self._options, self._typed = title, text, options, typed

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title, box.border_subtitle = (
                self._title,
                f"enter chooses · {key_name('dialog.close')} closes",
            )
            yield Static(printable(self._text), markup=False)
            yield Choices(self._options) if self._options else Input(self._typed, compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option.id)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip() or None)
