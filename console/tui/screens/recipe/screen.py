"""The console on one recipe: steps, the current step, output and the checklist."""

import asyncio
import importlib
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

from textual import on, work
from textual.app import ComposeResult, SystemCommand
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList

import assets
from console.tui.app import ConsoleApp
from console.tui.messages import (
    BackgroundError,
    EngineEvent,
    QuestionAsked,
    ScoreChanged,
    StatusChanged,
)
from console.tui.panes.base import Pane, pane_for
from console.tui.score_watcher import ScoreWatcher
from console.tui.screens.recipe.layout import PanedScreen, RecipeBody, ScoreWarning
from recipes.core.engine.events import Ended, Interim, Output, Progress
from recipes.core.engine.recipe import Job, Step
from recipes.core.engine.services import ServiceState
from recipes.core.engine.step_status import StepStatus
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem
from recipes.core.workspace.clock import Clock
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.score.checklist import Checklist
from widgets.steps.output_log import OutputLog
from widgets.steps.progress_line import ProgressLine
from widgets.steps.status_bar import StatusBar
from widgets.steps.step_card import StepCard
from widgets.steps.step_list import StepList

if TYPE_CHECKING:
    from console.tui.engine_thread import EngineThread

OUTPUT_EVERY_S = 0.15
MAX_OUTPUT_DELAYS = 6  # of that length, for a pause in the keys
SHELL_REFRESH_DELAY_S = 0.3
# The footer is redrawn when one of these is enabled or disabled; the others change with them.
TRACKED_ACTIONS = ("cancel", "copy", "files", "judge")


