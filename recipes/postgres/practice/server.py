"""The private server that exercises run on."""

import shutil
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from psycopg.conninfo import make_conninfo

from recipes.postgres.practice.checker import QueryChecker, open_exercise
from recipes.postgres.server.cluster import Cluster
from recipes.postgres.server.dependencies import SERVER
from recipes.review.practice.model import Topic
from recipes.review.practice.scratch import scratch_folder


class PrivateServer:
    """Starts with the first exercise, and is removed when `cleanup` closes."""

    def __init__(self, cleanup: ExitStack) -> None:
        SERVER.require()
        folder, self._processes = cleanup.enter_context(scratch_folder())
        self._cluster = Cluster(folder, self._processes)
        cleanup.callback(self._remove)

    @asynccontextmanager
    async def open(self, topic: Topic, seed: int) -> AsyncIterator[QueryChecker]:
        await self._cluster.start()
        # An empty password keeps a PGPASSWORD meant for another server from being used.
        dsn = make_conninfo(self._cluster.dsn, password="", sslmode="disable")
        async with open_exercise(dsn, topic, seed) as checker:
            yield checker

    def _remove(self) -> None:
        self._processes.stop_all()
        shutil.rmtree(self._cluster.folder, ignore_errors=True)
