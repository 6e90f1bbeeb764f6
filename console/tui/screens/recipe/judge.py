"""Having the pictures judged by the endpoint, or judging them as the operator."""

import asyncio
import hashlib
from collections.abc import Callable
from pathlib import Path

from textual import work
from textual.app import ComposeResult
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList, Static
from textual.worker import get_current_worker

from console.tui import external_apps
from console.tui.threads import in_daemon_thread
from recipes.core.engine.recipe import Job
from recipes.core.grading import verdicts
from recipes.core.grading.verdicts import JudgeRequest, Verdicts
from recipes.core.system.files import write_atomically
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.core.system.text import printable
from recipes.review.scoring import score
from recipes.tools.judge import endpoint as judge
from recipes.tools.judge.judging import ask_judge, judge_requests
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.marks import mark
from widgets.score.judge_request_view import Item, JudgeRequestView
from widgets.steps.status_bar import StatusBar

RESCORE_EVERY_S = 0.3
WHOSE = {"operator": "Your own verdict", "simulated": "A simulated verdict"}


class JudgeScreen(Screen[None]):
    DEFAULT_CSS = """
    JudgeScreen > Static { padding: 0 1; }
    JudgeScreen #ways { color: $text-muted; }
    JudgeScreen JudgeRequestView { display: none; }
    """
    BINDINGS = bindings("JudgeScreen")

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self._inquiries: list[JudgeRequest] = []
        self._kept: list[Verdicts | None] = []
        self._mine: dict[Item, float] = {}
        """The operator's answers, which count once there is one to every question."""
        self._any_kept = self._asking = False
        self._loading = True
        self._trouble = ""
        self._endpoint: judge.Endpoint | None = None
        self._no_endpoint = f"No judge is set up. {judge.how_to_configure()}"

    def compose(self) -> ComposeResult:
        yield StatusBar("Vision judge")
        yield Static(id="verdict")
        yield Static(id="ways", markup=False)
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
            return bool(self._inquiries) and not (self._asking or self._job.verdicts)
        if action == "open":
            return self.query_one(JudgeRequestView).picture is not None
        return action != "discard" or (not self._asking and (self._any_kept or bool(self._mine)))

    @work(exclusive=True, group="load")
    async def _load(self) -> None:
        try:
            self._inquiries = await in_daemon_thread(lambda: judge_requests(self._job))
        except Exception as error:
            self._trouble = str(as_problem(error))
        self._loading = False
        self._change(lambda: None)
        self.query_one(OptionList).focus()

    def _change(self, change: Callable[[], None]) -> None:
        """Change what is kept, and show it as it then is."""
        workspace = self._job.workspace
        try:
            change()
            given = self._job.verdicts
            self._kept = [given or verdicts.saved_for(workspace, each) for each in self._inquiries]
        except (Problem, OSError) as error:
            self.notify(str(as_problem(error)), severity="error", markup=False)
        self._any_kept = any(file.exists() for file in verdicts.files(workspace))
        self._mine = self._answers("operator")
        self._draw()
        self._rescore()

    @work(exclusive=True, group="score", exit_on_error=False)
    async def _rescore(self) -> None:
        while (card := await in_daemon_thread(lambda: score(self._job))).grading:
            self.query_one(StatusBar).show_score(card)
            await asyncio.sleep(RESCORE_EVERY_S)
        self.query_one(StatusBar).show_score(card)

    def _answers(self, source: str | None = None) -> dict[Item, float]:
        return {
            (at, key): kept.answers.get(key, 0.0)
            for at, kept in enumerate(self._kept)
            if kept and not kept.failed and source in (None, kept.source)
            for key in self._inquiries[at].questions
        }

    @property
    def _question_count(self) -> int:
        return sum(len(each.questions) for each in self._inquiries)

    def on_inquiry_view_answered(self, event: JudgeRequestView.Answered) -> None:
        if self._asking or self._job.verdicts:
            return
        self._mine[event.item] = event.answer
        if len(self._mine) < self._question_count:
            self._draw()
            return
        judge_results = [
            (
                each,
                Verdicts({key: self._mine[at, key] for key in each.questions}, "vlm", "operator"),
            )
            for at, each in enumerate(self._inquiries)
        ]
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
            return endpoint.ask(request)

        self._asking = True
        self._draw()
        try:
            judge_results = await in_daemon_thread(lambda: ask_judge(self._job, ask))
        except Exception as error:
            self._asking = False
            self.notify(str(as_problem(error)), severity="error", markup=False, timeout=10)
            self._draw()
        else:
            self._asking, self._inquiries = False, [request for request, _ in judge_results]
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
        self.query_one("#verdict", Static).update(self._standing())
        self.query_one("#ways", Static).update(printable(self._ways()))
        self.query_one(JudgeRequestView).show(self._inquiries, self._mine or self._answers())
        self.refresh_bindings()

    def _standing(self) -> Content:
        if self._loading:
            return Content("◌ Finding what the grader would show its judge…")
        if self._asking and self._endpoint:
            name = printable(self._endpoint.name)
            return Content(f"◌ Asking {name}… {key_name('judge.back')} stops.")
        if self._trouble:
            return mark("fail") + f" {printable(self._trouble)}"
        if not self._inquiries:
            return mark("unjudged") + (
                " The grader has nothing to show a judge. If the task has pictures, go back with "
                f"{key_name('judge.back')} and take them."
            )
        if 0 < len(self._mine) < self._question_count:
            done = f"{len(self._mine)} of {self._question_count}"
            return mark("partial") + f" You have answered {done}. It counts once all are answered."
        given = [each for each in self._kept if each]
        if failed := next((each for each in given if each.failed), None):
            return mark("fail") + (
                f" The judge failed: {printable(failed.note) or 'it gave no answer'}. The score "
                f"above is what the grader then gives. {key_name('judge.discard')} discards it."
            )
        if len(given) < len(self._inquiries):
            lapsed = " The verdict lapsed when what the judge is shown changed."
            return mark("unjudged") + (lapsed if self._any_kept else " Not judged yet.")
        whose = WHOSE.get(given[0].source) or f"The verdict of {given[0].note or 'the judge'}"
        yes = sum(answer >= 1 for answer in self._answers().values())
        status = mark("pass" if yes == self._question_count else "partial" if yes else "fail")
        return status + printable(f" {whose}: yes to {yes} of {self._question_count}.")

    def _ways(self) -> str:
        if self._job.verdicts:
            return "These answers were given with --verdicts. Start without it to change them."
        if not self._inquiries:
            return ""
        answer = f"{key_name('judge.yes')} and {key_name('judge.no')}"
        own = f"Answer yourself with {answer}: the score is then labelled as yours."
        if not self._endpoint:
            return f"{own}\n{self._no_endpoint}"
        return f"{key_name('judge.ask')} sends these to {self._endpoint.name}.\n{own}"
