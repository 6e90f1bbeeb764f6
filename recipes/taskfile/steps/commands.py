"""Do the task, a command at a time."""

from recipes.core.engine.run import Run
from recipes.taskfile.steps.questions import Command
from recipes.taskfile.steps.shell import Shell
from recipes.tools.capture.dependencies import XVFB, has_desktop
from recipes.tools.capture.screenshot_step import desktop


async def perform(run: Run) -> None:
    commands = await Shell.of(run)
    while line := await run.ask(Command(tuple(commands.earlier))):
        commands.earlier.append(line)
        status = await run.attempt(commands.do(run, line, await _display(run)))
        if status is None:
            run.say("Stopped.", "warning")
        elif status:
            run.say(f"Exit status {status}.", "warning")


async def _display(run: Run) -> dict[str, str]:
    """With no desktop, windows open on the display that the screenshot step captures."""
    wanted = any(step.id == "screenshots" for step in run.job.recipe.steps)
    if run.services.running("display") or (wanted and not has_desktop() and XVFB.find()):
        return (await desktop(run)).environment
    return {}


def shell(run: Run) -> str:
    return ""
