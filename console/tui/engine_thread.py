"""The engine on a thread of its own, so that no step can freeze the screen."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any

from textual.message import Message

from console.tui.messages import (
    BackgroundError,
    EngineEvent,
    OutputReady,
    QuestionAsked,
    StatusChanged,
)
from recipes.core.engine.engine import Engine
from recipes.core.engine.events import Ended, Event, Output, Saved
from recipes.core.engine.questions import Question, T
from recipes.core.engine.recipe import Job, Step
from recipes.core.engine.step_status import step_statuses
from recipes.core.system.problems import as_problem

MAX_PENDING_LINES = 2000


class EngineThread:
    """The engine's operator: it passes events and questions to the screen as messages."""

    hands_free = False

    def __init__(self, job: Job, post: Callable[[Message], object]) -> None:
        self.engine = Engine(job, self)
        self._post = post
        self._output: deque[Output] = deque(maxlen=MAX_PENDING_LINES)
        self._output_announced = False
        self._loop = asyncio.new_event_loop()
        self._ready = asyncio.Event()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run_loop, daemon=True)
        self._thread.start()

    def perform(self, step: Step) -> None:
        self._submit(self._perform(step))

    def cancel(self) -> None:
        self._loop.call_soon_threadsafe(self.engine.cancel)

    def stop_services(self) -> None:
        self._submit(self.engine.services.stop_all())

    def shell(self, step: Step) -> Future[str]:
        return self._submit(self._shell(step))

    def collect(self) -> list[Output]:
        self._output_announced = False
        return [self._output.popleft() for _ in range(len(self._output))]

    def close(self) -> None:
        """Stop everything, and wait until it has stopped."""
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()

    def tell(self, event: Event) -> None:
        if isinstance(event, Saved):  # as a message, it could be shown after later output
            event = Output(f"Saved in results/: {', '.join(event.names)}", "good")
        if isinstance(event, Output):
            self._output.append(event)
            if not self._output_announced:
                self._output_announced = True
                self._post(OutputReady())
        elif not isinstance(event, Ended):
            self._post(EngineEvent(event))

    async def ask(self, question: Question[T]) -> T:
        answer: Future[T] = Future()
        self._post(QuestionAsked(question, answer))
        return await asyncio.wrap_future(answer)

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            asyncio.set_event_loop(self._loop)
            runner.run(self._serve())

    async def _serve(self) -> None:
        try:
            async with self.engine:
                self._ready.set()
                await self._closing.wait()
        except Exception as error:
            self._post(BackgroundError(as_problem(error)))
            self._ready.set()
            await self._closing.wait()
            await self.engine.__aexit__()

    async def _perform(self, step: Step) -> None:
        await self._ready.wait()
        ended = await self.engine.perform(step)
        try:
            # First, so that the screen knows which step comes next.
            self._post(StatusChanged(step_statuses(self.engine.job)))
        finally:
            self._post(EngineEvent(ended))

    async def _shell(self, step: Step) -> str:
        try:
            return self.engine.shell(step)
        except Exception as error:
            return "\n".join(f"# {line}" for line in str(as_problem(error)).splitlines())
