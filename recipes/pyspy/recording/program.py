"""The profiled program, whether the console started it or only attaches to it."""

import asyncio
import contextlib

import psutil

from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.pyspy.recording import outcome, permissions, python_processes, target
from recipes.pyspy.recording.python_processes import PythonProcess
from recipes.pyspy.recording.supervised import EndedEarly, SupervisedProgram
from recipes.pyspy.recording.target import Target

SERVICE = "program"


class AttachedProgram:
    """A process that the console did not start: never paused, never stopped."""

    started_by_us = False
    needs_ancestor = False
    status = 0
    supervisor_pid = 0

    def __init__(self, wanted: Target) -> None:
        self.target = wanted
        self.root = wanted.pid
        self.sudo = False

    @property
    def alive(self) -> bool:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.root)
            same = abs(process.create_time() - self.target.born) < 1
            return same and process.status() != psutil.STATUS_ZOMBIE
        return False

    def processes(self) -> dict[int, PythonProcess | None]:
        return python_processes.by_pid(python_processes.process_tree(self.root))

    def pythons(self) -> list[PythonProcess]:
        return python_processes.among(python_processes.process_tree(self.root))

    def exit_message(self) -> str:
        return "The program ended."

    async def start(self) -> None:
        if not self.alive:
            raise Problem(
                f"{self.target.label} has ended.",
                "Name another program with --pid or --command, or in the first step.",
            )

    def release(self) -> None:
        pass

    async def stop(self) -> None:
        pass


Program = AttachedProgram | SupervisedProgram


async def running(run: Run) -> Program:
    """The chosen program, started if it is not running."""
    wanted = target.chosen(run.workspace)

    def make() -> Program:
        if wanted.pid:
            return AttachedProgram(wanted)
        run.ran(wanted.label)
        outcome.note(run, wanted)
        run.status("Waiting for Python to start")
        return SupervisedProgram(run, wanted)

    report_if_ended(run)
    try:
        program = await run.services.get(SERVICE, make)
    except EndedEarly as ended:
        outcome.note(run, wanted, ended.status)
        raise
    if program.target != wanted:
        await run.services.stop(SERVICE)
        program = await run.services.get(SERVICE, make)
    return program


def report_if_ended(run: Run) -> None:
    """Say how a program ended while no step was watching it."""
    wanted = target.chosen(run.workspace)
    if run.services.state(SERVICE).state == "down" and not wanted.pid:
        report_end(run, SupervisedProgram(run, wanted))


def report_end(run: Run, program: Program) -> None:
    run.say(program.exit_message(), "warning" if program.status else "plain")
    if program.started_by_us:
        outcome.note(run, program.target, program.status)


async def ensure_permission(run: Run, program: Program) -> None:
    """Make sure that py-spy may attach, or say what would let it."""
    if program.needs_ancestor:
        return
    if not await asyncio.to_thread(permissions.may_attach, program.root):
        await permissions.get_sudo(run, program.root, agreed=program.sudo)
        program.sudo = True
