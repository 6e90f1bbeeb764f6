"""The demo's list: the stops of the tour, the sandbox's changes, or the scenarios."""

from collections.abc import Collection, Mapping, Sequence

from textual.content import Content

from recipes.core.system.text import printable
from recipes.review.demo.demo_edits import Change
from widgets.common.keys import bindings
from widgets.common.rows import Rows


class ChangeList(Rows):
    BINDINGS = bindings("ChangeList")

    def show_sequence(
        self, changes: Sequence[Change], scores: Mapping[Change, str], at: int, key: str
    ) -> None:
        """List the changes, with the score of each one that has been played."""
        self.show_rows([(Content(each.title), scores.get(each, "")) for each in changes])
        following = "next" if at + 1 < len(changes) else "sandbox"
        self.border_title = Content(f"{at + 1} of {len(changes)} · {key} for the {following}")

    def show_switches(self, changes: Sequence[Change], made: Collection[Change], key: str) -> None:
        def row(change: Change) -> tuple[Content, str]:
            box = ("■ ", "$text-warning") if change in made else ("□ ", "dim")
            title = " ".join(printable(change.title).split())
            return Content.assemble(box if change.edits else "  ", title), ""

        self.show_rows([row(change) for change in changes])
        count = "1 change" if len(made) == 1 else f"{len(made) or 'No'} changes"
        self.border_title = Content(f"{count} · {key} makes or undoes one")
