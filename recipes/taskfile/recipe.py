"""A recipe made from a task file."""

import ast
import os
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from recipes.core.engine.recipe import Job, Recipe, Step, guides
from recipes.core.grading.results import Results
from recipes.core.grading.rubric import Vision
from recipes.core.grading.verdicts import Judge
from recipes.core.system.problems import BadInput, Problem
from recipes.core.workspace.workspace import TASK_WORKSPACE, Workspace
from recipes.review.verify.runner import listed
from recipes.taskfile.grading import scorecards
from recipes.taskfile.grading.scorers import BuiltInScorer, TaskScorer
from recipes.taskfile.grading.wanted_files import asked_for
from recipes.taskfile.reading.deliverables import Deliverable, files_of
from recipes.taskfile.reading.reader import Task, as_it_is_now
from recipes.taskfile.reading.transcript import Transcript
from recipes.taskfile.runner import consent
from recipes.taskfile.runner.grader import run_grader
from recipes.taskfile.workspace import layout
from recipes.taskfile.workspace.files import task_workspace
from recipes.taskfile.workspace.migration import migrate
from recipes.taskfile.workspace.replies import stored_transcript
from recipes.taskfile.workspace.sources import find_sources

SCREENSHOT = re.compile(r"screen[ -]?(?:shot|capture|grab)|截图|截圖|截屏|擷圖", re.I)


@dataclass(frozen=True, kw_only=True)
class TaskRecipe(Recipe):
    """With a built-in recipe's id, it has that one's name, steps and rubric. Else no rubric."""

    opened: Task
    deliverables: tuple[Deliverable, ...] = ()
    """By the prompt alone. `wanted_files.deliverables` adds what the grader looks for."""
    transcript: Transcript | None = None
    """Given on the command line, in place of the operator's stored replies."""

    @property
    def task(self) -> Task:
        try:
            return as_it_is_now(self.opened)
        except BadInput:  # the checklist says why
            return self.opened

    @property
    def address(self) -> str:
        return str(self.task.path)

    def transcript_in(self, workspace: Workspace) -> Transcript:
        given = self.transcript
        return stored_transcript(self.task, workspace) if given is None else given

    def workspace(self, folder: str | Path | None) -> Workspace:
        if self.rubric:
            return super().workspace(folder)
        if folder is None:
            places = filter(self._is_in_use, (Path.cwd(), TASK_WORKSPACE))
            folder = next(places, f"opsconsole-{self.name}")
        return task_workspace(folder)

    def _is_in_use(self, folder: Path) -> bool:
        """One common name, such as README.md, must not get inputs laid out in someone's project."""
        if declared := find_sources(self.task).files:
            laid_out = layout.laid_out_before(self.task, Workspace(folder, external_state=True))
            return bool(laid_out) or all(os.path.lexists(folder / name) for name in declared)
        has_input = any(os.path.exists(folder / name) for name in self.inputs)
        return has_input or any(each.matches(Workspace(folder)) for each in self.deliverables)

    def lay_out(self, workspace: Workspace) -> None:
        if self.rubric:
            super().lay_out(workspace)
        else:
            migrate(workspace)
            layout.lay_out(self.task, workspace)

    def missing_inputs(self, workspace: Workspace) -> list[str]:
        return [each for each in self.inputs if not os.path.exists(workspace.root / each)]

    def manual_work_note(self, workspace: Workspace) -> str:
        if self.rubric:
            return ""
        lines = ["This task has no hands-free steps: do it with `opsconsole open`."]
        if self.task.warmup:
            lines.append("Its warm-up was not run; the console shows it.")
        if removed := layout.removed_inputs(self.task, workspace):
            lines.append(f"Inputs that have gone (--reset brings them back): {listed(removed)}")
        return "\n".join(lines)

    def ask_judge(self, results: Results, judge: Judge) -> None:
        if self.rubric:
            super().ask_judge(results, judge)
        elif consent.is_needed(self.task):
            raise Problem(
                "Only the task's grader knows what to ask the judge.", scorecards.how_to_allow()
            )
        elif self.task.grader:
            result = run_grader(
                self.task,
                results.workspace,
                lambda request: (
                    scorecards.NOTHING_TO_SEE if scorecards.is_empty(request) else judge(request)
                ),
                transcript=self.transcript_in(results.workspace),
            )
            if result.failure:
                raise Problem(str(result.failure))


def recipe_for(task: Task, built_in: Recipe | None = None) -> TaskRecipe:
    if built_in and built_in.rubric:
        vision = built_in.rubric.vision
        rubric = replace(built_in.rubric, vision=vision and _with_tasks_questions(vision, task))
        return replace(
            TaskRecipe(**vars(built_in), opened=task),
            rubric=rubric,
            grade=BuiltInScorer(task, rubric).card,
            time_limit_s=task.time_limit_s or built_in.time_limit_s,
        )
    deliverables = asked_for(task)
    return TaskRecipe(
        name=re.sub(r"[^\w.-]+", "-", task.id)[:60],
        title=task.name,
        summary=f"The task in {task.path.name}.",
        time_limit_s=task.time_limit_s,
        steps=_steps(task, deliverables),
        grade=TaskScorer(task).card,
        inputs=files_of(task)[1],
        external_state=True,
        opened=task,
        deliverables=deliverables,
    )


def with_transcript(job: Job, transcript: Transcript) -> Job:
    """The same job, graded on this transcript and not on the stored replies."""
    recipe = recipe_of(job)
    grade = TaskScorer(recipe.task, transcript).card
    return replace(job, recipe=replace(recipe, transcript=transcript, grade=grade))


def with_background_grading(job: Job, on_ready: Callable[[], None]) -> Job:
    """The same job, but scoring it never waits for a task file's grader."""
    recipe = job.recipe
    if not isinstance(recipe, TaskRecipe):
        return job
    if rubric := job.recipe.rubric:
        grade = BuiltInScorer(recipe.task, rubric, on_ready).card
    else:
        grade = TaskScorer(recipe.task, recipe.transcript, on_ready).card
    return replace(job, recipe=replace(recipe, grade=grade))


def recipe_of(job: Job) -> TaskRecipe:
    return cast(TaskRecipe, job.recipe)


def _with_tasks_questions(vision: Vision, task: Task) -> Vision:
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
    wants_screenshots = SCREENSHOT.search(task.all_prompts) is not None
    pictures = [each for each in deliverables if wants_screenshots and each.is_picture]
    others = [each for each in deliverables if each not in pictures and each.count]

    def step(id: str, title: str, files: list[Deliverable]) -> Step:
        def made(workspace: Workspace) -> tuple[int, int]:
            return sum(each.is_in(workspace) for each in files), len(files)

        module = f"recipes.taskfile.steps.{id}"
        return Step(id, title, texts[id], module, tally=made if files else None)

    steps = [step("warmup", "See the warm-up", [])] if task.warmup else []
    steps.append(step("commands", "Do the task", others))
    any_picture = any(each.path.endswith((".png", "/")) for each in deliverables)
    if wants_screenshots and (any_picture or not deliverables):
        names = [each.name for each in pictures if each.path.startswith("results/")]
        screenshots = step("screenshots", "Take screenshots", pictures)
        steps.append(replace(screenshots, outputs=lambda _: names))
    return tuple(steps)
