"""Servers and browsers that steps share. Each starts on first use, and again if it dies."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar, cast


class Service(Protocol):
    """It may also have a `port` and a `url`."""

    @property
    def alive(self) -> bool: ...

    async def start(self) -> None: ...

    async def stop(self) -> None: ...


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

    async def get(self, name: str, make: Callable[[], S]) -> S:
        """The running service of this name. Several steps may wait for one start."""
        if self.state(name).state == "down":
            await self.stop(name)
        self.begin(name, make)
        entry, starting = self._services[name]
        await asyncio.shield(starting)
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

    async def stop(self, *names: str) -> None:
        for name in names:
            if entry := self._services.pop(name, None):
                service, starting = entry
                starting.cancel()
                await asyncio.gather(starting, return_exceptions=True)
                # Whatever a failed stop leaves is ended with the other recorded processes.
                stopping = asyncio.wait_for(service.stop(), STOP_S)
                await asyncio.gather(stopping, return_exceptions=True)

    async def stop_all(self) -> None:
        await self.stop(*reversed(self._services))
