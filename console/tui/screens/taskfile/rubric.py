"""A task's judge rubric: pick a level for each criterion, or ask the configured judge."""

from functools import partial

from textual import work
from textual.app import ComposeResult
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList

from console.tui.dialog import errors_shown
from console.tui.workers import WorkerOwner, in_daemon_thread
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.core.system.text import printable
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.grading.rubric_judge import judge_rubric
from recipes.taskfile.grading.rubric_scores import (
    RubricScores,
    discard_scores,
    load_scores,
    save_operator_scores,
)
from recipes.taskfile.grading.scores import shown
from recipes.taskfile.grading.task_card import OPERATOR_BASIS
from recipes.taskfile.reading.judge_rubric import Level
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.transcript import Transcript
from recipes.tools.judge import endpoint as judge
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock
from widgets.task.lines import FittedRows, wrapped

PLAIN_LEVELS = (Level(1, "Met"), Level(0.5, "Partly met"), Level(0, "Not met"))


class RubricScreen(Screen[None], WorkerOwner):
    DEFAULT_CSS = """
    RubricScreen TextBlock { padding: 0 1; max-height: 7; }
    RubricScreen FittedRows#levels {
        height: 1fr; max-height: 100%; border: round $primary !important; padding: 0 1 !important;
    }
    RubricScreen FittedRows > .option-list--option-disabled { color: $text-primary; }
    """
    BINDINGS = bindings("RubricScreen")

    def __init__(self, task: Task, workspace: Workspace, transcript: Transcript) -> None:
        super().__init__()
        self._rubric = task.rubric
        self._attempt = (task, workspace, transcript)
        self._given = RubricScores((None,) * len(task.rubric))
        self._news = ""
        self._asking = False
        self._rows = [
            (number, level)
            for number, criterion in enumerate(task.rubric)
            for level in (None, *(criterion.levels or PLAIN_LEVELS))
        ]

    def compose(self) -> ComposeResult:
        yield TextBlock()
        yield FittedRows(id="levels")
        yield KeyLine()

    def on_mount(self) -> None:
        self.query_one(FittedRows).border_title = "LLM Judge Rubric"
        self._load()

    def _load(self) -> None:
        with errors_shown(self.app):
            self._given = load_scores(*self._attempt)
        given, total = self._given, self._given.total(self._attempt[0])
        if total is None:
            done = sum(score is not None for score in given.scores)
            lapsed = " The earlier scores lapsed when the work changed." if given.lapsed else ""
            head = f"? Unjudged: {done} of {len(self._rubric)} criteria scored.{lapsed}"
        else:
            by = f"judged by {given.judge}" if given.judge else OPERATOR_BASIS
            head = f"Rubric score {shown(float(total))} ({by})"
        advice = f"Pick a level for each, or press {key_name('rubric.ask')} to ask the judge."
        more = printable(self._news or given.notes or advice)
        self.query_one(TextBlock).update(Content.assemble((printable(head), "bold"), "\n", more))
        self.query_one(FittedRows).show_rows(
            lambda width: [(self._row(n, level, width), not level) for n, level in self._rows]
        )

    def _row(self, number: int, level: Level | None, width: int) -> Content:
        criterion, score = self._rubric[number], self._given.scores[number]
        if level:
            sign = ("●", "bold $text-success") if score == level.score else ("○", "dim")
            lead = Content.assemble(" ", sign, f" {level.score:.2f}  ")
            return Content("\n").join(wrapped(level.text, width, lead))
        result = "?" if score is None else shown(float(score))
        title = f"{criterion.name} · weight {criterion.weight:.0%} · {result}"
        return Content("\n").join(wrapped(f"\n{title}" if number else title, width))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        number, level = self._rows[event.option_index]
        if not level or self._asking:
            return
        # The operator's verdict must not borrow a judge's scores.
        scores = [None if self._given.judge else each for each in self._given.scores]
        scores[number] = level.score
        with errors_shown(self.app):
            save_operator_scores(*self._attempt, scores)
        self._news = ""
        self._load()
        if None in scores:
            event.option_list.highlighted = self._rows.index((scores.index(None), None)) + 1

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (self._asking and action in ("ask", "discard"))

    def action_pick(self) -> None:
        self.query_one(FittedRows).action_select()

    def action_discard(self) -> None:
        with errors_shown(self.app):
            discard_scores(*self._attempt[:2])
        self._load()

    @work
    async def action_ask(self) -> None:
        try:
            if not (endpoint := judge.configured()):
                raise Problem("No judge is set up.", judge.how_to_configure())
            self._asking, self._news = True, f"Asking {endpoint.name}…"
            self._load()
            await in_daemon_thread(partial(judge_rubric, *self._attempt, endpoint))
            self._news = ""
        except (Problem, OSError) as error:
            self._news = str(as_problem(error))
        self._asking = False
        self._load()
