"""The demo of any task file."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from textual import events, work
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from console.tui.screens.demo.frame import SANDBOX, SCENARIOS, TOUR, DemoFrame
from console.tui.screens.taskfile.pages import ReadingScreen
from console.tui.workers import in_daemon_thread
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.review.demo.playing import ScenarioResult
from recipes.taskfile.demo import changes, scenarios, tour
from recipes.taskfile.demo.key_breakers import key_breakers
from recipes.taskfile.demo.lines import Line
from recipes.taskfile.demo.sandbox import TaskChange, TaskSandbox, moved_keys
from recipes.taskfile.grading.task_card import TaskScorecard
from widgets.common.document import CodeView, Document
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.demo.change_list import ChangeList
from widgets.demo.scenario_view import ScenarioView
from widgets.demo.tour_page import TourPage
from widgets.steps.status_bar import StatusBar
from widgets.task.checklist import TaskChecklist
from widgets.task.explanation import ExplanationView

T = TypeVar("T")

WAITING = TaskChange("Running the grader…", "This takes as long as a few runs of it.", (), None)
AUDITING = TaskChange("Auditing the grader…", "It is being run on many kinds of work.", (), None)
NO_GRADER = TaskChange("No grader has run", "So no score can move here.", (), None)
NO_FAULT = TaskChange("No fault was proved", "The tour's last page says what was tried.", (), None)
UNSOLVED = "This starts from the untouched inputs. With -w SOLVED you can break right work."
NO_REPLY = "The grader also reads the solver's reply, which --reply FILE gives."


class TaskDemoScreen(DemoFrame[TaskChange]):
    BINDINGS = bindings("TaskDemoScreen")

    def __init__(self, sandbox: TaskSandbox, *, from_list: bool = False) -> None:
        super().__init__(sandbox, from_list=from_list)
        self.sandbox = sandbox
        self._pages = {tour.ASKS: tour.first_page(sandbox.task)}
        can_grade = sandbox.can_grade
        self._rows: dict[int, Sequence[TaskChange]] = {
            TOUR: [TaskChange(title, "") for title in tour.titles(sandbox.task)],
            SANDBOX: [WAITING if can_grade else NO_GRADER],
            SCENARIOS: [AUDITING if can_grade else NO_GRADER],
        }

    def compose(self) -> ComposeResult:
        own = self.sandbox.source
        source = f" on a copy of {own.name}" if own else ""
        yield StatusBar(f"{self.sandbox.task.name} · demo{source}")
        yield TabLine(id="tabs")
        with Vertical(id="top"):
            yield ChangeList(id="changes")
            yield TourPage()
            yield ScenarioView()
        with Horizontal(id="grades"):
            yield TaskChecklist()
            yield ExplanationView()
        yield KeyLine()

    def on_mount(self) -> None:
        self.query_one(TaskChecklist).border_title = "Checklist"
        self.action_tab(TOUR)
        self._play((), None)
        self._prepare()

    @work
    async def _prepare(self) -> None:
        """The quickest first, so that the tour can be read while the audit runs."""
        sandbox = self.sandbox
        self._pages |= await self._compute(partial(tour.pages, sandbox)) or {}
        self._draw()
        if sandbox.can_grade:
            self._fill_sandbox()
        weak = await self._compute(partial(scenarios.weak_spots, sandbox)) or []
        if audit := await self._compute(sandbox.audit):
            self._pages[tour.FAULTS] = tour.faults_page(sandbox, audit, weak)
            if sandbox.can_grade:
                faults = [*scenarios.faults(audit.findings), *weak]
                self._set_rows(SCENARIOS, faults or [NO_FAULT])
            self._draw()

    @work
    async def _fill_sandbox(self) -> None:
        if not (usual := await self._compute(partial(changes.usual_changes, self.sandbox))):
            return
        self._set_rows(SANDBOX, usual)
        if found := await self._compute(partial(key_breakers, self.sandbox)):
            # Rows must not move under someone who is choosing among them.
            in_use = self._tab == SANDBOX or self._cursors[SANDBOX]
            self._set_rows(SANDBOX, [*usual, *found] if in_use else [*found, *usual])

    async def _compute(self, work: Callable[[], T]) -> T | None:
        try:
            return await in_daemon_thread(work)
        except (Problem, OSError) as error:
            self.notify(str(as_problem(error)), severity="error", timeout=30, markup=False)
            return None

    def _set_rows(self, tab: int, rows: Sequence[TaskChange]) -> None:
        self._rows[tab] = rows
        if tab == self._tab:
            self._move_to(self._cursors[tab])

    @property
    def _listed(self) -> Sequence[TaskChange]:
        return self._rows[self._tab]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "grader":
            return self.sandbox.task.grader is not None
        return super().check_action(action, parameters)

    def action_tab(self, tab: int) -> None:
        self.set_class(tab == TOUR, "-touring")
        super().action_tab(tab)
        if tab == TOUR:
            self._play((), None)

    def _go_on(self) -> None:
        page = self.query_one(TourPage)
        if self._tab == TOUR and page.has_more:
            self.action_read(1)
        else:
            super()._go_on()

    def action_read(self, pages: int) -> None:
        view = self.query_one(TourPage) if self._tab == TOUR else self.query_one(ScenarioView)
        rows = pages * max(1, view.scrollable_content_region.height - 2)
        view.scroll_relative(y=rows, animate=False, immediate=True)

    def action_prompt(self) -> None:
        self.app.push_screen(ReadingScreen("Prompt", Document(self.sandbox.task.all_prompts)))

    def action_grader(self) -> None:
        if grader := self.sandbox.task.grader:
            code = CodeView(grader.text, grader.line)
            self.app.push_screen(ReadingScreen("The task's grader", code))

    def _toggle(self, change: TaskChange) -> None:
        if change.edits:
            super()._toggle(change)

    def _play_chosen(self) -> None:
        if self._tab == SCENARIOS:
            chosen = self._chosen
            self.query_one(ScenarioView).show(None)
            self._play([chosen] if chosen.edits else (), chosen.against)

    def _describe(self, note: str = "") -> None:
        chosen = self._chosen
        if self._tab == TOUR:
            place = f"{self._cursors[TOUR] + 1} of {len(self._listed)} · {chosen.title}"
            following = [each.title for each in self._listed[self._cursors[TOUR] + 1 :]]
            page, go = self.query_one(TourPage), key_name("demo.go")
            page.show(place, self._page(chosen.title), go, next(iter(following), "The sandbox"))
            return
        hint = self._hint() if self._tab == SANDBOX and chosen.edits and not self._applied else ""
        self.query_one(ScenarioView).describe(
            chosen.title, chosen.text, [note or hint or self._faulty_line(chosen)]
        )

    def _faulty_line(self, change: TaskChange) -> str:
        """A narrow screen needs the room for what happened."""
        grader = self.sandbox.task.grader
        if not grader or change.line < grader.line or self.has_class("-narrow"):
            return ""
        found = grader.text.split("\n")[change.line - grader.line :]
        return f"\n\n{change.line}  {found[0].strip()[:300]}" if found else ""

    def _page(self, title: str) -> list[Line]:
        waiting = AUDITING if title == tour.FAULTS else WAITING
        lines = self._pages.get(title) or [Line("note", waiting.title)]
        if title == tour.FAULTS and self._rows[SCENARIOS][0].edits:
            hint = Line("note", f"Press {key_name('demo.scenarios')} to see each one happen.")
            return [*lines[:2], hint, *lines[2:]]
        return lines

    def _hint(self) -> str:
        if not self.sandbox.is_solved:
            return UNSOLVED
        card = self.query_one(TaskChecklist).card
        lacks_reply = card and card.analysis.reads_reply and not self.sandbox.start.reply
        return NO_REPLY if lacks_reply else ""

    def _show_card(self, result: ScenarioResult, error_text: str) -> None:
        card, before = result.card, result.before
        assert isinstance(card, TaskScorecard) and isinstance(before, TaskScorecard)
        checklist = self.query_one(TaskChecklist)
        checklist.show(card)
        # The explanation is of the key that has just moved.
        about = [change.key for change in self._playing[0][-1:] if change.key]
        moved = moved_keys(before, card)
        if self._tab == SANDBOX:
            about = [key for key in about if key in moved]
        keys = [key for key in (*about, *moved) if key in card.scores]
        if keys and not card.failure:
            checklist.go_to_key(keys[0])
        self._describe(error_text)

    def on_task_checklist_moved(self) -> None:
        checklist = self.query_one(TaskChecklist)
        if checklist.card:
            view = self.query_one(ExplanationView)
            view.show(checklist.card, checklist.entry, spoilers=True)

    def on_resize(self, event: events.Resize) -> None:
        self.call_after_refresh(self.query_one(ChangeList).scroll_to_highlight)
