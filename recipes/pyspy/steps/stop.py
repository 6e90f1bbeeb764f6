"""Stop the program, if the console started it."""

from recipes.core.engine.run import Run
from recipes.core.system.keys import key_name
from recipes.pyspy.recording import program, target


async def perform(run: Run) -> None:
    wanted = target.chosen(run.workspace)
    program.report_if_ended(run)
    was_running = run.services.running(program.SERVICE)
    await run.services.stop(program.SERVICE)
    if wanted.pid:
        run.say(f"The console did not start {wanted.label}, so it leaves it alone.")
    elif was_running:
        run.say(f"Stopped `{wanted.label}` and all that it started.")
    else:
        run.say("The program is no longer running.")
    if not run.hands_free:
        run.say(f"{key_name('pyspy.debrief')} opens the debrief.")


def shell(run: Run) -> str:
    return ""
