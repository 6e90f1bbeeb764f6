"""A folder's tasks: search them, and open one."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input, OptionList

from console import catalog, demos
from console.tui.app import ConsoleApp
from console.tui.dialog import errors_shown
from console.tui.screens.task_list.table import TaskTable
from recipes.core.engine.recipe import Job
from recipes.core.system.keys import key_name
from recipes.core.system.text import printable
from recipes.taskfile.benchmark import task_list
from recipes.taskfile.benchmark.task_list import ListedTask
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock
from widgets.task.lines import FittedRows

REDRAW_EVERY_S = 0.3
ORDERS: dict[str, Callable[[ListedTask], Any]] = {
    "file": lambda task: 0,
    "category": lambda task: task.category.casefold(),
    "grading": lambda task: task.grading_type,
    "limit": lambda task: task.time_limit_s,
    "best score": lambda task: (not task.best, -task.best.score if task.best else 0),
}


@dataclass
class TasksRead(Message):
    tasks: list[ListedTask]


class TaskListScreen(Screen[None]):
    DEFAULT_CSS = """
    TaskListScreen #title { height: 1; padding: 0 1; background: $panel; }
    TaskListScreen Input { margin: 0 1; }
    TaskListScreen #table { height: 1fr; border: round $primary; padding: 0 0 0 1; }
    TaskListScreen #title, TaskListScreen #heading { text-wrap: nowrap; text-overflow: ellipsis; }
    TaskListScreen FittedRows { height: 1fr; max-height: 100%; }
    TaskListScreen FittedRows > .option-list--option-highlighted { background: $primary 45%; }
    TaskListScreen #details { height: 3; padding: 0 1; }
    """
    AUTO_FOCUS = "FittedRows"
    BINDINGS = bindings("TaskListScreen")

    def __init__(self, folder: Path, workspaces: str | None = None) -> None:
        """`workspaces` is the folder in which each task gets a workspace."""
        super().__init__()
        self._folder, self._workspaces = folder, workspaces
        self._tasks = {path: ListedTask(path) for path in catalog.find_tasks(folder)}
        self._listed: list[ListedTask] = []
        self._order = "file"
        self._opening = False
        self._visiting = asyncio.Lock()

    def compose(self) -> ComposeResult:
        yield TextBlock(id="title")
        hint = f"{key_name('tasks.search')} searches by name, category or type of grading"
        yield Input(placeholder=hint, compact=True, select_on_focus=False)
        with Vertical(id="table"):
            yield TextBlock(id="heading")
            yield FittedRows()
        yield TextBlock(id="details")
        yield KeyLine()

    def on_mount(self) -> None:
        self._draw()
        self._read()

    def _read(self) -> None:
        """The files' names are shown at once, and the rest as they are read."""
        files = list(self._tasks)

        def read() -> None:
            batch, drawn = [], time.monotonic()
            for task in task_list.read_tasks(self._folder, files):
                batch.append(task)
                if time.monotonic() - drawn > REDRAW_EVERY_S:
                    self.post_message(TasksRead(batch))
                    batch, drawn = [], time.monotonic()
            self.post_message(TasksRead(batch))
            import_module("console.tui.screens.task_list.opened")  # so that enter is quick

        threading.Thread(target=read, daemon=True).start()

    def on_tasks_read(self, message: TasksRead) -> None:
        self._tasks |= {each.path: each for each in message.tasks}
        self._draw(keep=self._chosen)

    @property
    def _chosen(self) -> ListedTask | None:
        index = self.query_one(FittedRows).highlighted
        return None if index is None or index >= len(self._listed) else self._listed[index]

    def _draw(self, keep: ListedTask | None = None) -> None:
        tasks, search = list(self._tasks.values()), self.query_one(Input).value
        found = (each for each in tasks if each.matches(search))
        listed = self._listed = sorted(found, key=ORDERS[self._order])

        def lines(width: int) -> list[tuple[Content, bool]]:
            table = TaskTable(tasks, width)
            self.query_one("#heading", TextBlock).update(table.heading())
            return [(table.row(each), False) for each in listed]

        rows = self.query_one(FittedRows)
        rows.show_rows(lines)
        kept = (n for n, each in enumerate(listed) if keep and each.path == keep.path)
        rows.highlighted = next(kept, 0) if listed else None
        reading = "" if all(each.id or each.problem for each in tasks) else " · reading…"
        name = printable("/".join(self._folder.parts[-2:]))
        title = Content.assemble((name, "bold"), f" · {task_list.summary(tasks)}{reading}")
        self.query_one("#title", TextBlock).update(title)
        count = f"{len(listed)} of {len(tasks)} · " if search else ""
        self.query_one("#table").border_title = f"{count}by {self._order}"
        self._draw_details()
        self.refresh_bindings()

    def _draw_details(self) -> None:
        task = self._chosen
        text = Content(f"No task matches. {key_name('tasks.clear')} shows them all.")
        if task and task.problem:
            text = Content.styled(printable(task.problem), "$text-error")
        elif task:
            place = printable(str(task.path.relative_to(self._folder)))
            text = Content.assemble((task.title, "bold"), (f"  {place}\n", "dim"), _best(task))
        self.query_one("#details", TextBlock).update(text)

    def on_option_list_option_highlighted(self) -> None:
        self._draw_details()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_open()

    def on_input_changed(self) -> None:
        self._draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        search = self.query_one(Input)
        return action != "clear" or bool(search.value) or search.has_focus

    def action_search(self) -> None:
        self.set_focus(self.query_one(Input))  # at once, so that the next key is typed there

    def action_clear(self) -> None:
        chosen, search = self._chosen, self.query_one(Input)
        with search.prevent(Input.Changed):
            search.clear()
        self.set_focus(self.query_one(FittedRows))
        self._draw(keep=chosen)

    def action_move(self, by: int) -> None:
        self.set_focus(rows := self.query_one(FittedRows))
        if rows.highlighted is not None:
            rows.highlighted = max(0, min(len(self._listed) - 1, rows.highlighted + by))

    def action_sort(self) -> None:
        names = list(ORDERS)
        self._order = names[(names.index(self._order) + 1) % len(names)]
        self._draw()

    def action_open(self) -> None:
        from console.tui.screens.task_list.opened import task_screen

        if task := self._chosen:
            self._visit(lambda cleanup: task_screen(self._job(task), cleanup))

    def action_demo(self) -> None:
        from console.tui.screens.demo.opening import demo_screen
        from console.tui.screens.taskfile.pages import Consent, GraderScreen
        from recipes.taskfile.runner import consent

        if not (chosen := self._chosen):
            return
        name, task = str(chosen.path), None

        def show(answer: Consent | None = None) -> None:
            if task and answer:
                with errors_shown(self.app):
                    (consent.give if answer == "code" else consent.trust_file)(task)
            self._visit(lambda cleanup: demo_screen(name, None, cleanup, from_list=True))

        with errors_shown(self.app):
            task = demos.task_without_demo(name)
            if task and task.grader and consent.is_needed(task):
                self.app.push_screen(GraderScreen(task, task.grader), show)
            else:
                show()

    def _job(self, task: ListedTask) -> Job:
        recipe = catalog.find(str(task.path))
        folder: Path | None = None
        if self._workspaces:
            folder = Path(self._workspaces, task.path.stem)
        elif task.best and Path(task.best.workspace).is_dir():
            folder = Path(task.best.workspace)
        return Job(recipe, recipe.workspace(folder))

    def _visit(self, make: Callable[[ExitStack], Screen[None]]) -> None:
        if not self._opening:
            self._opening = True
            self.set_focus(self.query_one(FittedRows))
            self._show_until_left(make)

    @work
    async def _show_until_left(self, make: Callable[[ExitStack], Screen[None]]) -> None:
        """What the screen started is stopped once it has gone, or when the app ends."""
        async with self._visiting:  # the last task's workspace may still be locked
            self._opening = False
            cleanup = cast(ConsoleApp, self.app).cleanup.enter_context(ExitStack())
            with errors_shown(self.app):
                await self.app.push_screen(screen := make(cleanup))
                if screen.task:
                    await asyncio.wait([screen.task])
            with errors_shown(self.app):
                cleanup.close()
            self._read()


def _best(task: ListedTask) -> str:
    if not (best := task.best):
        return "Not tried yet."
    *_, score, used = task.cells
    after = f" after {used}" if used else ""
    basis = f" ({best.basis})" if best.basis else ""
    outdated = f" {task_list.OUTDATED}" if task.is_outdated else ""
    return printable(f"Your best is {score}{basis}{after}, in {best.workspace}.{outdated}")
