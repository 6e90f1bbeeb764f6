"""The debrief, on the whole screen."""

from collections.abc import Iterator, Sequence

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
from recipes.postgres.diagnosis.model import Trial
from recipes.postgres.plans.units import counted, duration, printable
from recipes.postgres.steps.support.debrief import Debrief, QueryDebrief
from recipes.postgres.teaching.hints import LAST_HINT
from recipes.postgres.teaching.predictions import Answer
from recipes.postgres.teaching.reasons import why_slow
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.marks import mark
from widgets.common.text_block import TextBlock
from widgets.steps.status_bar import StatusBar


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

    def __init__(self, job: Job, card: Scorecard | None) -> None:
        super().__init__()
        self._job, self._card = job, card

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
        page = self.query_one(VerticalScroll)
        try:
            debrief = await in_daemon_thread(lambda: Debrief.of(self._job.workspace))
        except (Problem, OSError) as error:
            await page.mount(TextBlock(printable(str(as_problem(error)))))
        else:
            await page.mount_all(_page(debrief, self._card.warnings if self._card else ()))


def _page(debrief: Debrief, warnings: Sequence[str]) -> Iterator[Widget]:
    finished = [each for each in debrief.queries if each.finished]
    if finished:
        yield _heading("What the grader passes, and a reviewer would not")
        objections = [*debrief.objections(), *warnings]
        yield from (_row("!", text).add_class("objection") for text in objections)
        if not objections:
            yield TextBlock("Nothing was found.")
    else:
        yield _heading("Nothing to look back on yet")
        yield TextBlock('Each query appears here once you have done it in "Find bottlenecks".')
    for each in finished:
        yield _heading(f"{each.case.query.id} · {each.case.query.title}")
        yield from (_row(label, value) for label, value in _query_rows(each))
    if finished and (left := [q.case.query.id for q in debrief.queries if not q.finished]):
        yield _heading(f"Still to do: {', '.join(left)}")
    yield _heading("The next time, without the console")
    for label, text in guides("postgres-method").items():
        yield _row(label.capitalize(), text)


def _query_rows(query: QueryDebrief) -> Iterator[tuple[str, Content | str]]:
    case, plan = query.case, query.case.plan
    slow = plan.bottleneck or plan.root
    total = duration(plan.execution_time_ms or 0)
    yield "Slow", f"{slow.label}, with {plan.share(slow) or 0:.0%} of {total}."
    yield "Why", why_slow(plan, slow)
    if query.answers:
        yield "Answers", _answers(query.answers)
    for number, trial in enumerate(case.trials):
        yield "" if number else "Tried", _attempt(trial)
    result = case.accepted_ddl or "No index was recorded."
    if query.change:
        result += f"\nWith every index built: {query.change.outcome}."
    helped = bool(query.change or query.accepted) and case.accepted_ddl and not query.shortfall
    yield "Worked" if helped else "Result", Content("\n").join(map(_text, result.splitlines()))
    if query.shortfall and case.proposal and case.proposal.ddl:
        yield "Advisor", case.proposal.ddl
    levels = ", ".join(str(hint.level) for hint in case.hints)
    used = f"{counted(len(case.hints), 'hint')} (step {levels} of {LAST_HINT})"
    yield "Hints", used if case.hints else "None"


def _answers(answers: Sequence[Answer]) -> Content:
    """Each topic, with a mark for each answer to it."""
    topics = dict.fromkeys(each.topic for each in answers)
    return Content("   ").join(
        Content.assemble(
            f"{topic} ", *(mark("pass" if a.right else "fail") for a in answers if a.topic is topic)
        )
        for topic in topics
    )


def _attempt(trial: Trial) -> Content:
    diagnosis = trial.diagnosis
    text = diagnosis.text
    if diagnosis.status == "pass" and trial.after_ms is not None:
        text = f"{duration(trial.before_ms or 0)} → {duration(trial.after_ms)}"
    return Content.assemble(
        mark(trial.diagnosis.status),
        f" {printable(trial.ddl)}\n",
        (printable(text), "$foreground 65%"),
    )


def _text(text: str) -> Content:
    return Content(printable(text))


def _heading(text: str) -> Widget:
    return TextBlock(_text(text)).add_class("heading")


def _row(label: str, value: Content | str) -> Widget:
    return Horizontal(
        TextBlock(label).add_class("label"),
        TextBlock(_text(value) if isinstance(value, str) else value).add_class("value"),
    )
