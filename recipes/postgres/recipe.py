"""The slow-query investigation, from starting Postgres to the report."""

from typing import Any

from recipes.core.engine.recipe import Flag, Recipe, Step, guides
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres.steps.support import progress

GUIDES = guides("postgres")


def _step(id: str, title: str, **more: Any) -> Step:
    return Step(id, title, GUIDES[id], f"recipes.postgres.steps.{id}", **more)


def _spoiler(workspace: Workspace, name: str) -> str:
    from recipes.postgres.steps.support.learning import spoiler

    return spoiler(workspace, name)


CONNECT = Step("connect", "Open the SQL prompt", "", "recipes.postgres.steps.connect")
RECIPE = Recipe(
    name="postgres",
    title="Postgres slow queries",
    summary="Read five slow plans, index them, and show the speed-up in pgAdmin.",
    time_limit_s=1500,
    inputs=(task.SCHEMA_FILE, task.QUERY_FILE),
    services=("postgres", "pgAdmin"),
    rubric="recipes.postgres.rubric.table:RUBRIC",
    task_ids=("ops_task_2_postgres_explain_pgadmin",),
    flags=(
        Flag("--dsn", "use this server, in any form that libpq accepts."),
        Flag("--private", "go back to the private cluster.", bool),
        Flag("--port", "the private cluster's port.", int, range=(1024, 65535)),
        Flag("--timeout", "the limit for one query (120).", float, "SECONDS", (0.0, 86_400)),
    ),
    programs="recipes.postgres.dependencies:PROGRAMS",
    verifier="recipes.postgres.verify.checks:VERIFIER",
    export="recipes.postgres.export:TEMPLATE",
    demo="recipes.postgres.demo.scenarios:DEMO",
    practice="recipes.postgres.practice.topics:PRACTICE",
    screens="console.tui.screens.postgres.body:PostgresBody",
    unlisted_steps=(CONNECT,),
    spoiler=_spoiler,
    steps=(
        _step("start", "Start Postgres", outputs=lambda _: (task.START_LOG, task.READY_TIME)),
        _step("schema", "Load the schema", outputs=lambda _: (task.SCHEMA_LOG,)),
        _step(
            "baseline",
            "Capture baselines",
            outputs=progress.round_files(task.BASELINE),
            after=("schema",),
        ),
        _step(
            "statistics",
            "Sample statistics",
            outputs=lambda _: (task.TABLE_STATS, task.INDEX_STATS),
            after=("schema", "baseline"),
        ),
        _step(
            "before", "Screenshots: before", outputs=progress.before_screenshots, after=("schema",)
        ),
        _step(
            "bottlenecks",
            "Find bottlenecks",
            outputs=lambda _: (task.OPTIMIZATION_PLAN,),
            tally=progress.entries_written,
            after=("schema", "baseline"),
        ),
        _step(
            "indexes",
            "Create indexes",
            outputs=lambda _: (task.INDEX_DDL,),
            after=("bottlenecks",),
        ),
        _step(
            "recapture",
            "Capture again",
            outputs=progress.round_files(task.OPTIMIZED),
            after=("schema", "indexes"),
        ),
        _step(
            "after",
            "Screenshots: after",
            outputs=lambda _: task.AFTER_SCREENSHOTS,
            after=("schema", "indexes"),
        ),
        _step(
            "report",
            "Write the report",
            outputs=lambda _: (task.REPORT,),
            after=("baseline", "indexes", "recapture", "before", "after"),
        ),
    ),
)
