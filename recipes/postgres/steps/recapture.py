"""Measure the queries with the indexes, and compare."""

from recipes.core.engine.run import Run
from recipes.postgres import saved_results
from recipes.postgres.deliverables import BASELINE, OPTIMIZED
from recipes.postgres.server.indexes import with_indexes
from recipes.postgres.steps.support import measure
from recipes.postgres.steps.support.comparison import Comparison


async def perform(run: Run) -> None:
    saved_results.plans(run.workspace, BASELINE)  # without them there would be nothing to compare
    dsn, _ = await with_indexes(run)
    await measure.measure(run, dsn, OPTIMIZED)
    comparison = Comparison.of(run.workspace)
    for each in comparison.changes:
        if run.hands_free:
            times = f"{each.before_ms:,.1f} ms → {each.after_ms:,.1f} ms"
            run.say(f"{each.query.id}: {times}", "good" if each.gain > 0 else "warning")
        else:
            run.say(f"{each.query.id}: {each.outcome}", "good" if each.helped else "warning")
    await run.ask(comparison)


def shell(run: Run) -> str:
    return measure.shell(run, OPTIMIZED)
