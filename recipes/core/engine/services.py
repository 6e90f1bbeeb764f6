"""Servers and browsers that steps share. Each starts on first use, and again if it dies."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar, cast, runtime_checkable

from recipes.core.system.problems import Problem


class Service(Protocol):
    """It may also have a `port` and a `url`."""

    @property
    def alive(self) -> bool: ...

    async def start(self) -> None: ...

    async def stop(self) -> None: ...


@runtime_checkable
class EssentialService(Protocol):
    """A service without which the step that uses it can't go on."""

    def failure(self) -> Problem:
        """Why it is no longer alive."""


S = TypeVar("S", bound=Service)
STOP_S = 10


@dataclass(frozen=True)
class ServiceState:
    name: str
    state: Literal["off", "starting", "up", "down"]
    port: int | None = None
    url: str | None = None


class Services:
    def __init__(self) -> None:
        self._services: dict[str, tuple[Service, asyncio.Task[None]]] = {}
        self.in_use: set[str] = set()
        """Those that the current step has asked for."""

    async def get(self, name: str, make: Callable[[], S]) -> S:
        """The running service of this name. Several steps may wait for one start."""
        if self.state(name).state == "down":
            await self.stop(name)
        self.begin(name, make)
        entry, starting = self._services[name]
        await asyncio.shield(starting)
        self.in_use.add(name)
        return cast(S, entry)

    def begin(self, name: str, make: Callable[[], Service]) -> None:
        """Start it in the background. If that fails, `get` tries again and raises the error."""
        if name not in self._services:
            service = make()
            self._services[name] = (service, asyncio.create_task(service.start()))

    def running(self, name: str) -> Service | None:
        return self._services[name][0] if self.state(name).state == "up" else None

    def state(self, name: str) -> ServiceState:
        if not (entry := self._services.get(name)):
            return ServiceState(name, "off")
        service, starting = entry
        if not starting.done():
            return ServiceState(name, "starting")
        if starting.cancelled() or starting.exception() or not service.alive:
            return ServiceState(name, "down")
        port, url = getattr(service, "port", None), getattr(service, "url", None)
        return ServiceState(name, "up", port, url)

    def states(self) -> list[ServiceState]:
        return [self.state(name) for name in list(self._services)]

    def died(self) -> list[EssentialService]:
        """The essential services in use that have died. One comes before those that need it."""
        used = [service for name, (service, _) in self._services.items() if name in self.in_use]
        return [each for each in used if isinstance(each, EssentialService) and not each.alive]

    async def stop(self, *names: str) -> None:
        for name in names:
            self.in_use.discard(name)
            if entry := self._services.pop(name, None):
                service, starting = entry
                starting.cancel()
                await asyncio.gather(starting, return_exceptions=True)
                # Whatever a failed stop leaves is ended with the other recorded processes.
                stopping = asyncio.wait_for(service.stop(), STOP_S)
                await asyncio.gather(stopping, return_exceptions=True)

    async def stop_all(self) -> None:
        await self.stop(*reversed(self._services))
