"""Measure the queries with the indexes, and compare."""

from recipes.core.run import Run
from recipes.postgres import evidence, measuring
from recipes.postgres.deliverables import BASELINE, OPTIMIZED
from recipes.postgres.indexes import with_indexes


async def perform(run: Run) -> None:
    evidence.plans(run.workspace, BASELINE)  # without them there would be nothing to compare
    dsn, _ = await with_indexes(run)
    await measuring.measure(run, dsn, OPTIMIZED)
    comparison = evidence.Comparison.of(run.workspace)
    for each in comparison.changes:
        run.say(
            f"{each.query.id}: {each.before_ms:,.1f} ms → {each.after_ms:,.1f} ms",
            "good" if each.gain > 0 else "warning",
        )
    await run.ask(comparison)


def shell(run: Run) -> str:
    return measuring.shell(run, OPTIMIZED)
