"""The object through which a step talks to the operator, runs programs and saves files."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from recipes.core.engine.events import Interim, Operator, Output, Progress, Saved, Tone
from recipes.core.engine.questions import Consent, Prose, Question
from recipes.core.engine.recipe import Job, Step
from recipes.core.engine.service_watch import ServiceWatch
from recipes.core.engine.services import Services
from recipes.core.system.files import load_state, save_state
from recipes.core.system.problems import Problem, as_problem
from recipes.core.system.processes import Processes
from recipes.core.workspace.artifacts import Artifacts
from recipes.core.workspace.journal import Action, Decider, Entry, Journal

T = TypeVar("T")
TICK_S = 0.25


class Run:
    def __init__(
        self, job: Job, step: Step, operator: Operator, processes: Processes, services: Services
    ) -> None:
        self.job = job
        self.step = step
        self.workspace = job.workspace
        self.options = job.options
        self.processes = processes
        self.services = services
        self.watch = ServiceWatch(services)
        self.artifacts = Artifacts(job.workspace)
        self.hands_free = operator.hands_free
        self.decider: Decider = "autopilot" if operator.hands_free else "operator"
        self.inner: asyncio.Task[Any] | None = None
        """The running `attempt`. While there is one, a cancel ends it and not the step."""
        self._operator = operator

    def say(self, text: str, tone: Tone = "plain") -> None:
        self._operator.tell(Output(text, tone))

    def status(self, label: str, done: float = 0, total: float | None = None) -> None:
        self._operator.tell(Progress(label, done, total))

    def progress(self, items: Sequence[T], label: Callable[[T], str]) -> Iterator[T]:
        for done, item in enumerate(items):
            self.status(label(item), done, len(items))
            yield item

    async def wait(self, seconds: float, label: str) -> None:
        """Wait for a fixed time, with a progress bar."""
        start = time.monotonic()
        while (passed := time.monotonic() - start) < seconds:
            self.status(label, passed, seconds)
            await asyncio.sleep(min(TICK_S, seconds - passed))

    async def ask(self, question: Question[T]) -> T:
        with self.watch.paused():
            return await self._operator.ask(question)

    async def ask_and_save(self, question: Prose, save: Callable[[str], None]) -> str:
        """If `save` fails, the text goes back to the editor with the cause."""
        while True:
            text = await self.ask(question)
            try:
                save(text)
            except (Problem, OSError) as error:
                if self.hands_free:
                    raise
                question = replace(question, start=text, error=str(as_problem(error)))
                continue
            if not self.hands_free:
                question.draft(self.workspace).unlink(missing_ok=True)
            return text

    def show(self, question: Question[Any]) -> None:
        self._operator.tell(Interim(question))

    async def require_consent(self, prompt: str, agree: str, otherwise: str) -> None:
        """Ask for consent, and raise a `Problem` if it is refused."""
        if not await self.ask(Consent(prompt, agree)):
            raise Problem("Nothing was changed.", otherwise)

    insist = require_consent  # its name in 0.1.0

    async def attempt(self, work: Coroutine[Any, Any, T]) -> T | None:
        """Await `work`. If the operator cancels it, return None and let the step go on."""
        self.inner = inner = asyncio.create_task(work)
        try:
            await asyncio.wait([inner])
        finally:
            self.inner = None
            inner.cancel()
            await asyncio.wait([inner])
        error = None if inner.cancelled() else inner.exception()
        if death := await self.watch.cause(error):
            raise death from error
        return None if inner.cancelled() else inner.result()

    def save(self, files: Mapping[str, str | bytes], by: Decider | None = None) -> None:
        """Write files under results/."""
        self.artifacts.save(files, self.step.id, by or self.decider)
        self._operator.tell(Saved(tuple(files)))

    def ran(self, command: str, tools: Mapping[str, str] | None = None) -> None:
        """Show and journal a command, with the versions of the tools that carry it out."""
        self.say(command, "command")
        self.record("ran", command=command, tools=dict(tools or {}))

    def record(self, action: Action, by: Decider | None = None, **facts: Any) -> None:
        Journal(self.workspace).append(Entry(self.step.id, action, by or self.decider, **facts))

    def recall(self, name: str) -> dict[str, Any]:
        """Measurements or decisions that a step noted for a later one."""
        return load_state(self.workspace.state_dir / "notes" / f"{name}.json")

    def note(self, name: str, facts: dict[str, Any]) -> None:
        save_state(self.workspace.state_dir / "notes" / f"{name}.json", facts)
