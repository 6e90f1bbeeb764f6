"""The `grade` function of a task file's recipe. It follows the file as its author saves it."""

from collections.abc import Callable
from dataclasses import replace

from recipes.core.grading import verdicts as kept_verdicts
from recipes.core.grading.results import Results
from recipes.core.grading.rubric import Rubric
from recipes.core.grading.scorecard import Scorecard
from recipes.core.grading.verdicts import Verdicts
from recipes.core.system.problems import BadInput
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.explain.analysis import Analysis
from recipes.taskfile.grading import scorecards
from recipes.taskfile.grading.attempt import Attempt
from recipes.taskfile.grading.background import BackgroundGrader
from recipes.taskfile.grading.live import LiveScore, follow_files
from recipes.taskfile.grading.rubric_scores import scores_file
from recipes.taskfile.reading.reader import Task, as_it_is_now
from recipes.taskfile.reading.transcript import Transcript
from recipes.taskfile.runner import consent
from recipes.taskfile.runner.grader import Failure, Graded, run_grader
from recipes.taskfile.workspace.replies import stored_transcript


class Scorer:
    """With `on_ready`, it never waits for the grader, and calls that when there is news."""

    def __init__(self, task: Task, on_ready: Callable[[], None] | None) -> None:
        self._on_ready = on_ready
        self._following = False
        self._take(task)

    def _take(self, task: Task) -> None:
        self._task = task

    def _refresh(self, workspace: Workspace) -> str:
        """Read the task file again if it was saved. Gives the reason if it can't be read."""
        if self._on_ready and not self._following:
            self._following = True
            follow_files(self, [self._task.path, scores_file(workspace)], self._on_ready)
        try:
            if (task := as_it_is_now(self._task)) != self._task:
                self._take(task)
        except BadInput as problem:
            return " ".join(str(problem).splitlines())
        return ""


class TaskScorer(Scorer):
    """Scores by the file's own grader and rubric."""

    def __init__(
        self,
        task: Task,
        transcript: Transcript | None = None,
        on_ready: Callable[[], None] | None = None,
    ) -> None:
        """No transcript means the operator's stored replies."""
        self._transcript = transcript
        super().__init__(task, on_ready)

    def _take(self, task: Task) -> None:
        super()._take(task)
        given = self._transcript

        def attempt(workspace: Workspace, verdicts: Verdicts | None) -> Attempt:
            said = stored_transcript(task, workspace) if given is None else given
            return Attempt(task, workspace, said, verdicts)

        self._attempt = attempt
        self._live = LiveScore(attempt, self._on_ready) if self._on_ready else None

    def card(self, results: Results, verdicts: Verdicts | None) -> Scorecard:
        unreadable = self._refresh(results.workspace)
        if self._live and not unreadable:
            return self._live.card(results.workspace, verdicts)
        attempt = self._attempt(results.workspace, verdicts)
        if unreadable:
            return attempt.card(Graded(failure=Failure(unreadable)), Analysis())
        return attempt.score()


class BuiltInScorer(Scorer):
    """Scores by a built-in rubric, and warns if the file's own grader says something else."""

    def __init__(
        self, task: Task, rubric: Rubric, on_ready: Callable[[], None] | None = None
    ) -> None:
        self._rubric = rubric
        super().__init__(task, on_ready)

    def _take(self, task: Task) -> None:
        super()._take(task)
        # In the background it must not slow the work that the steps are timing.
        niceness = 10 if self._on_ready else 0

        def grade(workspace: Workspace, verdicts: Verdicts | None) -> Graded:
            judge = (lambda _: verdicts) if verdicts else None
            return run_grader(task, workspace, judge, niceness=niceness)

        self._grade = grade
        on_ready = self._on_ready
        self._live = BackgroundGrader(grade, on_ready, journal=False) if on_ready else None

    def card(self, results: Results, verdicts: Verdicts | None) -> Scorecard:
        unreadable = self._refresh(results.workspace)
        card = self._rubric.grade(results, verdicts)
        if unreadable:
            return replace(card, warnings=(unreadable, *card.warnings))
        if card.unread:
            return card
        allowed = not consent.is_needed(self._task)
        result = self._own_result(results, verdicts) if allowed and self._task.grader else None
        return scorecards.compared(self._task, card, result, allowed=allowed)

    def _own_result(self, results: Results, verdicts: Verdicts | None) -> Graded | None:
        """None while the grader is still at work."""
        shown = [results.path(name) for name in self._rubric.judged_pictures(results)]
        given = verdicts or kept_verdicts.saved(results.workspace, shown)
        judged = given if isinstance(given, Verdicts) else None
        if not self._live:
            return self._grade(results.workspace, judged)
        result, fresh = self._live.latest(results.workspace, judged)
        return result if fresh else None
