"""Show the task's warm-up, and run it only when asked."""

from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.taskfile.recipe import recipe_of
from recipes.taskfile.steps.questions import Script
from recipes.taskfile.steps.shell import Shell

WARNING = (
    "These commands were written for the task's own machine. Here they would run as you, with "
    "/tmp_workspace changed to the workspace, and they may install or delete anything."
)


async def perform(run: Run) -> None:
    script = recipe_of(run.job).task.warmup
    commands = await Shell.of(run)
    if not await run.ask(Script(WARNING, script)):
        run.say("The warm-up was not run.")
    elif status := await commands.do(run, script):
        raise Problem(f"The warm-up ended with status {status}.", "The output says why.")


def shell(run: Run) -> str:
    return ""
