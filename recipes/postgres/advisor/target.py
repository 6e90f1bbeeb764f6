"""Where indexes are tried: in the user's database, or in a private copy of it."""

from collections.abc import Callable, Sequence

from recipes.postgres.advisor.advice import Advice, Options, Progress
from recipes.postgres.advisor.advise import advise
from recipes.postgres.advisor.copy.private_copy import PrivateCopy
from recipes.postgres.sql.workload import Query


class Target:
    """`copying` may be set until the first use. `close` removes the copy, if one was made."""

    def __init__(self, dsn: str, queries: Sequence[Query], options: Options) -> None:
        self._dsn, self._queries, self._options = dsn, queries, options
        self.copying = options.copy
        self.copy = PrivateCopy(dsn, queries, options)

    def close(self) -> None:
        self.copy.remove()

    async def open(self, report: Callable[[Progress], None]) -> tuple[str, Options]:
        """The DSN and the options for trials."""
        return await self.copy.open(report) if self.copying else (self._dsn, self._options)

    async def advise(self, report: Callable[[Progress], None]) -> Advice:
        dsn, options = await self.open(report)
        return self.copy.labelled(await advise(dsn, self._queries, options, report))
