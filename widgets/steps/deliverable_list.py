"""The files that a prompt asks for, ticked as they appear."""

from collections.abc import Collection, Sequence

from textual.content import Content

from recipes.core.system.text import printable
from recipes.taskfile.reading.deliverables import Deliverable
from widgets.common.marks import mark
from widgets.common.rows import Rows


class DeliverableList(Rows):
    def show(self, wanted: Sequence[Deliverable], made: Collection[Deliverable]) -> None:
        self.border_title = f"Deliverables {len(made)}/{len(wanted)}" if wanted else "Deliverables"
        rows = [
            (mark("pass") if each in made else Content.styled("·", "dim"))
            + f" {printable(each.path.removeprefix('results/'))}"
            for each in wanted
        ]
        none = [Content.styled("The prompt names none.", "dim")]
        self.show_rows([(row, "") for row in rows or none])
