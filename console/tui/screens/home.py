"""The home screen: pick a recipe, or resume a workspace."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import cast

from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option as Row

from console import catalog
from console.tui.app import ConsoleApp
from console.tui.dialog import Dialog, errors_shown
from console.tui.workers import WorkerOwner, in_daemon_thread
from recipes import registry
from recipes.core.engine.recipe import Job, Recipe
from recipes.core.system.text import printable
from recipes.core.workspace.workspace import recent
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings

MAX_RECENT = 5


class HomeScreen(Screen[None], WorkerOwner):
    DEFAULT_CSS = """
    HomeScreen { align: center middle; }
    HomeScreen > Vertical {
        width: 90; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
    }
    HomeScreen Static { padding: 0 1; }
    HomeScreen OptionList {
        height: auto; max-height: 80vh; background: transparent; scrollbar-size: 1 1;
        text-wrap: nowrap; text-overflow: ellipsis;
        &:focus { background-tint: transparent; }
        & > .option-list--option { padding: 0 1; }
        & > .option-list--option-disabled { color: $text-primary; text-style: bold; }
        &:focus > .option-list--option-highlighted {
            background: $primary 45%; color: $foreground; text-style: none;
        }
    }
    """
    BINDINGS = bindings("HomeScreen")

    def compose(self) -> ComposeResult:
        with Vertical():
            tagline = "  Performance investigations with real tools, scored live."
            yield Static(Content.assemble(("opsconsole", "bold $text-accent"), (tagline, "dim")))
            yield OptionList(compact=True)
        yield KeyLine()

    def on_mount(self) -> None:
        self._list(registry.load_all(plug_ins=False).recipes)
        cast(ConsoleApp, self.app).after_next_frame(self._load_plug_ins)

    @work
    async def _load_plug_ins(self) -> None:
        """After the first frame and off the UI thread, since a plug-in may be slow to import."""
        found = await in_daemon_thread(registry.load_all)
        if found.recipes != self._recipes:
            self._list(found.recipes)
        for problem in found.broken:
            self.notify(str(problem), severity="warning", timeout=10, markup=False)

    def _list(self, recipes: list[Recipe]) -> None:
        self._recipes = recipes
        self._actions: dict[int, Callable[[], object]] = {}
        self._rows: list[Row] = []
        self._heading("Start")
        for recipe in recipes:
            place = _short(recipe.workspace(None).root)
            start = partial(self._open, recipe.name, None)
            self._add(recipe.title, f"in {place}", recipe.summary, start)
        for recipe in recipes:
            if recipe.practice:
                title, summary = f"Practice: {recipe.title}", "Endless short exercises, with hints."
                self._add(title, "", summary, partial(self._practise, recipe.name))
        self._add("How grading works", "", "A tour and a sandbox, with no set-up.", self._demo)
        self._add("A task file of your own…", "or a folder of them", "", self._ask_for_task)
        if visits := recent()[:MAX_RECENT]:
            self._heading("Resume")
        for visit in visits:
            when = time.strftime("%d %b %H:%M", time.localtime(visit.opened))
            resume = partial(self._open, visit.recipe, visit.workspace.root)
            self._add(
                _short(visit.workspace.root), f"{Path(visit.recipe).name}, {when}", "", resume
            )
        rows = self.query_one(OptionList)
        cursor = rows.highlighted or 1
        rows.set_options(self._rows)
        rows.highlighted = cursor

    def _heading(self, title: str) -> None:
        self._rows.append(Row(Content(f"\n{title}"), disabled=True))

    def _add(self, title: str, note: str, summary: str, action: Callable[[], object]) -> None:
        self._actions[len(self._rows)] = action
        text = Content.assemble((printable(title), "bold"), (f"  {printable(note)}", "dim"))
        self._rows.append(Row(text + f"\n  {summary}" if summary else text))

    def action_choose(self) -> None:
        self.query_one(OptionList).action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._actions[event.option_index]()

    def action_folder(self) -> None:
        index = (self.query_one(OptionList).highlighted or 0) - 1
        if index >= len(self._recipes):
            self.notify("Move to a recipe first.")
            return
        name = self._recipes[index].name
        text = "The folder to work in. An empty or new one gets the bundled sample."
        dialog = Dialog("Workspace", text, typed=str(catalog.find(name).workspace(None).root))
        self.app.push_screen(dialog, lambda folder: self._open(name, folder) if folder else None)

    def _ask_for_task(self) -> None:
        dialog = Dialog("Task file", "The path of a task file, or of a folder of them:")
        self.app.push_screen(dialog, lambda path: self._open(path, None) if path else None)

    def _demo(self) -> None:
        from console import demos
        from console.tui.screens.demo.opening import demo_screen

        self._switch(lambda cleanup: demo_screen(demos.names()[0], None, cleanup))

    def _practise(self, name: str) -> None:
        from console.tui.screens.practice.screen import PracticeScreen
        from recipes.review.practice.course import Course

        self._switch(lambda cleanup: PracticeScreen(Course(catalog.find(name)), cleanup))

    def _open(self, name: str, folder: str | Path | None) -> None:
        def screen(cleanup: ExitStack) -> Screen[None]:
            from console.tui.screens.opening import screen_for

            if tasks := catalog.task_folder(name):
                from console.tui.screens.task_list.screen import TaskListScreen

                return TaskListScreen(tasks)
            recipe = catalog.find(name)
            return screen_for(Job(recipe, recipe.workspace(folder)), cleanup)

        self._switch(screen)

    def _switch(self, make: Callable[[ExitStack], Screen[None]]) -> None:
        with errors_shown(self.app), ExitStack() as cleanup:
            self.app.switch_screen(make(cleanup))
            cast(ConsoleApp, self.app).cleanup.enter_context(cleanup.pop_all())


def _short(path: Path) -> str:
    for base, sign in ((Path.cwd(), "."), (Path.home(), "~")):
        if path.is_relative_to(base) and base != Path("/"):
            return f"{sign}/{path.relative_to(base)}".removesuffix("/.")
    return str(path)
