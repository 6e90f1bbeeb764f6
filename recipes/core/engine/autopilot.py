"""The hands-free operator."""

import asyncio
import signal
from collections.abc import Callable
from typing import cast

from recipes.core.engine.engine import Engine
from recipes.core.engine.events import Ended, Event, Output
from recipes.core.engine.questions import Consent, Question, T
from recipes.core.engine.recipe import Job, Step
from recipes.core.engine.step_status import step_statuses
from recipes.core.system.signals import termination_signals


class Autopilot:
    hands_free = True

    def __init__(self, listener: Callable[[Event], None], consent: Callable[[str], bool]) -> None:
        self._listener = listener
        self._consent = consent
        self.stopped_by: int | None = None
        """The signal that stopped the run."""

    def tell(self, event: Event) -> None:
        self._listener(event)

    async def ask(self, question: Question[T]) -> T:
        if isinstance(question, Consent):
            # The prompt blocks the loop, so Ctrl-C must reach it directly.
            handler = signal.signal(signal.SIGINT, signal.default_int_handler)
            try:
                return cast(T, self._consent(question.prompt))
            finally:
                signal.signal(signal.SIGINT, handler)
        return question.autopilot()

    async def run(self, job: Job, until: Step | None = None) -> Ended | None:
        """Do each step that is not done yet. Return the one that did not finish, if any."""
        engine = Engine(job, self)

        def stop(number: int) -> None:
            self.stopped_by = number
            engine.cancel(whole=True)

        for number in (signal.SIGINT, *termination_signals()):
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        async with engine:
            for position, step in enumerate(job.recipe.steps):
                if self.stopped_by:
                    return Ended(step, "cancelled")
                if step.optional:
                    continue
                if step_statuses(job)[position].done:
                    self.tell(Output(f"{step.title}: already done."))
                elif (ended := await engine.perform(step)).outcome != "finished":
                    return ended
                if step is until:
                    break
        return None
