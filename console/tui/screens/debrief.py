"""The frame of a recipe's debrief, on the whole screen."""

from collections.abc import Callable, Iterator, Sequence

from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget

from console.tui.workers import WorkerOwner, in_daemon_thread
from recipes.core.engine.recipe import Job, guides
from recipes.core.grading.scorecard import Scorecard
from recipes.core.system.problems import Problem, as_problem
from recipes.core.system.text import printable
from recipes.core.workspace.workspace import Workspace
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock
from widgets.steps.status_bar import StatusBar

Page = Callable[[Sequence[str]], Iterator[Widget]]
"""Makes the widgets, given the scorecard's warnings."""


class DebriefScreen(Screen[None], WorkerOwner):
    DEFAULT_CSS = """
    DebriefScreen {
        & > VerticalScroll { padding: 0 1; scrollbar-size: 1 1; }
        & .heading { margin-top: 1; text-style: bold; color: $text-primary; }
        & Horizontal { height: auto; max-width: 120; }
        & .label { width: 9; color: $text-muted; }
        & .objection > .label { width: 2; color: $text-warning; }
        & .value { width: 1fr; }
    }
    """
    BINDINGS = bindings("DebriefScreen")

    def __init__(self, job: Job, card: Scorecard | None, read: Callable[[Workspace], Page]) -> None:
        """`read` does the slow part, in another thread."""
        super().__init__()
        self._job, self._card, self._read = job, card, read

    def compose(self) -> ComposeResult:
        yield StatusBar("Debrief")
        yield VerticalScroll()
        yield KeyLine()

    def on_mount(self) -> None:
        if self._card:
            self.query_one(StatusBar).show_score(self._card)
        self._load()

    @work
    async def _load(self) -> None:
        scroll = self.query_one(VerticalScroll)
        try:
            page = await in_daemon_thread(lambda: self._read(self._job.workspace))
        except (Problem, OSError) as error:
            await scroll.mount(TextBlock(printable(str(as_problem(error)))))
        else:
            await scroll.mount_all(page(self._card.warnings if self._card else ()))


def objections(found: Sequence[str]) -> Iterator[Widget]:
    yield heading("What the grader passes, and a reviewer would not")
    yield from (row("!", text).add_class("objection") for text in found)
    if not found:
        yield TextBlock("Nothing was found.")


def method(guide: str) -> Iterator[Widget]:
    yield heading("The next time, without the console")
    for label, text in guides(guide).items():
        yield row(label.capitalize(), text)


def heading(text: str) -> Widget:
    return TextBlock(printable(text)).add_class("heading")


def row(label: str, value: Content | str) -> Widget:
    return Horizontal(
        TextBlock(label).add_class("label"),
        TextBlock(printable(value) if isinstance(value, str) else value).add_class("value"),
    )
