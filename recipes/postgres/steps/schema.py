"""Load the schema through psql."""

from pathlib import PurePosixPath

from recipes.core.engine.run import Run
from recipes.postgres import deliverables as task
from recipes.postgres.server import schema
from recipes.postgres.server.service import PSQL_COMMAND, with_environment


async def perform(run: Run) -> None:
    run.save({task.SCHEMA_LOG: await schema.load(run)})


def shell(run: Run) -> str:
    file = PurePosixPath(task.SCHEMA_FILE)
    load = f"(cd {file.parent} && {PSQL_COMMAND} -f {file.name})"
    return with_environment(run, f"{load} > results/{task.SCHEMA_LOG} 2>&1")
