"""A recipe made from a task file."""

import ast
import os
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast

from recipes.core.engine.recipe import Job, Recipe, Step, guides
from recipes.core.grading import verdicts as kept_verdicts
from recipes.core.grading.results import Results
from recipes.core.grading.rubric import Rubric, Vision
from recipes.core.grading.scorecard import Scorecard
from recipes.core.grading.verdicts import Judge, Verdicts
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.workspace import TASK_WORKSPACE, Workspace
from recipes.taskfile.grading import scorecards
from recipes.taskfile.grading.background import BackgroundGrader
from recipes.taskfile.reading.deliverables import Deliverable, files_of
from recipes.taskfile.reading.reader import Task, as_it_is_now
from recipes.taskfile.runner import consent
from recipes.taskfile.runner.grader import Failure, Graded, run_grader


@dataclass(frozen=True, kw_only=True)
class TaskRecipe(Recipe):
    """With a built-in recipe's id, it has that one's name, steps and rubric. Else no rubric."""

    opened: Task
    deliverables: tuple[Deliverable, ...] = ()

    @property
    def task(self) -> Task:
        try:
            return as_it_is_now(self.opened)
        except BadInput:  # the checklist says why
            return self.opened

    @property
    def address(self) -> str:
        return str(self.task.path)

    def workspace(self, folder: str | Path | None) -> Workspace:
        if folder is None and not self.rubric:
            for place in map(Workspace, (Path.cwd(), TASK_WORKSPACE)):
                if any(each.is_in(place) for each in self.deliverables):
                    return Workspace.at(place.root)
        return super().workspace(folder)

    def lay_out(self, workspace: Workspace) -> None:
        if self.rubric:
            super().lay_out(workspace)

    def missing_inputs(self, workspace: Workspace) -> list[str]:
        return [each for each in self.inputs if not os.path.exists(workspace.root / each)]

    def manual_work_note(self, workspace: Workspace) -> str:
        if self.rubric:
            return ""
        missing = ", ".join(each.path for each in self.deliverables if not each.is_in(workspace))
        return (
            "This task has no hands-free steps: do it with `opsconsole open`."
            + " Its warm-up was not run; the console shows it." * bool(self.task.warmup)
            + f"\nStill to make: {missing}" * bool(missing)
        )

    def ask_judge(self, results: Results, judge: Judge) -> None:
        if self.rubric:
            super().ask_judge(results, judge)
        elif consent.is_needed(self.task):
            raise Problem("Only the task's grader knows what to ask the judge.", scorecards.ALLOW)
        elif self.task.grader:
            result = run_grader(
                self.task,
                results.workspace,
                lambda request: (
                    scorecards.NOTHING_TO_SEE if scorecards.is_empty(request) else judge(request)
                ),
            )
            if result.failure:
                raise Problem(result.failure.text)


def recipe_for(task: Task, built_in: Recipe | None = None) -> TaskRecipe:
    if built_in and built_in.rubric:
        vision = built_in.rubric.vision
        rubric = replace(built_in.rubric, vision=vision and _in_its_words(vision, task))
        return replace(
            TaskRecipe(**vars(built_in), opened=task),
            rubric=rubric,
            grade=Grading(task, rubric).card,
            time_limit_s=task.time_limit_s or built_in.time_limit_s,
        )
    deliverables, inputs = files_of(task)
    return TaskRecipe(
        name=re.sub(r"[^\w.-]+", "-", task.id)[:60],
        title=task.name,
        summary=f"The task in {task.path.name}.",
        time_limit_s=task.time_limit_s,
        steps=_steps(task, deliverables),
        grade=Grading(task, None).card,
        inputs=inputs,
        opened=task,
        deliverables=deliverables,
    )


def with_background_grading(job: Job, on_ready: Callable[[], None]) -> Job:
    """The same job, but scoring it never waits for a task file's grader."""
    if not isinstance(job.recipe, TaskRecipe):
        return job
    grading = Grading(job.recipe.task, job.recipe.rubric, on_ready)
    return replace(job, recipe=replace(job.recipe, grade=grading.card))


