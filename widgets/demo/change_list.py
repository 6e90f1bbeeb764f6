"""The demo's list: the stops of the tour, the sandbox's changes, or the scenarios."""

from collections.abc import Collection, Mapping, Sequence

from textual.content import Content

from recipes.core.system.text import printable
from recipes.review.demo.playing import C, ListedChange
from widgets.common.keys import bindings
from widgets.common.rows import Rows


class ChangeList(Rows):
    BINDINGS = bindings("ChangeList")

    def show_sequence(
        self, changes: Sequence[C], scores: Mapping[C, str], at: int, key: str
    ) -> None:
        """List the changes, with the score of each one that has been played."""
        self.show_rows([(Content(_title(each)), scores.get(each, "")) for each in changes])
        following = "next" if at + 1 < len(changes) else "sandbox"
        self.border_title = Content(f"{at + 1} of {len(changes)} · {key} for the {following}")

    def show_switches(self, changes: Sequence[C], made: Collection[C], key: str) -> None:
        def row(change: ListedChange) -> tuple[Content, str]:
            box = ("■ ", "$text-warning") if change in made else ("□ ", "dim")
            return Content.assemble(box if change.edits else "  ", _title(change)), ""

        self.show_rows([row(change) for change in changes])
        count = "1 change" if len(made) == 1 else f"{len(made) or 'No'} changes"
        self.border_title = Content(f"{count} · {key} toggles")


def _title(change: ListedChange) -> str:
    return " ".join(printable(change.title).split())
