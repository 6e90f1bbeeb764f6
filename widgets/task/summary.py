"""The deliverables and the checklist in two lines, for where their panes are out of view."""

from collections.abc import Sequence

from textual.content import Content

from recipes.core.system.text import printable
from recipes.taskfile.grading.file_listing import ListedFile
from recipes.taskfile.grading.task_card import TaskScorecard
from widgets.common.marks import mark
from widgets.task.checklist import STALE, verdict
from widgets.task.files import ticked
from widgets.task.lines import Lines

MAX_MARKS = 16


class Summary(Lines):
    DEFAULT_CSS = """
    Summary { height: 2; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def show(self, card: TaskScorecard, files: Sequence[ListedFile]) -> None:
        statuses = list(card.statuses.values())
        marks = Content().join(map(mark, statuses))
        if len(statuses) > MAX_MARKS:
            marks = mark("pass") + f" {statuses.count('pass')}/{len(statuses)}"
        state = Content.styled(STALE, "dim") if card.grading else verdict(card)
        names = [ticked(each, each.path) for each in files if each.kind != "other"]
        first = Content("  ").join(part for part in [marks, state, *names] if part)
        cause = card.failure or card.explain_key(card.next_fix or "", spoilers=False)
        self.show_text(first + "\n" + Content.styled(" ".join(printable(cause).split()), "dim"))
