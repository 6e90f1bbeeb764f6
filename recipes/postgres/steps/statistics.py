"""Sample the table and index counters."""

import shlex

import assets
from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.postgres import deliverables as task
from recipes.postgres.server import schema
from recipes.postgres.server.service import PSQL_COMMAND, psql, with_environment

SAMPLES = {task.TABLE_STATS: "sql/table_stats.sql", task.INDEX_STATS: "sql/index_stats.sql"}


async def perform(run: Run) -> None:
    await schema.loaded(run)
    samples = {}
    for name, sql in SAMPLES.items():
        done = await psql(run, "-f", assets.path(sql), on_line=run.say)
        if done.status:
            raise Problem(f"psql failed: {done.output.strip()}", "Retry.")
        samples[name] = done.output
    run.save(samples)
    run.say("The files screen (v) shows both tables unwrapped.")


def shell(run: Run) -> str:
    commands = (
        f"{PSQL_COMMAND} -c {shlex.quote(' '.join(assets.text(sql).split()))} > results/{name}"
        for name, sql in SAMPLES.items()
    )
    return with_environment(run, *commands)
