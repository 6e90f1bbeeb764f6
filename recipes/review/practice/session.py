"""A learner's work on one exercise: attempts, hints, the solution and the debrief."""

from collections.abc import Callable

from recipes.core.system.problems import as_problem
from recipes.review.practice.model import Checker, Outcome
from recipes.review.practice.progress import Progress, Status


class Session:
    """Everything up to the first passing answer is saved as progress."""

    def __init__(self, checker: Checker, progress: Progress, warn: Callable[[str], None]) -> None:
        self.checker = checker
        self.exercise = checker.exercise
        self.record = progress.record(self.exercise.topic.id, self.exercise.seed)
        self.hints: list[str] = []
        """Those shown so far."""
        self.passed = False
        """In this session. The record also counts an earlier visit to the same seed."""
        self._progress = progress
        self._warn = warn

    async def check(self, answer: str) -> Outcome:
        outcome = await self.checker.check(answer)
        self.passed |= outcome.passed
        if outcome.judged and not self.record.solved:
            self.record.attempts += 1
            self.record.solved = outcome.passed
            self._save()
        return outcome

    def show_hints(self, count: int) -> None:
        """Make `hints` the first `count` of them, or all if there are fewer."""
        self.hints = list(self.exercise.hints[:count])
        if len(self.hints) > self.record.hints and not self.record.solved:
            self.record.hints = len(self.hints)
            self._save()

    def solution(self) -> str:
        if not self.record.solved:
            self.record.solution_seen = True
            self._save()
        return self.exercise.solution

    def debrief(self) -> list[str]:
        record = self.record
        effort = f"Attempts: {record.attempts}. Hints: {record.hints}."
        if record.status is Status.MISSED:
            effort += " You saw the solution, so this topic will come back soon."
        return [f"{self.exercise.topic.title}. {self.exercise.lesson}", effort]

    def _save(self) -> None:
        try:
            self._progress.save(self.record)
        except OSError as error:
            self._warn(f"Your progress is not saved. {as_problem(error)}")
