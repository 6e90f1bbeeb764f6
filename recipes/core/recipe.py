"""A recipe: the inputs, steps and grader of one kind of investigation."""

import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

import assets
from recipes.core.problems import BadInput
from recipes.core.results import Results
from recipes.core.rubric import Rubric
from recipes.core.scorecard import Scorecard
from recipes.core.verdicts import Inquiry, Judge, Verdicts
from recipes.core.workspace import TASK_WORKSPACE, Workspace

if TYPE_CHECKING:
    from recipes.core.run import Run


class StepCode(Protocol):
    """What a step's module offers."""

    async def perform(self, run: "Run") -> None: ...

    def shell(self, run: "Run") -> str:
        """The same work as commands to paste, from inside the workspace. It starts nothing."""


@dataclass(frozen=True)
class Step:
    id: str
    title: str
    guide: str
    module: str
    """Imported when the step is shown or run, which keeps the first frame and `check` quick."""
    outputs: Callable[[Workspace], Sequence[str]] = lambda workspace: ()
    """Its files under results/. A step with none is done when the journal says so."""
    after: tuple[str, ...] = ()
    """The steps whose results it builds on: redoing one of them makes this one stale."""
    tally: Callable[[Workspace], tuple[int, int]] | None = None
    """How much is done, of how much, where counting the outputs is not enough."""

    @property
    def code(self) -> StepCode:
        return cast(StepCode, import_module(self.module))


@dataclass(frozen=True)
class Recipe:
    name: str
    title: str
    summary: str
    time_limit_s: int
    steps: tuple[Step, ...]
    grade: Callable[[Results, Verdicts | None], Scorecard]
    rubric: Rubric | None = None
    inputs: tuple[str, ...] = ()
    """Its files in the workspace. The bundled sample is assets/samples/NAME."""
    services: tuple[str, ...] = ()
    """Those whose state is always in view."""
    own_inputs: Callable[["Job"], bool] = lambda job: False
    """Takes in the job's options. True when they stand in for the inputs."""

    @property
    def address(self) -> str:
        """What to give a command to get this recipe again, from any folder."""
        return self.name

    def left_to_a_person(self, workspace: Workspace) -> str:
        """What to say in place of running the steps, if no autopilot can do them."""
        return ""

    def consult(self, results: Results, judge: Judge) -> None:
        """Put to `judge` what the grader would, with the pictures that it would send."""
        if self.rubric and (names := self.rubric.vision.pictures(results)):
            pictures = tuple((Path(name).name, results.data(name) or b"") for name in names)
            judge(Inquiry(self.rubric.vision.questions, self.rubric.vision.instruction, pictures))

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
        unfinished = workspace.own / "laying-out"
        if not missing:
            unfinished.unlink(missing_ok=True)
            return
        if len(missing) < len(self.inputs) and not unfinished.exists():
            raise BadInput(
                f"{workspace.root} has only some of the inputs: {', '.join(missing)} is missing.",
                "Add it, or choose an empty folder with -w to get the sample.",
            )
        unfinished.touch()
        sample = assets.path(f"samples/{self.name}")
        for source in sorted(sample.rglob("*")):
            target = workspace.root / source.relative_to(sample)
            if source.is_file() and "__pycache__" not in source.parts and not target.exists():
                target.parent.mkdir(exist_ok=True)
                shutil.copyfile(source, target)
        unfinished.unlink()


@dataclass(frozen=True)
class Job:
    """A recipe in a workspace, with the options from the command line."""

    recipe: Recipe
    workspace: Workspace
    options: Mapping[str, Any] = field(default_factory=dict)
    verdicts: Verdicts | None = None

    def lay_out(self) -> None:
        """Ready a workspace that this process holds."""
        if not self.recipe.own_inputs(self):
            self.recipe.lay_out(self.workspace)


def guides(name: str) -> dict[str, str]:
    """The `## step` sections of assets/guides/NAME.md."""
    parts = re.split(r"^## (\S+)\n", assets.text(f"guides/{name}.md"), flags=re.M)
    return {id: " ".join(text.split()) for id, text in zip(parts[1::2], parts[2::2], strict=True)}
