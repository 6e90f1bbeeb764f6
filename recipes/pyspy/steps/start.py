"""Start the program, or attach to one, and find its Python processes."""

import asyncio
import shlex

import assets
from recipes.core.engine.questions import Choice, Line, Option
from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.core.workspace.artifacts import digest
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.deliverables import PROFILE, PROGRAM, SCRIPT
from recipes.pyspy.recording import outcome, program, python_processes, target
from recipes.pyspy.recording.target import Target
from recipes.pyspy.steps import progress

MAX_LISTED = 8


async def perform(run: Run) -> None:
    wanted = target.chosen(run.workspace)
    if not run.hands_free:
        wanted = await _ask(run, wanted)
        target.choose(run.workspace, wanted)
    outcome.forget_another(run, wanted)
    if wanted.is_command:
        await run.services.stop(program.SERVICE)
        run.say(f"`{wanted.label}` will start with the recording, so that its start is seen.")
    else:
        await _start(run, wanted)
    last = progress.last_program(run.workspace) or Target().identity
    if last != wanted.identity and (run.workspace.results / PROFILE).is_file():
        run.artifacts.remove([PROFILE], run.step.id, run.decider)
        run.say(f"{PROFILE} was of another program. It is saved among the earlier versions.")
    _move_sample_answers(run.workspace, wanted)
    if not wanted.is_script:
        run.say(
            "The score is about the task's program. For your own, just read the graph, or use "
            "`opsconsole profile`, which has no task and shows waiting too."
        )
    run.record("decided", detail=f"{progress.PROGRAM_PREFIX}{wanted.identity} is {wanted.label}")


async def _start(run: Run, wanted: Target) -> None:
    running = await program.running(run)
    found = await asyncio.to_thread(running.pythons)
    for python in found[:MAX_LISTED]:
        run.say(f"Python is running as pid {python.pid}: {python.command}")
    if len(found) > MAX_LISTED:
        run.say(f"… and {len(found) - MAX_LISTED} more.")
    if not found:
        run.say(f"{wanted.label} does not look like Python. py-spy will try it.", "warning")
    await program.ensure_permission(run, running)


def shell(run: Run) -> str:
    wanted = target.chosen(run.workspace)
    if wanted.pid:
        return f"ps -p {wanted.pid}"
    command = (
        f"cd {shlex.quote(wanted.folder)} && {wanted.label}" if wanted.folder else wanted.label
    )
    return f"# To see it run. The next step's command starts its own.\n({command})"


async def _ask(run: Run, last: Target) -> Target:
    options = []
    if not last.is_script:
        verb = "Attach to" if last.pid else "Run"
        options.append(Option("last", f"{verb} {last.label}", last.folder))
    if (run.workspace.root / SCRIPT).is_file():
        options.append(Option("script", f"Run {target.SCRIPT_COMMAND}", "the workspace's script"))
    options += [
        Option("command", "Run another command…"),
        Option("process", "Attach to a running process…", "it is not paused or stopped"),
    ]
    while True:
        answer = await run.ask(Choice("Which program is slow?", tuple(options)))
        if answer in ("last", "script"):
            return last if answer == "last" else Target()
        try:
            if picked := await (_ask_command(run, last) if answer == "command" else _ask_pid(run)):
                return picked
        except Problem as problem:
            run.say(str(problem), "warning")


async def _ask_command(run: Run, last: Target) -> Target | None:
    earlier = "" if last.pid or last.is_script else last.command
    typed = await run.ask(
        Line("The command, as you would type it in bash:", earlier, "python3 job.py")
    )
    return target.of_command(typed, run.workspace) if typed.strip() else None


async def _ask_pid(run: Run) -> Target | None:
    found = await asyncio.to_thread(python_processes.running)
    options = [Option(str(each.pid), f"{each.pid} {each.command}", about) for each, about in found]
    prompt = "Which process? The busiest is first." if found else "No other Python is running."
    answer = await run.ask(Choice(prompt, (*options, Option("back", "Back"))))
    return None if answer == "back" else target.of_pid(int(answer))


def _move_sample_answers(workspace: Workspace, wanted: Target) -> None:
    """The sample's gt/ applies only to the sample, so it is moved aside for another program."""
    here, away = workspace.root / "gt", workspace.state_dir / "sample-gt"
    if digest(workspace.root / PROGRAM) != digest(assets.path(f"samples/pyspy/{PROGRAM}")):
        return
    is_sample = wanted.is_script or PROGRAM in wanted.command or SCRIPT in wanted.command
    source, place = (away, here) if is_sample else (here, away)
    if source.is_dir() and not place.exists():
        source.rename(place)