def recipe_of(job: Job) -> TaskRecipe:
    return cast(TaskRecipe, job.recipe)


class Grading:
    def __init__(
        self, task: Task, rubric: Rubric | None, on_ready: Callable[[], None] | None = None
    ) -> None:
        self._rubric, self._on_ready = rubric, on_ready
        self._take(task)

    def _take(self, task: Task) -> None:
        self._task, rubric, on_ready = task, self._rubric, self._on_ready
        self._grade = self._beside_rubric if rubric else partial(scorecards.graded, task)
        self._live = (
            BackgroundGrader(self._grade, on_ready, journal=not rubric) if on_ready else None
        )

    def card(self, results: Results, verdicts: Verdicts | None) -> Scorecard:
        try:
            if (task := as_it_is_now(self._task)) != self._task:
                self._take(task)
        except BadInput as problem:
            if not self._rubric:
                return scorecards.own_card(
                    self._task, Graded(failure=Failure(str(problem))), allowed=True
                )
        allowed = not consent.is_needed(self._task)
        if not self._rubric:
            result, fresh = self._result(results.workspace, verdicts, allowed)
            return replace(
                scorecards.own_card(self._task, result, allowed=allowed), grading=not fresh
            )
        card = self._rubric.grade(results, verdicts)
        if card.unread:
            return card
        shown = [results.path(name) for name in self._rubric.judged_pictures(results)]
        given = verdicts or kept_verdicts.saved(results.workspace, shown)
        judged = given if isinstance(given, Verdicts) else None
        result, fresh = self._result(results.workspace, judged, allowed)
        return scorecards.compared(self._task, card, result if fresh else None, allowed=allowed)

    def _result(
        self, workspace: Workspace, verdicts: Verdicts | None, allowed: bool
    ) -> tuple[Graded | None, bool]:
        if not (self._task.grader and allowed):
            return None, True
        if self._live:
            return self._live.latest(workspace, verdicts)
        return self._grade(workspace, verdicts), True

    def _beside_rubric(self, workspace: Workspace, verdicts: Verdicts | None) -> Graded:
        judge = (lambda _: verdicts) if verdicts else None
        # In the background it must not slow the work that the steps are timing.
        return run_grader(self._task, workspace, judge, niceness=10 if self._live else 0)


def _in_its_words(vision: Vision, task: Task) -> Vision:
    """The file's own questions, read from its code without running it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(task.grader.text if task.grader else "")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return vision
    written: dict[object, str] = {}
    for node in ast.walk(tree):
        match node:
            case ast.keyword("instruction", ast.Constant(str(text))):
                vision = replace(vision, instruction=text)
            case ast.Dict(keys, values):
                for pair in zip(keys, values, strict=True):
                    match pair:
                        case ast.Constant(key), ast.Constant(str(text)):
                            written[key] = text
    questions = {key: written.get(key, ours) for key, ours in vision.questions.items()}
    return replace(vision, questions=questions)


def _steps(task: Task, deliverables: tuple[Deliverable, ...]) -> tuple[Step, ...]:
    texts = guides("taskfile")
    pictures = [e.name for e in deliverables if e.path.endswith(".png") and "*" not in e.path]
    others = [each for each in deliverables if each.name not in pictures]

    def step(id: str, title: str) -> Step:
        return Step(id, title, texts[id], f"recipes.taskfile.steps.{id}")

    def made(workspace: Workspace) -> tuple[int, int]:
        return sum(each.is_in(workspace) for each in others), len(others)

    return (
        *[step("warmup", "See the warm-up")] * bool(task.warmup),
        replace(step("commands", "Run commands"), tally=made if others else None),
        replace(step("screenshots", "Take screenshots"), outputs=lambda _: pictures),
    )
