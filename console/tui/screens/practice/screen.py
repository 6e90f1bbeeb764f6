"""One exercise after another: answers, hints, the solution, and what comes next."""

import asyncio
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from textual import work
from textual.app import ComposeResult
from textual.content import Content
from textual.screen import Screen
from textual.worker import Worker

from console.tui import external_apps
from console.tui.dialog import Dialog, confirm, errors_shown
from console.tui.screens.practice.view import FEEDBACK, ExerciseView
from console.tui.workers import WorkerOwner
from recipes.core.engine.questions import Option
from recipes.core.grading.scorecard import SYMBOLS
from recipes.core.system.files import read_text, write_atomically
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.core.system.text import printable
from recipes.review.practice.course import Course
from recipes.review.practice.model import ANSWER_LIMIT, Topic
from recipes.review.practice.session import Session
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock


class PracticeScreen(Screen[None], WorkerOwner):
    BINDINGS = bindings("PracticeScreen")
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    PracticeScreen {
        & > #title { padding: 0 1; background: $panel; text-wrap: nowrap; text-overflow: ellipsis; }
        & > #waiting { height: 1fr; padding: 0 4; content-align: center middle; display: none; }
        &.-waiting > #waiting { display: block; }
        &.-waiting > ExerciseView { display: none; }
    }
    """

    def __init__(
        self,
        course: Course,
        cleanup: ExitStack,
        first: tuple[Topic, int] | None = None,
        *,
        stay_on_topic: bool = False,
    ) -> None:
        super().__init__(classes="-waiting")
        self.session: Session | None = None
        self._course = course
        self._environment = course.practice.environment(cleanup)
        self._topic, self._seed = first or course.choose()
        self._stay_on_topic = stay_on_topic
        self._skipped: list[str] = []
        self._view = ExerciseView(course.practice)
        self._preparing = False
        self._checking: Worker[None] | None = None
        # A cancelled exercise must finish cleaning up before the next one starts.
        self._exercise_lock = asyncio.Lock()

    @property
    def exit_message(self) -> str:
        if not self.session or self.session.record.solved:
            return ""
        return f"To come back to this exercise: {self._course.command(self._topic, self._seed)}"

    def compose(self) -> ComposeResult:
        yield TextBlock(id="title")
        yield TextBlock(id="waiting")
        yield self._view
        yield KeyLine()

    def on_mount(self) -> None:
        self._start(self._topic, self._seed)

    def _start(self, topic: Topic, seed: int) -> None:
        self._topic, self._seed = topic, seed
        self.session, self._preparing = None, True
        self.set_focus(None)
        self._wait("Making a fresh exercise, and measuring its target…")
        self._hold_exercise()

    @work(exclusive=True, group="exercise")
    async def _hold_exercise(self) -> None:
        """Keep the exercise open until the next one, or the end, cancels this."""
        warn = partial(self.notify, severity="warning", markup=False)
        try:
            async with self._exercise_lock, self._environment.open(self._topic, self._seed) as made:
                self.session, self._preparing = Session(made, self._course.progress, warn), False
                self.remove_class("-waiting")
                self._view.show(made.exercise, self._welcome())
                self._show_state()
                await asyncio.Future()
        except (Problem, OSError) as error:
            self.session, self._preparing = None, False
            self._wait(
                f"{as_problem(error)}\n\n{key_name('practice.next')} tries another exercise."
            )

    def _wait(self, text: str) -> None:
        self.add_class("-waiting")
        self.query_one("#waiting", TextBlock).update(printable(text))
        self._show_state()

    def _welcome(self) -> str:
        if self._course.practice.edits_code:
            return (
                f"Read the profile, change the program, and check it with "
                f"{key_name('practice.check')}. It must print the same.\n"
                f"{key_name('practice.hint')} gives a hint, and {key_name('practice.solution')} "
                f"the solution. {key_name('practice.open')} opens the flame graph, and "
                f"{key_name('practice.editor')} your own editor.\n"
                f"esc leaves the editor, and {key_name('practice.next_pane')} goes round the panes "
                f"and back. {key_name('practice.topics')} lists the topics and your progress."
            )
        lines = [
            "Find the step that takes the time, type a fix below, and check it with "
            f"{key_name('practice.check')}. Each attempt starts afresh, so nothing can break.",
            f"{key_name('practice.next_pane')} moves the cursor to the other panes, and back.",
            f"{key_name('practice.hint')} gives a hint, and {key_name('practice.solution')} "
            "the solution.",
        ]
        if self._course.practice.no_fix:
            lines.append(
                f"Not every exercise has a fix. To say so, press {key_name('practice.no_fix')}."
            )
        lines.append(f"{key_name('practice.topics')} lists the topics and your progress.")
        if self._view.evidence.CAN_EXPLORE:
            lines.append(f"{key_name('practice.explore')} opens a prompt for experiments.")
        return "\n".join(lines)

    def _show_state(self) -> None:
        solved = bool(self.session and self.session.passed)
        # The topic's name would give the answer away.
        about = [self._topic.title] if solved or self._stay_on_topic else []
        about += [self._topic.level, f"seed {self._seed}", self._course.summary()]
        title = (self._course.practice.title, "bold")
        self.query_one("#title", TextBlock).update(Content.assemble(title, "  ", " · ".join(about)))
        if self._checking:
            prompt = f"Checking… {key_name('practice.cancel')} cancels"
        elif solved:
            prompt = f"Solved. {key_name('practice.next')} starts the next exercise"
        else:
            prompt = f"{key_name('practice.check')} checks it"
        self._view.editor.border_subtitle = prompt
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("next", "topics"):
            return not (self._preparing or self._checking)
        if action == "cancel":
            return self._checking is not None
        can_act = self.session is not None and self._checking is None
        available = {
            "check": can_act,
            "no_fix": can_act and bool(self._course.practice.no_fix),
            "explore": can_act and self._view.evidence.CAN_EXPLORE,
            "open": self.session is not None and self._view.evidence.CAN_OPEN,
            "editor": can_act and self._course.practice.edits_code,
            "flip": self.session is not None and self._view.after is not None,
        }
        if action in ("hint", "solution", "pane", "cycle"):
            return self.session is not None
        return available.get(action, True)

    def action_check(self) -> None:
        if (answer := self._view.editor.text).strip():
            self._submit(answer)
        else:
            self._view.editor.focus()
            self.notify(f"Type a fix first. {key_name('practice.hint')} gives a hint.", timeout=3)

    def action_no_fix(self) -> None:
        self._submit(self._course.practice.no_fix)

    def _submit(self, answer: str) -> None:
        assert self.session
        self._checking = self._check(self.session, answer)
        self._show_state()

    @work(group="check")
    async def _check(self, session: Session, answer: str) -> None:
        with errors_shown(self.app):
            outcome = await session.check(answer)
            quoted = "" if self._course.practice.edits_code else answer
            debrief = session.debrief() if outcome.passed else []
            self._view.feedback.add_outcome(quoted, outcome, debrief)
            self._view.show_measurement(outcome.evidence)
            self._view.show_pane(FEEDBACK)

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.worker is self._checking and event.worker.is_finished:
            self._checking = None
            self._show_state()

    def action_cancel(self) -> None:
        if self._checking and not self._checking.is_cancelled:
            self._checking.cancel()

    def action_hint(self) -> None:
        assert self.session
        shown, total = len(self.session.hints), len(self.session.exercise.hints)
        if shown < total:
            self.session.show_hints(shown + 1)
            hint = Content(self.session.hints[-1])
            self._view.feedback.add_note(f"Hint {shown + 1} of {total}: ", hint)
        else:
            self.notify(f"That was the last. {key_name('practice.solution')} shows the solution.")
        self._view.show_pane(FEEDBACK)

    def action_solution(self) -> None:
        assert self.session
        session = self.session

        def show() -> None:
            session.solution()
            self._view.feedback.add_note("Solution\n", self._view.solution(session.exercise))
            self._view.show_pane(FEEDBACK)

        if session.record.solved or session.record.solution_seen:
            show()
        else:
            text = "The exercise then counts as missed, and its topic comes back soon."
            confirm(self.app, "Show the solution?", text, "Keep trying", "Show it", show)

    def action_next(self) -> None:
        if self._stay_on_topic:
            self._start(*self._course.choose(self._topic.id))
            return
        if not (self.session and self.session.record.when):
            self._skipped.append(self._topic.id)
        self._start(*self._course.choose(self._course.next_topic(self._skipped).id))

    def action_topics(self) -> None:
        def chosen(id: str | None) -> None:
            if id:
                self._stay_on_topic = False
                self._start(*self._course.choose(id))

        options = []
        for topic in self._course.topics:
            mark = self._course.progress.status(topic.id).mark
            label = f"{SYMBOLS[mark] if mark else '·'} {self._course.describe(topic)}"
            options.append(Option(topic.id, label))
        self.app.push_screen(Dialog("Topics", self._course.summary(), options), chosen)

    def action_explore(self) -> None:
        assert self.session
        self._view.evidence.explore(self.session.checker)

    def action_open(self) -> None:
        self._view.evidence.open()

    def action_editor(self) -> None:
        editor = self._view.editor
        with errors_shown(self.app), tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "job.py")
            write_atomically(file, editor.text)
            external_apps.edit(self.app, file)
            editor.replace(read_text(file, ANSWER_LIMIT), (0, 0), editor.document.end)

    def action_pane(self, index: int) -> None:
        self._view.show_pane(index)

    def action_cycle(self) -> None:
        self._view.cycle()

    def action_flip(self) -> None:
        self._view.flip()
