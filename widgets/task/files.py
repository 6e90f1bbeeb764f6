"""A task's files: the deliverables, ticked as they appear, the inputs, and the rest."""

from collections.abc import Sequence
from itertools import groupby

from textual.content import Content

from recipes.core.system.text import printable
from recipes.taskfile.grading.file_listing import ListedFile
from widgets.common.keys import bindings
from widgets.common.marks import mark, row
from widgets.task.lines import FittedRows

HEADINGS = {"deliverable": "Deliverables", "input": "Inputs", "other": "Other files"}


class FileList(FittedRows):
    BINDINGS = bindings("FileList")

    _rows: Sequence[ListedFile | str] = ()

    @property
    def chosen(self) -> ListedFile | None:
        found = None if self.highlighted is None else self._rows[self.highlighted]
        return found if isinstance(found, ListedFile) else None

    def show(self, files: Sequence[ListedFile]) -> None:
        before = self.chosen
        rows: list[ListedFile | str] = []
        for kind, group in groupby(files, lambda each: each.kind):
            members = list(group)
            count = f" {sum(each.present for each in members)}/{len(members)}"
            rows += [HEADINGS[kind] + ("" if kind == "other" else count), *members]
        self._rows = rows = rows or ["No files yet"]
        self.show_rows(lambda width: [(_row(each, width), isinstance(each, str)) for each in rows])
        if before in rows:
            self.highlighted = rows.index(before)


def ticked(file: ListedFile, name: str) -> Content:
    sign = Content(" ")
    if file.kind != "other":
        absent = mark("fail") if file.kind == "input" else Content.styled("○", "dim")
        sign = mark("pass") if file.present else absent
    return sign + f" {' '.join(printable(name).splitlines())}"


def _row(file: ListedFile | str, width: int) -> Content:
    if isinstance(file, str):
        return Content(file)
    room = max(2, width - 2 - (len(file.count) + 1 if file.count else 0))
    name = file.path if len(file.path) <= room else f"…{file.path[1 - room :]}"
    return row(ticked(file, name), file.count, width)
