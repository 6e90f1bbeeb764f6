"""Capture whatever the operator has put on the screen."""

import contextlib
import re

from recipes.core.engine.questions import Line
from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.taskfile.recipe import recipe_of
from recipes.tools.capture.screenshot_step import (
    ScreenshotSpec,
    ScreenshotTaker,
    desktop,
    grab_command,
)


async def perform(run: Run) -> None:
    wishes = {each.name: each.wish for each in recipe_of(run.job).deliverables}
    names = run.step.outputs(run.workspace) or [await _name(run)]
    private = (await desktop(run)).private
    shots = [
        ScreenshotSpec(
            name,
            wishes.get(name, "Whatever you arrange."),
            lambda staged: contextlib.nullcontext(),
            can_stage=private,
        )
        for name in names
    ]
    await ScreenshotTaker(run, shots).take()


async def _name(run: Run) -> str:
    typed = await run.ask(Line("The prompt names no picture. Save one in results/ as:", "shot.png"))
    name = typed.strip().removesuffix(".png")
    if not re.fullmatch(r"\w[\w .-]{0,100}", name):
        raise Problem(f"{typed!r} can't be a picture's name.", "Use letters, digits, - and _.")
    return f"{name}.png"


def shell(run: Run) -> str:
    return grab_command(run) if run.step.outputs(run.workspace) else ""
