"""The private server that exercises run on."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from importlib import import_module

from recipes.postgres.server.cluster import Cluster
from recipes.postgres.server.dependencies import SERVER
from recipes.review.practice.model import Checker, Topic
from recipes.review.practice.scratch import scratch_folder


class PrivateServer:
    """Starts with the first exercise, and is removed when `cleanup` closes."""

    def __init__(self, cleanup: ExitStack) -> None:
        SERVER.require()
        folder, self._processes = cleanup.enter_context(scratch_folder())
        self._cluster = Cluster(folder, self._processes)
        cleanup.callback(self._remove)

    @asynccontextmanager
    async def open(self, topic: Topic, seed: int) -> AsyncIterator[Checker]:
        # The checker is slow to import, so that is done while initdb runs.
        importing = asyncio.to_thread(import_module, "recipes.postgres.practice.checker")
        await asyncio.gather(self._cluster.start(), importing)
        from psycopg.conninfo import make_conninfo

        from recipes.postgres.practice.checker import open_exercise

        # An empty password keeps a PGPASSWORD meant for another server from being used.
        dsn = make_conninfo(self._cluster.dsn, password="", sslmode="disable")
        async with open_exercise(dsn, topic, seed) as checker:
            yield checker

    def _remove(self) -> None:
        self._processes.stop_all()
        shutil.rmtree(self._cluster.folder, ignore_errors=True)
