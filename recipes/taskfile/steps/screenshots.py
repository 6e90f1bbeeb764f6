"""Capture whatever the operator has put on the screen."""

import contextlib
import re
import time

from recipes.core.engine.questions import Line
from recipes.core.engine.run import Run
from recipes.core.system.files import write_atomically
from recipes.core.system.problems import Problem
from recipes.taskfile.reading.deliverables import Deliverable
from recipes.taskfile.recipe import recipe_of
from recipes.tools.capture.screenshot_step import (
    ScreenshotSpec,
    ScreenshotTaker,
    desktop,
    grab_command,
)


async def perform(run: Run) -> None:
    pictures = [each for each in recipe_of(run.job).deliverables if each.is_picture]
    wanted = {_name_in_results(each): each for each in pictures}
    if not wanted:
        name = await _name(run)
        wanted[name] = Deliverable(f"results/{name}", "Whatever you arrange.")
    private = (await desktop(run)).private
    shots = [
        ScreenshotSpec(
            name,
            each.wish,
            lambda staged: contextlib.nullcontext(),
            can_stage=private,
        )
        for name, each in wanted.items()
    ]
    had_results = run.workspace.results.exists()
    try:
        await ScreenshotTaker(run, shots).take()
    finally:
        _move_into_place(run, wanted)
        if not had_results:
            with contextlib.suppress(OSError):  # it stays if it holds anything
                run.workspace.results.rmdir()


def _name_in_results(picture: Deliverable) -> str:
    """Screenshots are taken into results/, wherever the task wants them in the end."""
    inside = picture.path.startswith("results/")
    return picture.name if inside else picture.path.replace("/", "-")


def _move_into_place(run: Run, wanted: dict[str, Deliverable]) -> None:
    taken = run.artifacts.made_here()
    for name, picture in wanted.items():
        source, target = run.workspace.results / name, run.workspace.root / picture.path
        if source != target and name in taken:
            if target.is_file():
                earlier = run.workspace.state_dir / "before-retake" / f"{time.time_ns()}-{name}"
                write_atomically(earlier, target.read_bytes())
            write_atomically(target, source.read_bytes())
            source.unlink()


async def _name(run: Run) -> str:
    typed = await run.ask(Line("The prompt names no picture. Save one in results/ as:", "shot.png"))
    name = typed.strip().removesuffix(".png")
    if not re.fullmatch(r"\w[\w .-]{0,100}", name):
        raise Problem(f"{typed!r} can't be a picture's name.", "Use letters, digits, - and _.")
    return f"{name}.png"


def shell(run: Run) -> str:
    return grab_command(run) if run.step.outputs(run.workspace) else ""
