"""Measure the queries before any change."""

from recipes.core.engine.run import Run
from recipes.postgres.deliverables import BASELINE
from recipes.postgres.server.indexes import without_indexes
from recipes.postgres.steps.support import measure


async def perform(run: Run) -> None:
    async with without_indexes(run) as dsn:
        await measure.measure(run, dsn, BASELINE)


def shell(run: Run) -> str:
    return measure.shell(run, BASELINE)
