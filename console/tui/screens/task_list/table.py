"""A folder's tasks as a table."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual.content import Content

from recipes.taskfile.benchmark.task_list import HEADINGS, ListedTask

WIDEST_CATEGORY, WIDEST_FILE = 24, 48
FILES_FROM = 130
"""The width from which each file's name has a column."""


class TaskTable:
    """The lines of a table of the given width."""

    def __init__(self, tasks: Sequence[ListedTask], width: int) -> None:
        columns = zip(HEADINGS, *(each.cells for each in tasks), strict=True)
        self._widths = [max(map(cell_len, column)) for column in columns]
        self._widths[0] = min(self._widths[0], WIDEST_CATEGORY, width // 5)
        files = max((cell_len(each.path.stem) for each in tasks), default=0)
        self._files = min(files, WIDEST_FILE) if width >= FILES_FROM else 0
        others = sum(each + 2 for each in (*self._widths, self._files) if each)
        self._names = max(10, width - others)

    def heading(self) -> Content:
        return self._line(("Task", "File", *HEADINGS), ["bold $text-primary"] * 7)

    def row(self, task: ListedTask) -> Content:
        best = "$text-success" if task.best and task.best.score >= 1 else "$text-warning"
        grading = "$text-error" if task.problem else ""
        cells = (task.title, task.path.stem, *task.cells)
        return self._line(cells, ("", "dim", "", grading, "dim", best, ""))

    def _line(self, cells: Sequence[str], styles: Sequence[str]) -> Content:
        widths = (self._names, self._files, *self._widths)
        parts = []
        for index, (text, style, width) in enumerate(zip(cells, styles, widths, strict=True)):
            is_number = index >= len(widths) - 3
            cell = Content.styled(text.rjust(width) if is_number else text, style)
            if width:
                parts.append(cell.truncate(width, ellipsis=True, pad=True))
        return Content("  ").join(parts)
