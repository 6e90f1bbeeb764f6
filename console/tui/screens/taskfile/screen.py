"""The console on a task file."""

from contextlib import ExitStack
from functools import partial

from console.tui.dialog import confirm, errors_shown
from console.tui.messages import ScoreChanged
from console.tui.screens.recipe.screen import RecipeScreen
from console.tui.screens.taskfile.pages import Consent, GraderScreen, ReadingScreen
from recipes.core.engine.recipe import Job
from recipes.core.grading.scorecard import Scorecard
from recipes.core.workspace.workspace import TASK_WORKSPACE
from recipes.taskfile.benchmark import best_scores
from recipes.taskfile.recipe import recipe_of, with_background_grading
from recipes.taskfile.runner import consent
from widgets.common.document import CodeView, Document
from widgets.common.keys import bindings


class TaskFileScreen(RecipeScreen):
    """A recipe's screen, with the file's prompt, reference solution and grader at hand."""

    BINDINGS = bindings("TaskFileScreen")

    def __init__(self, job: Job, cleanup: ExitStack) -> None:
        super().__init__(
            with_background_grading(job, lambda: self._score_watcher.refresh()), cleanup
        )
        self.recipe = recipe_of(job)

    def on_score_changed(self, message: ScoreChanged) -> None:
        self._record_best(message.card)

    def _record_best(self, card: Scorecard) -> None:
        best_scores.record(self.recipe.task, card, self.job.workspace.root, self._clock.used_s)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "grader":
            return not self.pane and bool(self.recipe.task.grader)
        if action == "solution":
            return bool(self.recipe.task.solution)
        return super().check_action(action, parameters)

    def prompt(self, turn: int = 0) -> str:
        """One of the task's prompts, under notes on how this workspace differs from it."""
        sessions = self.recipe.task.sessions
        session, notes = sessions[min(turn, len(sessions) - 1)], self._prompt_notes()
        if turn and session.is_new:
            notes.append("A new session: an agent would not remember the earlier prompts.")
        prompt = session.prompt.removesuffix("\n\n---") or "The prompt is empty."
        return f"> {' '.join(notes)}\n\n{prompt}" if notes else prompt

    def _prompt_notes(self) -> list[str]:
        notes = []
        task, workspace = self.recipe.task, self.job.workspace
        if str(TASK_WORKSPACE) in task.all_prompts and workspace.root != TASK_WORKSPACE:
            notes.append(f"Here `{TASK_WORKSPACE}` is `` {workspace.root} ``.")
        if missing := self.recipe.missing_inputs(workspace):
            notes.append(f"Not in the workspace yet: {', '.join(f'`{n}`' for n in missing[:5])}.")
        return notes

    def action_prompt(self) -> None:
        self.app.push_screen(ReadingScreen("Prompt", Document(self.prompt())))

    def action_solution(self) -> None:
        page = ReadingScreen("Reference solution", Document(self.recipe.task.solution))
        text = "This is how the task's author solved it. A solver is not meant to see it."
        show = partial(self.app.push_screen, page)
        confirm(self.app, "Reference solution", text, "Keep it hidden", "Show it", show)

    def action_grader(self) -> None:
        task = self.recipe.task

        def decided(answer: Consent | None) -> None:
            with errors_shown(self.app):
                if answer == "code":
                    consent.give(task)
                elif answer == "file":
                    consent.trust_file(task)
            self._score_watcher.refresh()
            self.refresh_bindings()

        if task.grader and consent.is_needed(task):
            self.app.push_screen(GraderScreen(task, task.grader), decided)
        elif task.grader:
            code = CodeView(task.grader.text, task.grader.line)
            self.app.push_screen(ReadingScreen("The task's grader", code))
