"""A recipe: the inputs, steps and grader of one kind of investigation."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, Any

import assets
from recipes.core.system.problems import BadInput
from recipes.core.workspace.workspace import TASK_WORKSPACE, Workspace

if TYPE_CHECKING:
    from recipes.core.grading.results import Results
    from recipes.core.grading.rubric import Rubric
    from recipes.core.grading.scorecard import Scorecard
    from recipes.core.grading.verdicts import Judge, Verdicts


@dataclass(frozen=True)
class Flag:
    """A command-line option of `open` and `run`. Steps read it from `run.options`."""

    name: str
    """Such as `--record-for`, whose key is `record_for`."""
    help: str
    kind: type[str | int | float | bool] = str
    metavar: str | None = None
    range: tuple[float, float] | None = None
    """The lowest and highest number. A lowest of 0.0 is itself excluded."""


@dataclass(frozen=True)
class Step:
    id: str
    title: str
    guide: str
    module: str
    """Has `async perform(run)`, and optionally `shell(run)`, the same work as commands to paste.

    It is imported when the step is shown or run, which keeps the first frame and `check` quick.
    """
    outputs: Callable[[Workspace], Sequence[str]] = lambda workspace: ()
    """Its files under results/. A step with none is done when the journal says so."""
    after: tuple[str, ...] = ()
    """The steps whose results it builds on: redoing one of them makes this one stale."""
    tally: Callable[[Workspace], tuple[int, int]] | None = None
    """How much is done, of how much, where counting the outputs is not enough."""
    optional: bool = False
    """For a person who wants it. Hands-free runs skip it, and the task's clock leaves it out."""

    @property
    def code(self) -> ModuleType:
        return import_module(self.module)


def _no_grader(results: Results, verdicts: Verdicts | None) -> Scorecard:
    raise BadInput("This recipe has neither a `rubric` nor a `grade` function.")


class _RubricField:
    """Takes a rubric or its `module:NAME`, and gives the rubric."""

    def __set__(self, recipe: Recipe, rubric: Rubric | str | None) -> None:
        vars(recipe)["rubric"] = rubric

    def __get__(self, recipe: Recipe | None, owner: type) -> Rubric | None:
        given = vars(recipe)["rubric"] if recipe else None
        rubric: Rubric | None = resolve_name(given) if isinstance(given, str) else given
        return rubric


