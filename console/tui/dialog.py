"""Small dialogs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from textual.app import App, ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from recipes.core.engine.questions import Option
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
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
        self._answer(event.option.id)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._answer(event.value.strip() or None)

    def _answer(self, answer: str | None) -> None:
        if self.is_active:  # keys typed together each give an answer, and the first one counts
            self.dismiss(answer)


def confirm(
    app: App[Any], title: str, text: str, no: str, yes: str, then: Callable[[], object]
) -> None:
    """Ask, and call `then` only if the answer is `yes`."""

    def answered(answer: str | None) -> None:
        if answer == "yes":
            then()

    app.push_screen(Dialog(title, text, [Option("no", no), Option("yes", yes)]), answered)


def confirm_spoiler(app: App[Any], warning: str, show: Callable[[], object]) -> None:
    """With a warning, ask before showing a file. Without one, show it."""
    if warning:
        confirm(app, "See the answer?", warning, "Not yet", "Show it", show)
    else:
        show()


@contextmanager
def errors_shown(app: App[Any]) -> Iterator[None]:
    """Show an expected error as a notification, in place of raising it."""
    try:
        yield
    except (Problem, OSError) as error:
        app.notify(str(as_problem(error)), severity="error", timeout=10, markup=False)
