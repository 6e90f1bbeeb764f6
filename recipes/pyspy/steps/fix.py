"""Optional: fix the hotspot in a copy, record again, and see the gain."""

import asyncio
from dataclasses import replace

from recipes.core.engine.questions import Consent
from recipes.core.engine.run import Run
from recipes.core.system.keys import key_name
from recipes.pyspy.hotspots import picks
from recipes.pyspy.recording import target
from recipes.pyspy.teaching.fix_question import EditFix
from recipes.pyspy.teaching.fix_trial import ENOUGH_S, FixTrial, Status
from recipes.pyspy.teaching.hotspot import Cause, Hotspot
from recipes.pyspy.teaching.program_copy import ProgramCopy
from recipes.pyspy.teaching.record import Record
from recipes.review.practice.scratch import scratch_folder

ADVICE = {
    Cause.WAITING: "It waits. Make fewer requests, make them at the same time, or hold no lock "
    "while making them.",
    Cause.LIBRARY: "The time is in a library. Call it less often, or ask it for less.",
    Cause.OWN_CODE: "What does this line work out again and again that could be worked out once? "
    "Could a built-in, such as sum, map or a set, do the loop's work?",
}


async def perform(run: Run) -> None:
    wanted = target.chosen(run.workspace)
    profile = await picks.recorded_profile(run)
    copy = await asyncio.to_thread(ProgramCopy.of, run.workspace, wanted, profile)
    prompt = (
        f"This runs `{wanted.label}` again in a copy of {copy.folder}: once as it is, and once for "
        f"each fix that you try. After {ENOUGH_S} s it is stopped at its next line of output. "
        "Whatever it does outside that folder, it does again."
    )
    if not await run.ask(Consent(prompt, "Run it")):
        run.say("Nothing was run.")
        return
    with scratch_folder() as (scratch, _):
        run.status("Recording the original")
        trial = await FixTrial.prepare(copy, scratch, _status(run, "Recording the original"))
        await _try_fixes(run, trial)
    run.say(f"{key_name('pyspy.debrief')} opens the debrief.")


def shell(run: Run) -> str:
    if (wanted := target.chosen(run.workspace)).pid:
        return ""
    return (
        "# For a program that ends. Change it between the two recordings.\n"
        f"opsconsole profile -o before.json -- {wanted.label}\n"
        f"opsconsole profile -o after.json -- {wanted.label}\n"
        "opsconsole flame before.json after.json"
    )


async def _try_fixes(run: Run, trial: FixTrial) -> None:
    copy = trial.copy
    function = copy.hotspot.function
    again = (each for each in trial.before.entries if each.function.name == function.name)
    hotspot = Hotspot(next(again, copy.hotspot))
    question = EditFix(
        f"Make {function.label} faster in this copy of {copy.file}. {trial.work}",
        copy.source,
        hotspot.line or function.line or 1,
        copy.draft(run.workspace),
        (f"{hotspot.where} {hotspot.hottest_line}", ADVICE[hotspot.cause]),
        trial.before,
    )
    while (source := await run.ask(question)) is not None:
        run.status("Recording your copy")
        checked = await run.attempt(trial.check(source, _status(run, "Recording your copy")))
        result, after = checked or (None, None)
        question = replace(question, result=result, after=after)
        if result:
            run.say(result.headline, "good" if result.gained else "warning")
            record = Record.of(run.workspace)
            record.fixes.append(result)
            record.edited_file = str(question.draft)
            record.save(run.workspace)
    if question.draft.is_file():
        run.say(f"Your version is {question.draft}. {copy.file} itself is unchanged.")


def _status(run: Run, label: str) -> Status:
    """It is called from the thread that records."""
    loop = asyncio.get_running_loop()

    def show(seconds: float) -> None:
        loop.call_soon_threadsafe(run.status, f"{label}: {seconds:.0f} s")

    return show
