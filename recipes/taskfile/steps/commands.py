"""Prepare the terminal in which the task is done."""

from recipes.core.engine.run import Run
from recipes.taskfile.steps.questions import TerminalEnvironment
from recipes.tools.capture.dependencies import XVFB, has_desktop
from recipes.tools.capture.screenshot_step import desktop


async def perform(run: Run) -> None:
    """With no desktop, windows open on the display that the screenshot step captures."""
    variables = (await desktop(run)).environment if not has_desktop() and XVFB.find() else {}
    await run.ask(TerminalEnvironment(variables))


def shell(run: Run) -> str:
    return ""
