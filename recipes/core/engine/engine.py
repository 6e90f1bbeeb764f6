"""Runs steps for a person or the autopilot, and stops their processes on exit."""

import asyncio
import contextlib
import os
import shlex
import traceback
from importlib.metadata import version
from typing import Self

from recipes.core.engine.events import Ended, Operator, Output, Started
from recipes.core.engine.recipe import Job, Step
from recipes.core.engine.run import Run
from recipes.core.engine.services import Services
from recipes.core.system.problems import as_problem
from recipes.core.system.processes import Processes
from recipes.core.workspace.workspace import remove_orphaned_state


class Engine:
    """Use it with `async with`, in a workspace that this process has locked."""

    def __init__(self, job: Job, operator: Operator) -> None:
        self.job = job
        self.services = Services()
        self.processes = Processes(job.workspace.private_dir / "processes.json")
        self._operator = operator
        self._current: tuple[Run, asyncio.Task[None]] | None = None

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
        task = asyncio.create_task(self._perform(run))
        self._current = (run, task)
        await asyncio.wait([task])
        self._current = None
        if task.cancelled():
            ended = Ended(step, "cancelled")
        elif error := task.exception():
            if os.environ.get("OPSCONSOLE_DEBUG"):
                run.say("".join(traceback.format_exception(error)))
            ended = Ended(step, "failed", as_problem(error))
        else:
            ended = Ended(step, "finished")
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

    def _run(self, step: Step) -> Run:
        return Run(self.job, step, self._operator, self.processes, self.services)

    async def _perform(self, run: Run) -> None:
        run.record("started", tools={"opsconsole": version("opsconsole")})
        await run.step.code.perform(run)
