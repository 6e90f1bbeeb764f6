"""Runs steps for a person or the autopilot, and stops their processes on exit."""

import asyncio
import contextlib
import os
import shlex
import shutil
import traceback
from importlib.metadata import version
from typing import Self

from recipes.core.engine.events import Ended, Operator, Output, Started
from recipes.core.engine.recipe import Job, Step
from recipes.core.engine.run import Run
from recipes.core.engine.services import Services
from recipes.core.system.files import MB
from recipes.core.system.problems import FREE_SPACE, Problem, as_problem
from recipes.core.system.processes import Processes
from recipes.core.workspace.workspace import remove_orphaned_state

WATCH_S = 0.25


class Engine:
    """Use it with `async with`, in a workspace that this process has locked."""

    def __init__(self, job: Job, operator: Operator) -> None:
        self.job = job
        self.services = Services()
        self.processes = Processes(job.workspace.private_dir / "processes.json")
        self._operator = operator
        self._current: tuple[Run, asyncio.Task[None]] | None = None
        self._root_inode = job.workspace.inode()

    async def __aenter__(self) -> Self:
        if stopped := await asyncio.to_thread(self.processes.stop_leftovers):
            names = ", ".join(stopped)
            self._operator.tell(Output(f"Stopped what an earlier start left running: {names}."))
        await asyncio.to_thread(remove_orphaned_state)
        for partial_write in self.job.workspace.results.rglob(".*.????????.tmp"):
            partial_write.unlink()
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            if self._current:
                self._current[1].cancel()
                await asyncio.wait([self._current[1]], timeout=10)
            await self.services.stop_all()
        finally:
            self.processes.stop_all()

    def shell(self, step: Step) -> str:
        """The step as shell commands that can be pasted into any terminal."""
        commands = step.code.shell(self._run(step)) if hasattr(step.code, "shell") else ""
        return commands and f"cd {shlex.quote(str(self.job.workspace.root))}\n{commands}"

    async def perform(self, step: Step) -> Ended:
        run = self._run(step)
        self._operator.tell(Started(step))
        self.services.in_use.clear()
        task = asyncio.create_task(self._perform(run))
        self._current = (run, task)
        while not (await asyncio.wait([task], timeout=WATCH_S))[0]:
            if run.watch.notices_death():
                self.cancel()
        self._current = None
        error = None if task.cancelled() else task.exception()
        if error and os.environ.get("OPSCONSOLE_DEBUG"):
            run.say("".join(traceback.format_exception(error)))
        if error := await run.watch.cause(error) or error:
            ended = Ended(step, "failed", self._with_root_cause(as_problem(error)))
        else:
            ended = Ended(step, "cancelled" if task.cancelled() else "finished")
        with contextlib.suppress(OSError):  # a full disk is already the step's failure
            run.record(ended.outcome, detail=ended.problem.cause if ended.problem else "")
        self._operator.tell(ended)
        return ended

    def cancel(self, *, whole: bool = False) -> None:
        """Cancel the step. Unless `whole`, a running `Run.attempt` is cancelled in its place."""
        if self._current:
            run, task = self._current
            target = run.inner if run.inner and not whole else task
            if not target.cancelling():  # a second cancel would cut its clean-up short
                target.cancel()

    def _with_root_cause(self, problem: Problem) -> Problem:
        """Check for a missing folder or a full disk, which programs report as other errors."""
        workspace = self.job.workspace
        was, self._root_inode = self._root_inode, workspace.inode()
        if was not in (None, self._root_inode):
            return Problem(
                f"{workspace.root} was deleted or moved while it was in use. {problem.cause}",
                "Start the command again.",
            )
        for folder in (workspace.root, workspace.private_dir):
            with contextlib.suppress(OSError):
                disk = shutil.disk_usage(folder)
                if disk.total and disk.free < MB / 16 and problem.fix != FREE_SPACE:
                    return Problem(f"The disk of {folder} is full. {problem.cause}", FREE_SPACE)
        return problem

    def _run(self, step: Step) -> Run:
        return Run(self.job, step, self._operator, self.processes, self.services)

    async def _perform(self, run: Run) -> None:
        run.record("started", tools={"opsconsole": version("opsconsole")})
        await run.step.code.perform(run)
