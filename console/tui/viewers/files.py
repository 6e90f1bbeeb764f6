"""Showing any file in the terminal."""

import asyncio
import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual import work
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen

from console.tui.workers import WorkerOwner
from recipes.core.grading.results import SIZE_LIMIT
from recipes.core.system.files import decode_for_display, read_bytes
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem
from recipes.core.system.text import printable
from recipes.tools.capture.images import dimensions
from widgets.common.document import CodeView, Document
from widgets.common.image_view import ImageView
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings

SHOWN_BYTES = 40_000


class FilePreview(Container, WorkerOwner):
    DEFAULT_CSS = "FilePreview ImageView { height: 1fr; display: none; }"

    def compose(self) -> ComposeResult:
        yield CodeView("")
        yield ImageView()

    @work(exclusive=True)
    async def show(self, path: Path | None) -> None:
        content = await asyncio.to_thread(_content, path)
        self.border_title = Content(printable(path.name)) if path else ""
        text, picture = self.query_one(CodeView), self.query_one(ImageView)
        text.display, picture.display = isinstance(content, str), isinstance(content, bytes)
        if isinstance(content, str):
            text.soft_wrap = "-+-" not in content  # the rule under the header of a psql table
            text.load_text(content)
            text.refresh()  # TextArea repaints by itself only if the text's size changed
        else:
            picture.show(content)


class FileScreen(Screen[None]):
    DEFAULT_CSS = """
    FileScreen > FilePreview, FileScreen > VerticalScroll {
        border: round $primary; padding: 0 1; scrollbar-size: 1 1;
    }
    """
    BINDINGS = bindings("FileScreen")

    def __init__(self, path: Path, markdown: str | None = None) -> None:
        super().__init__()
        self._page = FilePreview() if markdown is None else Document(markdown)
        self._path = path
        self._page.border_title = Content(printable(path.name))

    def compose(self) -> ComposeResult:
        yield self._page
        yield KeyLine()

    def on_mount(self) -> None:
        if isinstance(self._page, FilePreview):
            self._page.show(self._path)


def viewer_for(path: Path) -> Callable[[], Screen[None]]:
    """Read the file, which may be slow, and return a function that makes its screen."""
    from console.tui.viewers.flame import FlameScreen
    from console.tui.viewers.plan import PlanScreen
    from recipes.postgres.plans.reader import read_plan
    from recipes.pyspy.profiles.reader import read_profile

    if path.suffix == ".md" and isinstance(text := _content(path), str):
        return partial(FileScreen, path, text)
    if path.suffix == ".json":
        with contextlib.suppress(Problem):
            return partial(FlameScreen, read_profile(path), path.name)
        with contextlib.suppress(Problem):
            return partial(PlanScreen, read_plan(path), path.name)
    return partial(FileScreen, path)


def _content(path: Path | None) -> str | bytes:
    """An image's bytes, or text to show."""
    if path is None:
        return "There are no results yet. Go back and run a step."
    if not path.exists():
        return f"This file was removed. {key_name('files.restore')} restores it."
    try:
        data = read_bytes(path, SIZE_LIMIT)
    except Problem as problem:
        return str(problem)
    if dimensions(data):
        return data
    rest = f"\n… and {len(data) - SHOWN_BYTES:,} more bytes: {key_name('files.edit')} opens it."
    text = printable(decode_for_display(data[:SHOWN_BYTES]))
    return text + rest if len(data) > SHOWN_BYTES else text
