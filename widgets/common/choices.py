"""A list of options to pick from."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option as Row

from recipes.core.engine.questions import Option
from recipes.core.system.text import printable


class Choices(OptionList):
    DEFAULT_CSS = """
    Choices { height: auto; max-height: 100%; background: transparent; scrollbar-size: 1 1; }
    """

    def __init__(self, options: Sequence[Option]) -> None:
        super().__init__(*map(_row, options), compact=True)
        self.highlighted = 0


def _row(option: Option) -> Row:
    detail = (f"  {printable(option.detail)}" if option.detail else "", "dim")
    return Row(Content.assemble((f" {printable(option.label)}", "bold"), detail), id=option.id)
