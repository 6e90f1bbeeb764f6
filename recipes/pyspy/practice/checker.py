"""Setting an exercise up, and judging answers to it with their profiles."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from recipes.core.system.problems import Problem
from recipes.pyspy.dependencies import PY_SPY
from recipes.pyspy.own_code.breakdown import OwnCode
from recipes.pyspy.practice import profile_text
from recipes.pyspy.practice.runner import Runner
from recipes.pyspy.practice.templates import Case, make_case
from recipes.pyspy.practice.trial import Trial, duration
from recipes.pyspy.teaching.hotspot import hottest
from recipes.review.practice.model import Exercise, Outcome, Topic
from recipes.review.practice.scratch import scratch_folder


class ScratchEnvironment:
    """Exercises run in a temporary folder, which is removed when `cleanup` closes."""

    def __init__(self, cleanup: ExitStack) -> None:
        PY_SPY.require()
        self._folder, self._processes = cleanup.enter_context(scratch_folder())

    @asynccontextmanager
    async def open(self, topic: Topic, seed: int) -> AsyncIterator["ProgramChecker"]:
        case = make_case(topic, seed)
        with tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as folder:
            trial = await Trial.prepare(Runner(case, Path(folder), self._processes))
            own: OwnCode | None = None
            try:
                own = await trial.runner.profile(case.program)
                profile = profile_text.as_text(own)
            except Problem as problem:  # the exercise can be solved from its source
                profile = str(problem)
            seconds = trial.original.seconds
            exercise = Exercise(
                topic,
                seed,
                story=case.story,
                code=case.program,
                background=case.background,
                target=f"{trial.target}× faster, with the same output. Now: {duration(seconds)}.",
                hints=_hints(case, own),
                solution=case.solution,
                lesson=case.lesson,
                starter=case.program,
                figures={"before_ms": seconds * 1e3, "target_speedup": trial.target},
                evidence=own or profile,
                evidence_text=profile,
            )
            yield ProgramChecker(exercise, trial)


@dataclass(frozen=True)
class ProgramChecker:
    exercise: Exercise
    trial: Trial

    async def check(self, answer: str) -> Outcome:
        outcome = await self.trial.judge(answer)
        if outcome.reason != "too_slow":
            return outcome
        if answer.strip() == self.exercise.code.strip():
            return replace(outcome, details=("This is the program as it was.",), judged=False)
        try:
            own = await self.trial.runner.profile(answer)
        except Problem as problem:  # the measured verdict stands without its cause
            return replace(outcome, details=(problem.cause,))
        if not (hotspot := hottest(own)):
            return replace(outcome, details=("The profile doesn't show where the time goes.",))
        details = (f"{hotspot.where} {hotspot.hottest_line}".strip(),)
        return replace(outcome, details=details, cause=hotspot.cause, evidence=own)


def _hints(case: Case, own: OwnCode | None) -> tuple[str, ...]:
    """Where, from this profile; then why; then how to fix it."""
    if not (own and (hotspot := hottest(own))):
        return case.why, case.how
    return hotspot.where, f"{hotspot.hottest_line} {case.why}".strip(), case.how
