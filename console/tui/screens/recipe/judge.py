"""The judge screen: ask the endpoint about the screenshots, or answer as the operator."""

import asyncio
import hashlib
from collections.abc import Callable
from pathlib import Path

from textual import work
from textual.app import ComposeResult
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList
from textual.worker import get_current_worker

from console.tui import external_apps
from console.tui.dialog import errors_shown
from console.tui.workers import WorkerOwner, in_daemon_thread
from recipes.core.engine.recipe import Job
from recipes.core.grading import verdicts
from recipes.core.grading.verdicts import JudgeRequest, Verdicts
from recipes.core.system.files import write_atomically
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.core.system.text import printable
from recipes.review.scoring import score
from recipes.taskfile.runner import relay
from recipes.tools.judge import endpoint as judge
from recipes.tools.judge.judging import ask_judge, judge_requests
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.marks import mark
from widgets.common.text_block import TextBlock
from widgets.score.judge_request_view import Item, JudgeRequestView
from widgets.steps.status_bar import StatusBar

RESCORE_EVERY_S = 0.3
SOURCE_NAMES = {"operator": "Your own verdict", "simulated": "A simulated verdict"}


class JudgeScreen(Screen[None], WorkerOwner):
    DEFAULT_CSS = """
    JudgeScreen > Static { padding: 0 1; }
    JudgeScreen #instructions { color: $text-muted; }
    JudgeScreen JudgeRequestView { display: none; }
    """
    BINDINGS = bindings("JudgeScreen")

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self._requests: list[JudgeRequest] = []
        self._saved: list[Verdicts | None] = []
        self._own_answers: dict[Item, float] = {}
        """The operator's answers, which count once there is one to every question."""
        self._any_saved = self._asking = False
        self._loading = True
        self._error = ""
        self._endpoint: judge.Endpoint | None = None
        self._no_endpoint = f"No judge is set up. {judge.how_to_configure()}"

    def compose(self) -> ComposeResult:
        yield StatusBar("Vision judge" if self._job.recipe.rubric else "Judge")
        yield TextBlock(id="verdict")
        yield TextBlock(id="instructions")
        yield JudgeRequestView()
        yield KeyLine()

    def on_mount(self) -> None:
        try:
            self._endpoint = judge.configured()
        except Problem as problem:
            self._no_endpoint = " ".join(str(problem).splitlines())
        self._draw()
        self._load()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "ask":
            return bool(self._requests) and not (self._asking or self._job.verdicts)
        if action == "open":
            return self.query_one(JudgeRequestView).picture is not None
        if action == "discard":
            return not self._asking and (self._any_saved or bool(self._own_answers))
        return True

    @work(exclusive=True, group="load")
    async def _load(self) -> None:
        try:
            self._requests = await in_daemon_thread(lambda: judge_requests(self._job))
        except Exception as error:
            self._error = str(as_problem(error))
        self._loading = False
        self._change(lambda: None)
        self.set_focus(self.query_one(OptionList))  # `focus` is deferred, and would miss a key

    def _change(self, change: Callable[[], None]) -> None:
        """Make a change to the saved verdicts, and then show them."""
        workspace = self._job.workspace
        with errors_shown(self.app):
            change()
            given = self._job.verdicts
            self._saved = [given or verdicts.saved_for(workspace, each) for each in self._requests]
        self._any_saved = any(file.exists() for file in verdicts.files(workspace))
        self._own_answers = self._answers("operator")
        self._draw()
        self._rescore()

    @work(exclusive=True, group="score", exit_on_error=False)
    async def _rescore(self) -> None:
        while (card := await in_daemon_thread(lambda: score(self._job))).grading:
            self.query_one(StatusBar).show_score(card)
            await asyncio.sleep(RESCORE_EVERY_S)
        self.query_one(StatusBar).show_score(card)

    def _answers(self, source: str | None = None) -> dict[Item, float]:
        written = self._written
        return {
            (at, key): saved.answers.get(key, 0.0)
            for at, saved in enumerate(self._saved)
            if saved and not saved.failed and source in (None, saved.source)
            if at not in written
            for key in self._requests[at].questions
        }

    @property
    def _written(self) -> dict[int, bool]:
        """The grader's own chat requests, which no yes or no answers, and which have a reply."""
        replied = {
            at
            for at, saved in enumerate(self._saved)
            if saved and saved.source == "judge" and not saved.failed
        }
        return {
            at: at in replied
            for at, request in enumerate(self._requests)
            if isinstance(request, relay.ChatRequest)
        }

    @property
    def _question_count(self) -> int:
        asked = (each for each in self._requests if not isinstance(each, relay.ChatRequest))
        return sum(len(each.questions) for each in asked)

    def on_judge_request_view_answered(self, event: JudgeRequestView.Answered) -> None:
        if self._asking or self._job.verdicts:
            return
        self._own_answers[event.item] = event.answer
        if len(self._own_answers) < self._question_count:
            self._draw()
            return
        judge_results = []
        for at, request in enumerate(self._requests):
            answers = {key: self._own_answers.get((at, key), 0.0) for key in request.questions}
            judge_results.append((request, Verdicts(answers, "vlm", "operator")))
        self._change(lambda: verdicts.save_results(self._job.workspace, judge_results))
        if not self._job.recipe.rubric:
            self._load()  # a task file's grader may ask something else after a no

    @work(exclusive=True, group="ask")
    async def action_ask(self) -> None:
        if not (endpoint := self._endpoint):
            self.notify(self._no_endpoint, severity="warning", markup=False, timeout=10)
            return
        worker = get_current_worker()

        def ask(request: JudgeRequest) -> Verdicts:
            if worker.is_cancelled:
                raise Problem("The operator stopped asking.")
            return relay.ask(endpoint, request)

        self._asking = True
        self._draw()
        try:
            judge_results = await in_daemon_thread(lambda: ask_judge(self._job, ask))
        except Exception as error:
            self._asking = False
            self.notify(str(as_problem(error)), severity="error", markup=False, timeout=10)
            self._draw()
        else:
            self._asking, self._requests = False, [request for request, _ in judge_results]
            self._change(lambda: verdicts.save_results(self._job.workspace, judge_results))

    def action_back(self) -> None:
        if not self._asking:
            self.dismiss()
            return
        self.workers.cancel_group(self, "ask")
        self._asking = False
        self._draw()

    def action_discard(self) -> None:
        self._change(lambda: verdicts.discard(self._job.workspace))

    def action_open(self) -> None:
        if not (shown := self.query_one(JudgeRequestView).picture):
            return
        name, picture = shown
        path = self._job.workspace.results / name
        if not path.is_file():  # the grader made it, or took it from another folder
            copy = hashlib.sha256(picture).hexdigest()[:12] + (Path(name).suffix or ".png")
            path = self._job.workspace.private_dir / "judged" / copy
            write_atomically(path, picture)
        external_apps.view(self.app, path)

    def _draw(self) -> None:
        self.query_one("#verdict", TextBlock).update(self._verdict_line())
        self.query_one("#instructions", TextBlock).update(printable(self._instructions()))
        answers = self._own_answers or self._answers()
        self.query_one(JudgeRequestView).show(self._requests, answers, self._written)
        self.refresh_bindings()

    def _verdict_line(self) -> Content:
        if self._loading:
            return Content("◌ Finding what the grader would show its judge…")
        if self._asking and self._endpoint:
            name = printable(self._endpoint.name)
            return Content(f"◌ Asking {name}… {key_name('judge.back')} stops.")
        if self._error:
            return mark("fail") + f" {printable(self._error)}"
        if not self._requests:
            return mark("unjudged") + (
                " The grader has nothing to show a judge. If the task has screenshots, go back "
                f"with {key_name('judge.back')} and take them."
            )
        if 0 < len(self._own_answers) < self._question_count:
            done = f"{len(self._own_answers)} of {self._question_count}"
            return mark("partial") + f" You have answered {done}. It counts once all are answered."
        given = [each for each in self._saved if each]
        if failed := next((each for each in given if each.failed), None):
            return mark("fail") + (
                f" The judge failed: {printable(failed.note) or 'it gave no answer'}. The score "
                f"above is what the grader then gives. {key_name('judge.discard')} discards it."
            )
        if len(given) < len(self._requests):
            lapsed = " The verdict lapsed when what the judge is shown changed."
            return mark("unjudged") + (lapsed if self._any_saved else " Not judged yet.")
        first = given[0]
        if not self._question_count:
            if not all(self._written.values()):
                return mark("unjudged") + " Not judged yet."
            return mark("pass") + printable(f" The grader has the replies of {first.note}.")
        source = SOURCE_NAMES.get(first.source) or f"The verdict of {first.note or 'the judge'}"
        yes = sum(answer >= 1 for answer in self._answers().values())
        status = mark("pass" if yes == self._question_count else "partial" if yes else "fail")
        return status + printable(f" {source}: yes to {yes} of {self._question_count}.")

    def _instructions(self) -> str:
        if self._job.verdicts:
            return "These answers were given with --verdicts. Start without it to change them."
        if not self._requests:
            return ""
        answer = f"{key_name('judge.yes')} and {key_name('judge.no')}"
        own = f"Answer yourself with {answer}: the score is then labelled as yours."
        if not self._question_count:
            own = "This grader wants written replies, which only a judge model can give."
        if not self._endpoint:
            return f"{own}\n{self._no_endpoint}"
        return f"{key_name('judge.ask')} sends these to {self._endpoint.name}.\n{own}"
