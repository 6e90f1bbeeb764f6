"""Searchable help, made from the bindings of the screen underneath."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.dom import DOMNode
from textual.screen import ModalScreen, Screen
from textual.widgets import DataTable, Input, Static

from recipes.core.system import paths
from recipes.core.system.keys import key_name, rebindings
from widgets.common.keys import bindings

SYMBOLS = (
    ("ctrl+p", "The command palette: every action by name", ""),
    ("✓", "A step is done, or a criterion passes", ""),
    ("◐", "Partly done, or partial marks", ""),
    ("✗", "A step failed, or a criterion fails", ""),
    ("?", "Unjudged: nobody has given a verdict", ""),
    ("↻", "Stale: an earlier step was redone since", ""),
    ("● ○ ◌", "A service is up, off, or starting", ""),
)

WIDTH, WIDEST_KEYS, MARGINS = 110, 10, 10


class HelpScreen(ModalScreen[None]):
    DEFAULT_CSS = """
    HelpScreen { align: center middle; }
    HelpScreen > Vertical {
        width: 110; max-width: 100%; height: 90%; border: round $primary; background: $surface;
    }
    HelpScreen Input { margin: 0 1 1 1; }
    HelpScreen DataTable { height: 1fr; scrollbar-size: 1 1; }
    HelpScreen Static { color: $text-muted; padding: 0 1; }
    """
    BINDINGS = bindings("HelpScreen")

    def __init__(self, about: Screen[Any]) -> None:
        super().__init__()
        self._rows = [*dict.fromkeys(_key_rows(about)), *SYMBOLS]

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title, box.border_subtitle = "Help", f"{key_name('help.close')} closes"
            yield Input(placeholder="Type to search", compact=True)
            yield DataTable[Text](cursor_type="none")
            where = f"Rebind a key by its name, under [keys] in {paths.settings_file()}"
            yield Static(where, markup=False)

    def on_mount(self) -> None:
        keys, _, names = (max(map(len, column)) for column in zip(*self._rows, strict=True))
        keys = min(keys, WIDEST_KEYS)
        room = max(20, min(WIDTH, self.app.size.width) - keys - names - MARGINS)
        for title, width in (("Key", keys), ("What it does", room), ("Name", names)):
            self.query_one(DataTable).add_column(title, width=width)
        self._list("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._list(event.value)

    def action_scroll(self, rows: int) -> None:
        self.query_one(DataTable).scroll_relative(y=rows, animate=False)

    def _list(self, search: str) -> None:
        table = self.query_one(DataTable).clear()
        for key, meaning, name in self._rows:
            if all(word in f"{key} {meaning} {name}".lower() for word in search.lower().split()):
                table.add_row(Text(key, "bold"), Text(meaning), Text(name, "dim"), height=None)
        if not table.row_count:
            table.add_row(Text(), Text("No key on this screen matches."), Text())


def _key_rows(screen: Screen[Any]) -> Iterator[tuple[str, str, str]]:
    """The keys of the focused widget first, then those of everything else on the screen."""
    keymap = rebindings(paths.settings_file())
    focused = screen.focused.ancestors_with_self if screen.focused else []
    for node in [*focused, screen, *screen.query("*"), screen.app]:
        for id, binding in _bindings_of(node):
            keys = keymap.get(id, binding.key).split(",")
            shown = (screen.app.get_key_display(binding.with_key(key)) for key in keys)
            yield " ".join(shown), binding.tooltip or binding.description, id


def _bindings_of(node: DOMNode) -> Iterator[tuple[str, Binding]]:
    """Its bindings by id, without the inherited ones whose keys a subclass has taken."""
    taken: set[str] = set()
    for kind in type(node).__mro__:
        own = [each for each in vars(kind).get("BINDINGS", ()) if isinstance(each, Binding)]
        for binding in own:
            if binding.id and not taken.issuperset(binding.key.split(",")):
                yield binding.id, binding
        taken.update(key for binding in own for key in binding.key.split(","))
