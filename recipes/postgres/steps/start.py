"""Start Postgres, or connect to the operator's."""

from datetime import datetime

from recipes.core.engine.run import Run
from recipes.postgres import deliverables as task
from recipes.postgres.server import connection as database
from recipes.postgres.server.cluster import DATABASE, Cluster
from recipes.postgres.server.service import configured_server, server, with_environment


async def perform(run: Run) -> None:
    running = await server(run)
    async with database.connect(running.dsn) as connection:
        info = connection.info
        version = info.parameter_status("server_version") or ""
        log = f"Connected to PostgreSQL {version} at {info.host}:{info.port}, "
        log += f"database {info.dbname}, as {info.user}."
    private = isinstance(running, Cluster)
    command = f"postgres -p {running.port}" if private else "connect"
    run.record("ran", command=command, tools={"Postgres": version})
    if isinstance(running, Cluster):
        log = f"{running.start_log()}\n{log}"
    run.say(log)
    ready = datetime.now().astimezone().isoformat(timespec="seconds")
    run.save({task.START_LOG: f"{log}\n", task.READY_TIME: f"{ready}\n"})


def shell(run: Run) -> str:
    ready = f"date +%Y-%m-%dT%H:%M:%S%z > results/{task.READY_TIME}"
    if not isinstance(cluster := configured_server(run), Cluster):
        connect = f'psql "$DSN" -X -c "\\conninfo" > results/{task.START_LOG}'
        return with_environment(run, f"{connect} && {ready}")
    cluster.prepare()  # fixes the port, which the environment file must name too
    return with_environment(
        run,
        *cluster.shell_commands(),
        f'psql "$DSN" -Xc "" 2>/dev/null || createdb --maintenance-db "$DSN dbname=postgres" '
        f"{DATABASE}",
        f'pg_isready -d "$DSN" && {ready}',
    )
