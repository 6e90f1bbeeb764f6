"""Measure the queries before any change."""

from recipes.core.run import Run
from recipes.postgres import measuring
from recipes.postgres.deliverables import BASELINE
from recipes.postgres.indexes import without_indexes


async def perform(run: Run) -> None:
    async with without_indexes(run) as dsn:
        await measuring.measure(run, dsn, BASELINE)


def shell(run: Run) -> str:
    return measuring.shell(run, BASELINE)
