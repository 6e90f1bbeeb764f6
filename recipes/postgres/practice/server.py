"""The private server that exercises run on."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from importlib import import_module

from recipes.core.engine.service_watch import EXIT_S
from recipes.core.system.problems import Problem
from recipes.core.system.processes import WILL_RESTART
from recipes.postgres.server.cluster import Cluster
from recipes.postgres.server.dependencies import SERVER
from recipes.review.practice.model import Checker, Topic
from recipes.review.practice.scratch import remove_with, scratch_folder


class PrivateServer:
    """Starts with the first exercise, and is removed when `cleanup` closes."""

    def __init__(self, cleanup: ExitStack) -> None:
        SERVER.require()
        folder, processes = cleanup.enter_context(scratch_folder())
        self._cluster = Cluster(folder, processes)
        remove_with(folder, self._cluster.folder, self._cluster.home_link)

    @asynccontextmanager
    async def open(self, topic: Topic, seed: int) -> AsyncIterator[Checker]:
        # The checker is slow to import, so that is done while initdb runs.
        importing = asyncio.to_thread(import_module, "recipes.postgres.practice.checker")
        await asyncio.gather(self._cluster.start(), importing)
        from psycopg.conninfo import make_conninfo

        from recipes.postgres.practice.checker import open_exercise

        # An empty password keeps a PGPASSWORD meant for another server from being used.
        dsn = make_conninfo(self._cluster.dsn, password="", sslmode="disable")
        async with self._serving(), open_exercise(dsn, topic, seed, self._serving) as checker:
            yield checker

    @asynccontextmanager
    async def _serving(self) -> AsyncIterator[None]:
        """Start a server that has died again, and name a death that fails the work."""
        if not self._cluster.alive:
            await self._cluster.start()
        try:
            yield
        except Problem as problem:
            await asyncio.sleep(EXIT_S)
            if self._cluster.alive:
                raise
            raise Problem(self._cluster.failure().cause, WILL_RESTART) from problem
