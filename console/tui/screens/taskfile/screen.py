"""The console on a task file."""

import asyncio
import time
from contextlib import ExitStack
from functools import partial
from typing import Any

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import OptionList

import assets
from console.tui.dialog import confirm, errors_shown
from console.tui.messages import StatusChanged
from console.tui.panes.base import Pane
from console.tui.panes.taskfile.command import CommandPane
from console.tui.screens.recipe.screen import RecipeScreen
from console.tui.screens.taskfile.pages import GraderScreen, ReadingScreen
from recipes.core.engine.events import Output
from recipes.core.engine.recipe import Job
from recipes.core.system.keys import key_name
from recipes.core.workspace.workspace import TASK_WORKSPACE
from recipes.taskfile.grading.background import SURVEY_EVERY_S, survey
from recipes.taskfile.reading.deliverables import Deliverable
from recipes.taskfile.recipe import recipe_of, with_background_grading
from recipes.taskfile.runner import consent
from widgets.common.document import CodeView, Document
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.common.text_block import TextBlock
from widgets.score.task_checklist import TaskChecklist
from widgets.steps.deliverable_list import DeliverableList
from widgets.steps.output_log import OutputLog
from widgets.steps.progress_line import ProgressLine
from widgets.steps.status_bar import StatusBar
from widgets.steps.step_card import StepCard
from widgets.steps.step_list import StepList

POLL_CPU_SHARE = 0.01
NO_DESKTOP = (
    "With no desktop, a private display is captured. A command that ends with & can open a "
    "window on it."
)


class TaskFileScreen(RecipeScreen):
    """A recipe's screen, with the file's prompt, reference solution and grader at hand."""

    BINDINGS = bindings("TaskFileScreen")

    def __init__(self, job: Job, cleanup: ExitStack) -> None:
        super().__init__(
            with_background_grading(job, lambda: self._score_watcher.refresh()), cleanup
        )
        self.recipe = recipe_of(job)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "grader":
            return not self.pane and bool(self.recipe.task.grader)
        if action == "solution":
            return bool(self.recipe.task.solution)
        return super().check_action(action, parameters)

    def prompt(self) -> str:
        """The task's prompt, under notes on how this workspace differs from it."""
        notes = []
        task, workspace = self.recipe.task, self.job.workspace
        if str(TASK_WORKSPACE) in task.prompt and workspace.root != TASK_WORKSPACE:
            notes.append(f"Here `{TASK_WORKSPACE}` is `` {workspace.root} ``.")
        if missing := self.recipe.missing_inputs(workspace):
            notes.append(f"Not in the workspace yet: {', '.join(f'`{n}`' for n in missing[:5])}.")
        prompt = task.prompt or "The prompt is empty."
        return f"> {' '.join(notes)}\n\n{prompt}" if notes else prompt

    def action_prompt(self) -> None:
        self.app.push_screen(ReadingScreen("Prompt", Document(self.prompt())))

    def action_solution(self) -> None:
        page = ReadingScreen("Reference solution", Document(self.recipe.task.solution))
        text = "This is how the task's author solved it. A solver is not meant to see it."
        show = partial(self.app.push_screen, page)
        confirm(self.app, "Reference solution", text, "Keep it hidden", "Show it", show)

    def action_grader(self) -> None:
        task = self.recipe.task

        def decided(agreed: bool | None) -> None:
            if agreed:
                with errors_shown(self.app):
                    consent.give(task)
            self._score_watcher.refresh()
            self.refresh_bindings()

        if task.grader and consent.is_needed(task):
            self.app.push_screen(GraderScreen(task, task.grader), decided)
        elif task.grader:
            code = CodeView(task.grader.text, task.grader.line)
            self.app.push_screen(ReadingScreen("The task's grader", code))


class AnyTaskScreen(TaskFileScreen):
    """For a task that no built-in recipe knows: its prompt and deliverables stay in view."""

    DEFAULT_CSS = assets.text("styles/task.tcss")
    BINDINGS = bindings("AnyTaskScreen")

    _made: list[Deliverable] | None = None

    def compose(self) -> ComposeResult:
        yield StatusBar(self.recipe.title, self.recipe.time_limit_s)
        yield TabLine(id="tabs")
        with Horizontal():
            with Vertical(id="side"):
                yield StepList(id="steps")
                yield DeliverableList(id="deliverables")
            with Vertical(id="work"):
                yield Document(self.prompt(), id="prompt")
                yield OutputLog(id="output")
                with Vertical(id="step"):
                    yield StepCard()
                    yield ProgressLine()
            yield TaskChecklist(id="checklist")
        yield KeyLine()

    def on_mount(self) -> None:
        self.query_one("#prompt").border_title = "Prompt"
        self.query_one(DeliverableList).show(self.recipe.deliverables, ())
        self._poll_files()
        if consent.is_needed(self.recipe.task):
            self.call_after_refresh(self.action_grader)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "copy" and not self.step.outputs(self.job.workspace):
            return False
        return super().check_action(action, parameters)

    def action_tab(self, name: str) -> None:
        if name == "checklist":
            self._show_tab(name)
            self.set_focus(self.query_one("TaskChecklist VerticalScroll"))
        else:
            super().action_tab(name)

    def action_score(self) -> None:
        self.action_tab("checklist")
        self.notify(f"This task's score is computed by code. {key_name('task.grader')} shows it.")

    def action_read(self, pages: int) -> None:
        shown = self.query_one("#prompt" if self.query_one("#prompt").display else "#output")
        shown.scroll_relative(y=pages * max(1, shown.size.height - 1), animate=False)

    def _show_tab(self, name: str) -> None:
        super()._show_tab(name)
        self.query_one("#side").set_class(name == "steps", "-front")

    async def _set_pane(self, pane: Pane[Any] | None) -> None:
        self.query_one("#work").set_class(isinstance(pane, CommandPane), "-typing")
        await super()._set_pane(pane)
        for note in self.query("ScreenshotsPane #where").results(TextBlock):
            note.update(NO_DESKTOP)

    def _log(self, *more: Output) -> None:
        super()._log(*more)
        self.query_one("#work").add_class("-has-output")

    @on(StatusChanged)
    @work(exclusive=True, group="deliverables")
    async def _tick_deliverables(self) -> None:
        wanted, workspace = self.recipe.deliverables, self.job.workspace
        made = await asyncio.to_thread(lambda: [each for each in wanted if each.is_in(workspace)])
        if self._made is not None and (new := [each for each in made if each not in self._made]):
            count = f"({len(made)} of {len(wanted)})"
            self._log(Output(f"{', '.join(each.path for each in new)} {count}", "good"))
        self._made = made
        self.query_one(DeliverableList).show(wanted, made)
        self.query_one(Document).show(self.prompt())

    @on(OptionList.OptionSelected, "#deliverables")
    def _open_deliverable(self, event: OptionList.OptionSelected) -> None:
        from console.tui.viewers.files import FileScreen

        for each in self.recipe.deliverables[event.option_index :][:1]:
            if (path := self.job.workspace.root / each.path).is_file():
                self.app.push_screen(FileScreen(path))
            else:
                self.notify(each.wish, title="The prompt says", markup=False)

    @work(group="poll")
    async def _poll_files(self) -> None:
        """Rescore when the task file changes, or a file outside the watched folders."""
        seen, own = None, self.recipe.task.path
        while True:
            began = time.monotonic()
            if (found := await asyncio.to_thread(survey, self.job.workspace, own)) != seen:
                seen = found
                self._score_watcher.refresh()
            await asyncio.sleep(max(SURVEY_EVERY_S, (time.monotonic() - began) / POLL_CPU_SHARE))