@dataclass(frozen=True)
class Recipe:
    """The fields written as `module:NAME` are imported only when a command needs them."""

    name: str
    title: str
    summary: str
    time_limit_s: int
    steps: tuple[Step, ...]
    grade: Callable[[Results, Verdicts | None], Scorecard] = _no_grader
    """By default, the rubric's."""
    rubric: _RubricField = _RubricField()
    """A `Rubric`, or its `module:NAME`, which lets the console draw before importing it."""
    inputs: tuple[str, ...] = ()
    """Its input files in the workspace."""
    services: tuple[str, ...] = ()
    """The services that the status bar always shows."""
    own_inputs: Callable[[Job], bool] = lambda job: False
    """Applies the job's options, and returns True if they replace the input files."""
    sample: Path | None = None
    """The folder that is copied into a workspace with none of the inputs."""
    task_ids: tuple[str, ...] = ()
    """The ids of the task files that this recipe solves."""
    flags: tuple[Flag, ...] = ()
    programs: str = ""
    """`module:NAME` of a tuple of `Dependency`, for `doctor`."""
    verifier: str = ""
    """`module:NAME` of a `Verifier`, for `verify` and the checklist's warnings."""
    export: str = ""
    """`module:NAME` of an `ExportTemplate`, which adds to the exported page."""
    demo: str = ""
    """`module:NAME` of a `Demo`."""
    external_state: bool = False
    """Keep the console's state out of the workspace, in the user's state folder."""
    practice: str = ""
    """`module:NAME` of a `Practice`, for the `practice` command."""
    screens: str = ""
    """`module:NAME` of a `RecipeBody`, whose keys open the recipe's own screens in the console."""
    unlisted_steps: tuple[Step, ...] = ()
    """Steps that those screens run, which the journal records and the list of steps leaves out."""
    spoiler: Callable[[Workspace, str], str] = lambda workspace, name: ""
    """A warning if this file of results/ shows the answer to a question that is still to come."""

    def __post_init__(self) -> None:
        if self.grade is _no_grader:
            object.__setattr__(self, "grade", self._grade_by_rubric)

    def _grade_by_rubric(self, results: Results, verdicts: Verdicts | None) -> Scorecard:
        return (self.rubric.grade if self.rubric else _no_grader)(results, verdicts)

    @property
    def address(self) -> str:
        """The command-line argument that names this recipe, from any folder."""
        return self.name

    def manual_work_note(self, workspace: Workspace) -> str:
        """What `run` prints instead of running the steps, if they need a person."""
        return ""

    def ask_judge(self, results: Results, judge: Judge) -> None:
        """Send `judge` the questions and screenshots that the grader would send."""
        from recipes.core.grading.verdicts import JudgeRequest

        vision = self.rubric.vision if self.rubric else None
        if vision and (names := vision.pictures(results)):
            pictures = tuple((Path(name).name, results.data(name) or b"") for name in names)
            judge(JudgeRequest(vision.questions, vision.instruction, pictures))

    consult, left_to_a_person = ask_judge, manual_work_note  # their names in 0.1.0

    def step(self, id: str) -> Step:
        """The step with this id or number."""
        for number, step in enumerate(self.steps, 1):
            if id.lower() in (step.id, str(number)):
                return step
        known = ", ".join(step.id for step in self.steps)
        raise BadInput(f"{self.name} has no step {id!r}.", f"Its steps are: {known}.")

    def workspace(self, folder: str | Path | None) -> Workspace:
        """The folder that was named, else one that holds the inputs, else a new one here."""
        if folder is not None:
            return Workspace.at(folder)
        for place in (Path.cwd(), TASK_WORKSPACE):
            if any(os.path.exists(place / name) for name in self.inputs):
                return Workspace.at(place)
        return Workspace.at(f"opsconsole-{self.name}")

    def lay_out(self, workspace: Workspace) -> None:
        """Copy the sample into a workspace that has none of the inputs."""
        missing = [name for name in self.inputs if not os.path.exists(workspace.root / name)]
        unfinished = workspace.state_dir / "laying-out"
        if not missing:
            unfinished.unlink(missing_ok=True)
            return
        if len(missing) < len(self.inputs) and not unfinished.exists():
            raise BadInput(
                f"{workspace.root} has only some of the inputs: {', '.join(missing)} is missing.",
                "Add it, or choose an empty folder with -w to get the sample.",
            )
        unfinished.touch()
        sample = self.sample or assets.path(f"samples/{self.name}")
        for source in sorted(sample.rglob("*")):
            target = workspace.root / source.relative_to(sample)
            if source.is_file() and "__pycache__" not in source.parts and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
        unfinished.unlink()


@dataclass(frozen=True)
class Job:
    """A recipe in a workspace, with the options from the command line."""

    recipe: Recipe
    workspace: Workspace
    options: Mapping[str, Any] = field(default_factory=dict)
    verdicts: Verdicts | None = None

    def __post_init__(self) -> None:
        workspace = Workspace(self.workspace.root, self.recipe.external_state)
        object.__setattr__(self, "workspace", workspace)

    def lay_out(self) -> None:
        """Put the inputs in the workspace, which this process must have locked."""
        if not self.recipe.own_inputs(self):
            self.recipe.lay_out(self.workspace)


def guides(source: str | Path) -> dict[str, str]:
    """The `## id` sections of a Markdown file, or of a bundled guide given by its name."""
    path = source if isinstance(source, Path) else assets.path(f"guides/{source}.md")
    parts = re.split(r"^## (\S+)\n", path.read_text(encoding="utf-8"), flags=re.M)
    return {id: " ".join(text.split()) for id, text in zip(parts[1::2], parts[2::2], strict=True)}