class RecipeScreen(PanedScreen):
    DEFAULT_CSS = assets.text("styles/recipe.tcss")
    AUTO_FOCUS = "StepCard"
    NEVER_REPLACED = True
    BINDINGS = bindings("RecipeScreen")

    def __init__(self, job: Job, cleanup: ExitStack) -> None:
        """Locks the workspace, and registers in `cleanup` all that must be stopped."""
        super().__init__()
        cleanup.enter_context(job.workspace.lock(job.recipe.address))
        job.lay_out()
        self.job = job
        self.statuses = tuple(StepStatus(step, 0, 1) for step in job.recipe.steps)
        self.running: Step | None = None
        self.problems: dict[str, Problem] = {}
        self._cleanup = cleanup
        self._clock = Clock(job.workspace)
        self._score_watcher = ScoreWatcher(job, self.post_message)
        self._engine_thread: EngineThread | None = None
        self._index = 0
        self._has_selected = self._has_statuses = False
        self._enabled: list[bool] = []
        self._shells: dict[str, str] = {}
        self._when_prepared: Callable[[], object] | None = None
        cleanup.callback(self._clock.save)
        cleanup.callback(self._score_watcher.stop)

    def compose(self) -> ComposeResult:
        yield StatusBar(self.job.recipe.title, self.job.recipe.time_limit_s)
        yield ScoreWarning()
        yield TabLine(id="tabs")
        with resolve_name(self.job.recipe.screens)() if self.job.recipe.screens else RecipeBody():
            yield StepList(id="steps")
            with Vertical(id="work", classes="-front"):
                with Vertical(id="step"):
                    yield StepCard()
                    yield ProgressLine()
                yield OutputLog(id="output")
            yield Checklist(id="checklist")
        yield KeyLine()

    def on_mount(self) -> None:
        self.query_one(StepList).border_title = "Steps"
        self.query_one(OutputLog).border_title = "Output"
        self._show_tab("work")
        self._draw()
        self._tick()
        self.set_interval(1, self._tick)
        app = cast(ConsoleApp, self.app)
        app.after_next_frame(partial(self._score_watcher.start, app.is_typing))

    @property
    def exit_message(self) -> str:
        """Printed in the terminal after quitting."""
        again = ["opsconsole", "open", self.job.recipe.address, "-w", str(self.job.workspace.root)]
        return f"Results are in {self.work_folder}\nTo go on: {shlex.join(again)}"

    @property
    def work_folder(self) -> Path:
        return self.job.workspace.results

    @property
    def step(self) -> Step:
        return self.job.recipe.steps[self._index]

    @property
    def engine_thread(self) -> "EngineThread":
        """Started on first use, so that the first frame does not wait for it."""
        if not self._engine_thread:
            from console.tui.engine_thread import EngineThread

            self._engine_thread = EngineThread(self.job, self.post_message)
            self._cleanup.callback(self._engine_thread.close)
        return self._engine_thread

    def commands(self) -> Iterator[SystemCommand]:
        for step in self.job.recipe.steps:
            purpose = step.guide.partition(". ")[0]
            yield SystemCommand(f"Run: {step.title}", purpose, partial(self._run, step), False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "cancel":
            return self.running is not None
        if action == "judge" and self._has_statuses and not self._can_be_judged:
            return False
        return not (
            self.pane and action in ("copy", "files", "score", "judge", "screenshots", "reset")
        )

    @property
    def _can_be_judged(self) -> bool:
        """Not asked before the first score, as it may import the rubric."""
        rubric = self.job.recipe.rubric
        return not rubric or bool(rubric.vision)

    # Navigation

    def action_move(self, by: int) -> None:
        self._select(max(0, min(len(self.statuses) - 1, self._index + by)))

    @on(OptionList.OptionHighlighted, "#steps")
    def _step_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_index == event.option_list.highlighted != self._index:
            self._select(event.option_index)

    def on_checklist_chosen(self, event: Checklist.Chosen) -> None:
        rubric = self.job.recipe.rubric
        if rubric and rubric.judge_questions.keys() & set(event.criterion.keys):
            self.action_judge()
        elif event.criterion.step:
            self._select(self.job.recipe.steps.index(self.job.recipe.step(event.criterion.step)))
            self.action_tab("work")

    def _select(self, index: int) -> None:
        self._index, self._has_selected = index, True
        self._draw()
        self._draw_shell()
        self._fetch_shell()

    def _select_next_unfinished(self) -> None:
        order = [*range(self._index, len(self.statuses)), *range(self._index)]
        left = [n for n in order if not self.statuses[n].done]
        self._select(min(left, key=lambda n: self.statuses[n].step.optional, default=order[0]))

    # Running steps

    @on(OptionList.OptionSelected, "#steps")
    def action_run(self) -> None:
        self._run(self.step)

    def action_cancel(self) -> None:
        self.engine_thread.cancel()

    def action_screenshots(self) -> None:
        """Run a screenshot step: the selected one, or else the first that is not done."""
        for status in sorted(self.statuses, key=lambda s: (s.step is not self.step, s.done)):
            if any(name.endswith(".png") for name in status.step.outputs(self.job.workspace)):
                self._run(status.step)
                return

    def _run(self, step: Step) -> None:
        if self.running and self.running is not step:
            self.notify_running(self.running)
        elif not self.running:
            self.running = step
            self.problems.pop(step.id, None)
            self.query_one(ProgressLine).show(Progress(step.title))
            self.engine_thread.perform(step)
            self._select(self._index_of(step))
        self.action_tab("work")

    def prepare(self, step: Step, then: Callable[[], object]) -> None:
        """Run a step that is not in the recipe's list, and call `then` if it finishes."""
        if not self.running:
            self._when_prepared = then
        self._run(step)

    def _index_of(self, step: Step) -> int:
        steps = self.job.recipe.steps
        return steps.index(step) if step in steps else self._index

    def notify_running(self, step: Step) -> None:
        self.notify(
            f"{step.title} is running. {key_name('console.cancel')} cancels it.", markup=False
        )

    def on_output_ready(self) -> None:
        self.set_timer(OUTPUT_EVERY_S, self._log_between_keys)

    def _log_between_keys(self, delays: int = 0) -> None:
        if cast(ConsoleApp, self.app).is_typing() and delays < MAX_OUTPUT_DELAYS:
            self.set_timer(OUTPUT_EVERY_S, partial(self._log_between_keys, delays + 1))
        else:
            self._log()

    def _log(self, *more: Output) -> None:
        self.query_one(OutputLog).write([*self.engine_thread.collect(), *more])

    async def on_engine_event(self, message: EngineEvent) -> None:
        match message.event:
            case Progress() as progress:
                self.query_one(ProgressLine).show(progress)
            case Interim(question) if self.pane and type(self.pane) is pane_for(question):
                self.pane.question = question
                self.pane.draw()
            case Ended() as ended:
                await self._end(ended)

    async def _end(self, ended: Ended) -> None:
        self.running = None
        self.query_one(ProgressLine).show(None)
        await self._set_pane(None)
        then, self._when_prepared = self._when_prepared, None
        if then and ended.outcome == "finished":
            then()
        elif ended.problem:
            if then:
                self.notify(str(ended.problem), severity="error", markup=False)
            self.problems[ended.step.id] = ended.problem
            self._log(Output(ended.problem.cause, "warning"))
            self._select(self._index_of(ended.step))
        elif ended.outcome == "cancelled":
            self._log(Output(f"{ended.step.title}: cancelled.", "warning"))
        elif ended.step is self.step:
            self._select_next_unfinished()
        self._draw()
        self._tick()

    async def on_question_asked(self, message: QuestionAsked) -> None:
        self.query_one(ProgressLine).show(None)
        try:
            kind = pane_for(message.question)
        except Problem as problem:
            message.answer.set_exception(problem)
            return
        if self.pane and type(self.pane) is kind and kind.REUSED:
            self.pane.ask_again(message.question, message.answer)
        else:
            await self._set_pane(kind(message.question, message.answer, self.job.workspace))

    async def on_pane_answered(self) -> None:
        if self.running and self.pane and not self.pane.waiting:
            self.query_one(ProgressLine).show(Progress(self.running.title))
            if not self.pane.REUSED:
                await self._set_pane(None)

    async def _set_pane(self, pane: Pane[Any] | None) -> None:
        await super()._set_pane(pane)
        self._draw()

    # Following the workspace

    def on_score_changed(self, message: ScoreChanged) -> None:
        self.query_one(StatusBar).show_score(message.card)
        self.query_one(Checklist).show(message.card)
        for body in self.query(RecipeBody):
            body.score_changed()

    def on_status_changed(self, message: StatusChanged) -> None:
        was, self.statuses, self._has_statuses = self.statuses, message.statuses, True
        finished = [new for old, new in zip(was, self.statuses, strict=True) if new.done > old.done]
        for status in finished:
            self.problems.pop(status.step.id, None)
        if not self._has_selected or (not self.running and self.statuses[self._index] in finished):
            self._select_next_unfinished()
        self._draw()

    def on_background_error(self, message: BackgroundError) -> None:
        self.app.clear_notifications()
        self.notify(str(message.problem), severity="error", markup=False)
        for checklist in self.query(Checklist):
            checklist.show_failure(message.problem.cause)

    @property
    def _all_done(self) -> bool:
        return all(each.done or each.step.optional for each in self.statuses)

    def _tick(self) -> None:
        names = self.job.recipe.services
        state = self._engine_thread.engine.services.state if self._engine_thread else None
        services = [state(name) if state else ServiceState(name, "off") for name in names]
        unfinished = self._has_statuses and not self._all_done
        counting = bool(self.running and not self.running.optional) or unfinished
        self.query_one(StatusBar).show_state(services, self._clock.tick(counting))

    def _draw(self) -> None:
        steps = self.query_one(StepList)
        steps.show(self.statuses, self.running.id if self.running else "", self.problems)
        steps.highlighted = self._index
        shown = self.running if self.running and self.pane else self.step
        number = self._index_of(shown) + 1
        title = f"Step {number} of {len(self.statuses)} · {shown.title}"
        self.query_one("#step").border_title = Content(title)
        self.query_one(StepCard).show(
            self.statuses[self._index],
            running=self.running is self.step,
            problem=self.problems.get(self.step.id),
            all_done=self._all_done,
        )
        if (enabled := [self.check_action(each, ()) for each in TRACKED_ACTIONS]) != self._enabled:
            self._enabled = enabled
            self.refresh_bindings()

    @work(exclusive=True, group="shell")
    async def _fetch_shell(self) -> None:
        step = self.step
        if step.id in self._shells:  # it seldom changes, so wait until the cursor rests
            await asyncio.sleep(SHELL_REFRESH_DELAY_S)
        if not self._engine_thread:  # importing it on this thread would delay the next key
            await asyncio.to_thread(importlib.import_module, "console.tui.engine_thread")
        self._shells[step.id] = await asyncio.wrap_future(self.engine_thread.shell(step))
        self._draw_shell()

    def _draw_shell(self) -> None:
        self.query_one(StepCard).show_shell(self._shells.get(self.step.id, ""))

    # Other actions

    @work
    async def action_copy(self) -> None:
        if commands := await asyncio.wrap_future(self.engine_thread.shell(self.step)):
            self.app.copy_to_clipboard(commands + "\n")
            self.notify("Copied. The step ticks by itself when its files appear.", timeout=3)
        else:
            self.notify("This step has no shell command.", timeout=3)

    def action_files(self) -> None:
        from console.tui.screens.recipe.files import FilesScreen

        self.app.push_screen(FilesScreen(self.job, self.step))

    def action_score(self) -> None:
        from console.tui.screens.recipe.score import ScoreScreen

        if card := self.query_one(Checklist).card:
            self.app.push_screen(ScoreScreen(self.job.recipe, card))

    def action_judge(self) -> None:
        from console.tui.screens.recipe.judge import JudgeScreen

        if self._can_be_judged:
            self.app.push_screen(JudgeScreen(self.job), lambda _: self._score_watcher.refresh())

    def action_service_links(self) -> None:
        from console.tui.screens.recipe.service_links import show_service_links

        show_service_links(self.app, self.engine_thread.engine.services.states())

    def action_reset(self) -> None:
        from console.tui.screens.recipe.reset import offer_reset

        if self.running:
            self.notify_running(self.running)
        else:
            offer_reset(self.app, self.job.workspace, self._start_over)

    def _start_over(self) -> None:
        self._clock.reset()
        for body in self.query(RecipeBody):
            body.start_over()
        self.engine_thread.stop_services()
        self._log(
            Output(f"Reset. {key_name('console.files')} lists and restores the files.", "good")
        )
        self.problems.clear()
        self._select(0)
