"""Noticing that a service died under a step, and naming that as the cause of its failure."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from recipes.core.engine.services import EssentialService, Services
from recipes.core.system.problems import Problem

EXIT_S = 0.1  # a dying process closes its connections before it is seen to have ended


class ServiceWatch:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._paused = False
        self._died_while_paused: list[EssentialService] = []
        self._noticed: Problem | None = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop watching during a question. A service that dies then is restarted on next use."""
        self._paused = True
        try:
            yield
        finally:
            self._paused = False
            self._died_while_paused = self._services.died()

    def notices_death(self) -> bool:
        """True the first time that a service is found dead. The caller then cancels the work."""
        if self._paused or self._noticed:
            return False
        died = [each for each in self._services.died() if each not in self._died_while_paused]
        self._noticed = died[0].failure() if died else None
        return bool(died)

    async def cause(self, error: BaseException | None) -> Problem | None:
        """The death that explains why work was cancelled, or raised `error`. It is given once."""
        if error and not self._noticed and self._services.in_use:
            await asyncio.sleep(EXIT_S)
            if died := self._services.died():
                self._noticed = died[0].failure()
        noticed, self._noticed = self._noticed, None
        if noticed:
            self._services.in_use.clear()
        return noticed
