"""The console on a task that no built-in recipe knows."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import events, on, work
from textual.app import ComposeResult, SystemCommand
from textual.containers import Horizontal, Vertical
from textual.widgets import OptionList

from console.tui import external_apps
from console.tui.dialog import errors_shown
from console.tui.messages import QuestionAsked, ScoreChanged
from console.tui.panes.base import Pane
from console.tui.panes.taskfile import files
from console.tui.panes.taskfile.files import FileChosen
from console.tui.panes.taskfile.grades import Grades
from console.tui.panes.taskfile.reply import ReplyBox
from console.tui.screens.taskfile.layout import TaskPanes
from console.tui.screens.taskfile.pages import ReadingScreen
from console.tui.screens.taskfile.reset import offer_reset
from recipes.core.engine.events import Ended
from recipes.core.engine.recipe import Job, Step
from recipes.core.system.keys import key_name
from recipes.core.system.processes import Processes
from recipes.taskfile.grading.background import SURVEY_EVERY_S, survey
from recipes.taskfile.grading.file_listing import ListedFile, list_files
from recipes.taskfile.grading.task_card import TaskScorecard
from recipes.taskfile.runner import consent
from recipes.taskfile.steps.questions import TerminalEnvironment
from widgets.common.document import CodeView, Document
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.common.text_block import TextBlock
from widgets.steps.output_log import OutputLog
from widgets.steps.progress_line import ProgressLine
from widgets.steps.status_bar import StatusBar
from widgets.steps.step_card import StepCard
from widgets.steps.step_list import StepList
from widgets.task.checklist import TaskChecklist
from widgets.task.files import FileList
from widgets.task.summary import Summary
from widgets.terminal.terminal import Terminal

if TYPE_CHECKING:
    from widgets.terminal.shell import Shell

POLL_CPU_SHARE = 0.01
STALE_AFTER_S = 0.25
TERMINAL_STEP = "commands"
NO_DESKTOP = (
    "With no desktop, a private display is captured. Programs started in the terminal open their "
    "windows on it."
)


class PromptView(Document):
    BINDINGS = bindings("PromptView")


class AnyTaskScreen(TaskPanes):
    """The prompt, a terminal, the files, the reply box, and the checklist with its explanations."""

    BINDINGS = bindings("AnyTaskScreen")

    def __init__(self, job: Job, cleanup: ExitStack) -> None:
        super().__init__(job, cleanup)
        self._steps = {step.id: step for step in job.recipe.steps}
        self._files: list[ListedFile] = []
        self._newest: TaskScorecard | None = None
        self._grades = Grades(id="grades")
        self._reply = ReplyBox(self.recipe.task, job.workspace, id="reply")
        self._terminal = Terminal(self._start_shell, self.action_score, id="terminal")
        self._processes = Processes(job.workspace.private_dir / "terminal.json")
        self._environment: asyncio.Future[dict[str, str]] | None = None
        cleanup.callback(self._stop_terminal)
        cleanup.callback(self._reply.save)

    def compose(self) -> ComposeResult:
        yield StatusBar(self.recipe.title, self.recipe.time_limit_s)
        yield TabLine(id="tabs")
        with Horizontal():
            with Vertical(id="left"):
                yield PromptView(self.prompt(self._reply.turn), id="prompt")
                yield self._reply
            with Vertical(id="right"):
                with Horizontal(id="top"):
                    yield self._terminal
                    with Vertical(id="work"):
                        with Vertical(id="step"):
                            yield StepCard()
                            yield ProgressLine()
                        yield OutputLog(id="output")
                    with Vertical(id="side"):
                        yield FileList(id="files")
                        yield StepList(id="steps")
                yield self._grades
        yield Summary(id="summary")
        yield KeyLine()

    def on_mount(self, event: events.Mount | None = None) -> None:
        if event:  # the base's handler would come last, and show its own first tab
            event.prevent_default()
        super().on_mount()
        self.query_one(StepList).display = len(self._steps) > 1
        self._show_tab("prompt")
        self._poll_files()
        if consent.is_needed(self.recipe.task):
            self.call_after_refresh(self.action_grader)

    def commands(self) -> Iterator[SystemCommand]:
        return super().commands() if len(self._steps) > 1 else iter(())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        card, task = self._grades.card, self.recipe.task
        offered = {
            "copy": self._tab == "work" and bool(self.step.outputs(self.job.workspace)),
            "judge": bool(task.rubric or (card and _asks_a_judge(card))),
            "printed": bool(card and card.printed),
            "screenshots": "screenshots" in self._steps,
            "warmup": "warmup" in self._steps,
            "service_links": False,
        }
        if action == "turn" and isinstance(by := parameters[0], int):
            return 0 <= self._reply.turn + by < len(task.sessions)
        return offered.get(action, True) and super().check_action(action, parameters)

    # The prompt and the reply

    def action_turn(self, by: int) -> None:
        self._reply.go_to(self.recipe.task, self._reply.turn + by)
        self._show_prompt()
        self.query_one(PromptView).scroll_home(animate=False)
        self._show_tab(self._tab)
        self.refresh_bindings()

    def action_read(self, pages: int) -> None:
        prompt = self.query_one(PromptView)
        prompt.scroll_relative(y=pages * max(1, prompt.size.height - 1), animate=False)

    def _show_prompt(self) -> None:
        self.query_one(PromptView).show(self.prompt(self._reply.turn))

    def _prompt_notes(self) -> list[str]:
        notes = super()._prompt_notes()
        if "warmup" in self._steps:
            notes.append(f"This task has set-up commands: `{key_name('task.warmup')}` shows them.")
        return notes

    def _pane_title(self, name: str, title: str, program: str) -> str:
        if name in ("prompt", "reply") and (count := len(self.recipe.task.sessions)) > 1:
            return f"{title} {self._reply.turn + 1} of {count}"
        return super()._pane_title(name, title, program)

    # The score

    def on_score_changed(self, message: ScoreChanged) -> None:
        message.prevent_default()
        if not isinstance(card := message.card, TaskScorecard):
            return
        self._newest = card
        if card.grading and self._grades.card:  # a quick grader's score is not held up by a frame
            self.set_timer(STALE_AFTER_S, self._show_newest)
        else:
            self._show_newest()

    def _show_newest(self) -> None:
        card, before = self._newest, self._grades.card
        if card is None or card is before:
            return
        self.query_one(StatusBar).show_score(card)
        self.query_one(TaskChecklist).show(card)
        self.query_one(Summary).show(card, self._files)
        self._list_files(card)
        self._record_best(card)
        if card.failure and not (before and before.failure) and self._tab in ("prompt", "files"):
            self.notify(card.failure, title="No score", severity="error", markup=False)
        if not before or _offers(before) != _offers(card):
            self.refresh_bindings()

    @work(exclusive=True, group="files")
    async def _list_files(self, card: TaskScorecard) -> None:
        with errors_shown(self.app):
            self._files = await asyncio.to_thread(list_files, card, self.job.workspace)
        self.query_one(FileList).show(self._files)
        self.query_one(Summary).show(card, self._files)
        self._show_prompt()

    @work(group="poll")
    async def _poll_files(self) -> None:
        """Rescore when a file changes outside the watched folders."""
        seen = None
        while True:
            began = time.monotonic()
            if (found := await asyncio.to_thread(survey, self.job.workspace)) != seen:
                seen = found
                self._score_watcher.refresh()
            await asyncio.sleep(max(SURVEY_EVERY_S, (time.monotonic() - began) / POLL_CPU_SHARE))

    def _tick(self) -> None:
        """The clock runs until the grader passes the work, even after all the files exist."""
        card = self._grades.card
        solved = card is not None and card.was_graded and card.passed
        self.query_one(StatusBar).show_state((), self._clock.tick(not solved))

    def action_printed(self) -> None:
        if card := self._grades.card:
            self.app.push_screen(ReadingScreen("What the grader printed", CodeView(card.printed)))

    def action_judge(self) -> None:
        self.on_grades_judge_wanted(Grades.JudgeWanted(bool(self.recipe.task.rubric)))

    def on_grades_judge_wanted(self, message: Grades.JudgeWanted) -> None:
        from console.tui.screens.taskfile.rubric import RubricScreen

        if not message.rubric:
            super().action_judge()
            return
        workspace = self.job.workspace
        with errors_shown(self.app):
            self._reply.save()
            screen = RubricScreen(self.recipe.task, workspace, self.recipe.transcript_in(workspace))
            self.app.push_screen(screen, lambda _: self._score_watcher.refresh())

    # The files

    @on(OptionList.OptionSelected, "#files")
    def _file_selected(self) -> None:
        self.action_open_file(False)

    def action_open_file(self, edit: bool) -> None:
        if file := self.query_one(FileList).chosen:
            self.post_message(FileChosen(file.path, edit, file.note))

    async def on_file_chosen(self, chosen: FileChosen) -> None:
        root, shell = self.job.workspace.root, self._terminal.shell
        path = files.located(root, chosen.name)
        if not chosen.edit or os.path.isdir(path) or "*" in path.name:
            await files.view(self.app, path, chosen)
        elif self._terminal.program or not str(path).isprintable():
            external_apps.edit(self.app, path)
        else:
            self.action_tab("terminal")
            folder = shell.folder if shell and shell.alive else str(root)
            self._terminal.run_command(files.edit_command(path, folder))

    def action_reset(self) -> None:
        offer_reset(self.app, self.recipe.task, self.job.workspace, self._clock.reset)

    # The terminal and the steps

    async def _start_shell(self, size: tuple[int, int]) -> "Shell":
        from widgets.terminal.shell import Shell

        if not self._terminal.shell:
            await asyncio.to_thread(self._processes.stop_leftovers)
        if "screenshots" in self._steps and not self._environment:
            # Its windows must open on the display that the screenshots are taken of.
            self._environment = asyncio.get_running_loop().create_future()
            self.engine_thread.perform(self._steps[TERMINAL_STEP])
        environment = await self._environment if self._environment else {}
        return Shell(self._processes, self.job.workspace.root, environment, size)

    def _stop_terminal(self) -> None:
        if self._terminal.shell:
            self._terminal.shell.close()
        self._processes.stop_all()

    async def on_question_asked(self, message: QuestionAsked) -> None:
        if isinstance(message.question, TerminalEnvironment) and self._environment:
            message.prevent_default()
            self._environment.set_result(message.question.variables)
            message.answer.set_result(None)

    async def _end(self, ended: Ended) -> None:
        if ended.step.id != TERMINAL_STEP:
            await super()._end(ended)
        elif self._environment and not self._environment.done():
            self._environment.set_result({})
            self.notify(str(ended.problem), title="No display", severity="warning", markup=False)

    def _run(self, step: Step) -> None:
        if step.id == TERMINAL_STEP:
            self.action_tab("terminal")
        else:
            super()._run(step)

    def action_screenshots(self) -> None:
        self._run(self._steps["screenshots"])

    def action_warmup(self) -> None:
        self._run(self._steps["warmup"])

    async def _set_pane(self, pane: Pane[Any] | None) -> None:
        await super()._set_pane(pane)
        for note in self.query("ScreenshotsPane #where").results(TextBlock):
            note.update(NO_DESKTOP)

    @property
    def quit_warning(self) -> str:
        program = self._terminal.program
        return f"{program} is still running in the terminal. Quitting stops it." if program else ""

    @property
    def work_folder(self) -> Path:
        return self.job.workspace.root


def _asks_a_judge(card: TaskScorecard) -> bool:
    return card.judge_missing or bool(card.basis or card.analysis.judge_keys)


def _offers(card: TaskScorecard) -> tuple[bool, bool]:
    """What decides which keys the footer shows."""
    return bool(card.printed), _asks_a_judge(card)
