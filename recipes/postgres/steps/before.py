"""Take the screenshots of pgAdmin before any change."""

from dataclasses import replace

from recipes.core.engine.run import Run
from recipes.postgres import deliverables as task
from recipes.postgres import saved_results
from recipes.postgres.server import schema
from recipes.postgres.server.indexes import without_indexes
from recipes.postgres.server.service import start_pgadmin_early
from recipes.postgres.steps.support import learning
from recipes.postgres.steps.support.screenshots import ScreenshotSpecs, shown_table
from recipes.tools.capture.screenshot_step import ScreenshotTaker, grab_command


async def perform(run: Run) -> None:
    queries = saved_results.queries(run.workspace)
    first = queries[0]
    plan = saved_results.plans(run.workspace, task.BASELINE)[first.id]
    worst = plan.bottleneck or plan.root
    dsn = (await schema.loaded(run)).dsn
    start_pgadmin_early(run, dsn)
    table = await shown_table(dsn)
    run.note("table", {"schema": table[0], "name": table[1]})
    specs = ScreenshotSpecs(run)
    names = task.plan_screenshots([query.id for query in queries])
    plans = [
        specs.plan(names[q.id], f"The graphical plan of {q.id}, from Explain Analyze.", q)
        for q in queries
    ]
    if task.PLAN_Q3 not in names.values():
        last = queries[-1]
        plans.append(specs.plan(task.PLAN_Q3, f"The graphical plan of {last.id}.", last))
    wanted = [
        specs.indexes(
            task.INDEXES_BEFORE,
            f"The Object Explorer opened down to {table[1]} > Indexes, with an index selected "
            "and its definition under Properties.",
            table,
            (),
        ),
        plans[0],
        specs.plan(
            task.NODE_DETAIL,
            f"The detail panel of {first.id}'s costliest node, with its rows and buffers.",
            first,
            lambda views: views.show_node(worst.node_type, worst.relation, worst.alias),
        ),
        specs.plan(
            task.STATISTICS,
            f"The Statistics tab of {first.id}'s plan in the Query Tool.",
            first,
            lambda views: views.show_statistics(),
        ),
        *plans[1:],
        specs.activity(
            task.ACTIVITY_BEFORE,
            "The Dashboard's activity charts after 30 s of load, at least two with curves.",
            "window-before",
        ),
        specs.locks(task.LOCKS, "The Dashboard's State tab, with rows in Sessions and Locks."),
    ]
    wanted = [replace(spec, spoiler=learning.spoiler(run.workspace, spec.name)) for spec in wanted]
    wanted.sort(key=lambda spec: spec.name)
    await ScreenshotTaker(run, wanted).take(around=lambda: without_indexes(run))


def shell(run: Run) -> str:
    return grab_command(run)
