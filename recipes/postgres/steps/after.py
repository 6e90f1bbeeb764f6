"""Take the screenshots of pgAdmin with the indexes in place."""

from recipes.core.engine.run import Run
from recipes.postgres import deliverables as task
from recipes.postgres.server.indexes import with_indexes
from recipes.postgres.server.service import start_pgadmin_early
from recipes.postgres.steps.support.comparison import Comparison
from recipes.postgres.steps.support.screenshots import ScreenshotSpecs, shown_table
from recipes.tools.capture.screenshot_step import ScreenshotTaker, grab_command


async def perform(run: Run) -> None:
    changes = Comparison.of(run.workspace).changes
    # Q1 makes a pair with view 02, so it is shown if it improved.
    change = next((each for each in changes if each.new_scans and each.gain > 0.5), changes[0])
    shown = change.query
    # The graph names only the index, so the node's details are opened to show the kind of scan.
    scan = max(change.new_scans or change.after.nodes, key=lambda node: node.inclusive_ms or 0)
    dsn, built = await with_indexes(run)
    start_pgadmin_early(run, dsn)
    noted = run.recall("table")
    table = (noted["schema"], noted["name"]) if noted else await shown_table(dsn)
    indexed = [(each.schema, each.table) for each in built]
    if indexed and table not in indexed:
        table = indexed[0]
    specs = ScreenshotSpecs(run)
    wanted = [
        specs.plan(
            task.PLAN_AFTER,
            f"The graphical plan of {shown.id}, or another query, with an Index or Bitmap scan.",
            shown,
            lambda views: views.show_node(scan.node_type, scan.relation, scan.alias),
        ),
        specs.indexes(
            task.INDEXES_AFTER,
            f"A new index selected under {table[1]} > Indexes, with its definition.",
            table,
            [each.name for each in built],
        ),
        specs.activity(
            task.ACTIVITY_AFTER,
            "The Dashboard's activity charts after 30 s of the same load.",
            "window-after",
        ),
    ]
    await ScreenshotTaker(run, wanted).take()


def shell(run: Run) -> str:
    return grab_command(run)
