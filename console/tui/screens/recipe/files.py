"""The files in results/: view each in place, edit it, open it, or restore an earlier version."""

import asyncio
from datetime import datetime
from functools import partial
from pathlib import Path

from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen

from console.tui import external_apps
from console.tui.dialog import Dialog, confirm_spoiler, errors_shown
from console.tui.viewers.files import FilePreview, viewer_for
from console.tui.workers import WorkerOwner
from recipes.core.engine.questions import Option
from recipes.core.engine.recipe import Job, Step
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem
from recipes.core.system.text import printable
from recipes.core.workspace.artifacts import Artifacts
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.rows import Rows


class FileRows(Rows):
    BINDINGS = bindings("FileRows")


class FilesScreen(Screen[None], WorkerOwner):
    DEFAULT_CSS = """
    FilesScreen FileRows { width: 45%; max-width: 56; height: 100%; }
    FilesScreen FileRows, FilesScreen FilePreview {
        border: round $foreground 25% !important; padding: 0 1;
        &:focus-within { border: round $primary !important; }
    }
    """
    BINDINGS = bindings("FilesScreen")

    def __init__(self, job: Job, step: Step) -> None:
        super().__init__()
        self._job, self._step = job, step
        self._artifacts = Artifacts(job.workspace)
        self._names: list[str] = []

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield FileRows()
            yield FilePreview()
        yield KeyLine()

    def on_mount(self) -> None:
        self.query_one(Rows).border_title = "results/"
        self._load()

    def _origins(self) -> dict[str, str]:
        try:
            return dict.fromkeys(self._artifacts.removed(), "removed") | self._artifacts.origins()
        except Problem:  # a journal that can't be read must not hide the files
            return dict.fromkeys(self._artifacts.names(), "")

    @work(exclusive=True)
    async def _load(self) -> None:
        notes = await asyncio.to_thread(self._origins)
        wanted = self._step.outputs(self._job.workspace)
        first, self._names = not self._names, sorted(notes)
        rows = self.query_one(Rows)
        labels = [(Content(printable(n)), notes[n].replace("recorded", "")) for n in self._names]
        rows.show_rows(labels)
        if first and self._names:
            rows.highlighted = next((i for i, n in enumerate(self._names) if n in wanted), 0)
        self.on_option_list_option_highlighted()
        self.refresh_bindings()

    @property
    def _chosen(self) -> str:
        return self._names[self.query_one(Rows).highlighted or 0]

    @property
    def _path(self) -> Path:
        return self._job.workspace.results / self._chosen

    @property
    def _spoiler(self) -> str:
        return self._job.recipe.spoiler(self._job.workspace, self._chosen)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._names) or action not in ("edit", "open", "restore", "copy")

    def on_option_list_option_highlighted(self) -> None:
        self.query_one(FilePreview).show(self._path if self._names else None)

    @work(exclusive=True, group="view")
    async def on_option_list_option_selected(self) -> None:
        warning = self._spoiler
        make = await asyncio.to_thread(viewer_for, self._path)
        confirm_spoiler(self.app, warning, lambda: self.app.push_screen(make()))

    def action_edit(self) -> None:
        if self._path.suffix == ".png":
            key = key_name("files.open")
            self.notify(f"That is a screenshot: {key} opens it; its step retakes it.")
        else:
            external_apps.edit(self.app, self._path)
            self._load()

    def action_open(self) -> None:
        confirm_spoiler(self.app, self._spoiler, partial(external_apps.view, self.app, self._path))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(str(self._path))
        self.notify("Copied.", timeout=2)

    def action_restore(self) -> None:
        versions = self._artifacts.versions(self._chosen)
        if not versions:
            self.notify("This file has no earlier version. Redoing its step would keep one.")
            return
        options = [
            Option(
                str(n),
                f"As it was until {datetime.fromisoformat(each.replaced_at).astimezone():%d %b %X}",
                f"{each.size:,} bytes"
                + (f", with {len(each.others)} files replaced with it" if each.others else ""),
            )
            for n, each in enumerate(versions)
        ]

        def restore(chosen: str | None) -> None:
            if chosen:
                with errors_shown(self.app):
                    self._artifacts.restore(versions[int(chosen)])
                self._load()

        text = f"{self._chosen}\nWhat is there now is kept as a version too."
        self.app.push_screen(Dialog("Restore", text, options), restore)
