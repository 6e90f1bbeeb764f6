"""The database that a workspace uses: the private cluster, or the server given with --dsn."""

import os
import shlex
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from recipes.core.engine.run import Run
from recipes.core.system.files import load_state, save_state, write_atomically
from recipes.core.system.problems import Problem
from recipes.core.system.processes import Finished
from recipes.postgres.pgadmin.dependency import PGADMIN
from recipes.postgres.pgadmin.server import PgAdmin
from recipes.postgres.server import connection as database
from recipes.postgres.server.cluster import Cluster
from recipes.postgres.server.dependencies import PSQL, SERVER
from recipes.tools.install.on_demand import ensure_installed, versions

ENVIRONMENT = ".opsconsole/env"
PSQL_COMMAND = 'psql "$DSN" -X -v ON_ERROR_STOP=1'


class ExternalServer:
    """The operator's server. The console connects to it, and never starts or stops it."""

    def __init__(self, dsn: str) -> None:
        self.dsn = dsn
        self.alive = False
        self.port: int | None = None
        self.place = ""

    async def start(self) -> None:
        async with database.connect(self.dsn) as connection:
            info = connection.info
            self.port = info.port
            self.place = f"database {info.dbname} on {info.host}:{info.port}"
        self.alive = True

    async def stop(self) -> None:
        self.alive = False


Server = Cluster | ExternalServer


def configured_server(run: Run) -> Server:
    """The server, running or not. A workspace remembers its --dsn until --private is given."""
    if isinstance(running := run.services.running("postgres"), Server):
        return running
    home = run.workspace.private_dir
    if run.options.get("private"):
        (home / "server.json").unlink(missing_ok=True)
    elif run.options.get("dsn") is not None:
        dsn = _without_password(run.options["dsn"], home / "own-pgpass")
        save_state(home / "server.json", {"dsn": dsn}, private=True)
    if own := load_state(home / "server.json"):
        return ExternalServer(own["dsn"])
    os.environ.pop("PGPASSWORD", None)  # meant for another server, it would win over our file
    return Cluster(home, run.processes, run.options.get("port"), run.say)


async def server(run: Run) -> Server:
    """The running server."""
    wanted = configured_server(run)
    if run.services.running("postgres") is not wanted:
        if isinstance(wanted, Cluster):
            await ensure_installed(run, SERVER)
        await run.services.stop("browser", "pgAdmin")  # their connections went with the last server
        run.status("Starting Postgres" if isinstance(wanted, Cluster) else "Connecting")
        try:
            wanted = await run.services.get("postgres", lambda: wanted)
        except Problem as problem:
            if isinstance(wanted, Cluster) or run.options.get("dsn") is not None:
                raise
            fix = "This workspace remembers its --dsn. Give another, or go back with --private."
            raise type(problem)(problem.cause, f"{problem.fix} {fix}".strip()) from problem
        _write_environment(run, wanted)
    run.services.in_use.add("postgres")
    return wanted


def start_pgadmin_early(run: Run, dsn: str) -> None:
    """Start it while other work goes on, so that no screenshot waits for it."""
    if PGADMIN.find():
        run.services.begin(
            "pgAdmin", partial(PgAdmin, run.workspace.private_dir, run.processes, dsn)
        )


async def running_pgadmin(run: Run) -> PgAdmin:
    dsn = (await server(run)).dsn
    return await run.services.get(
        "pgAdmin", partial(PgAdmin, run.workspace.private_dir, run.processes, dsn)
    )


async def require_consent(run: Run, action: str, consequence: str, agree: str) -> None:
    """The private cluster is ours to change. Any other server is changed only with consent."""
    if isinstance(own := await server(run), ExternalServer):
        await run.require_consent(
            f"{action} in {own.place}? {consequence}",
            agree,
            "To work on a scratch cluster instead, open the workspace with --private.",
        )


async def psql(
    run: Run, *arguments: str | Path, on_line: Callable[[str], None], cwd: Path | None = None
) -> Finished:
    await ensure_installed(run, PSQL)
    running = await server(run)
    run.ran(f"{PSQL_COMMAND} {shlex.join(Path(a).name for a in arguments)}", await versions(PSQL))
    command = [PSQL.require(), "-X", "-w", "-v", "ON_ERROR_STOP=1", "-d", running.dsn, *arguments]
    env = {"PGCLIENTENCODING": "UTF8"}
    # On SIGINT psql cancels its statement in the database.
    return await run.processes.run(
        command, on_line=on_line, cwd=cwd, env=env, stop_signal=signal.SIGINT
    )


def with_environment(run: Run, *commands: str) -> str:
    """Commands to paste, after the line that gives them $DSN."""
    _write_environment(run, configured_server(run))
    return "\n".join([f". {ENVIRONMENT}", *commands])


def _write_environment(run: Run, target: Server) -> None:
    folders = [Path(sys.executable).parent, *(psql.parent for psql in [PSQL.find()] if psql)]
    lines = [
        f"export DSN={shlex.quote(target.dsn)}",
        f'export PATH="$PATH":{shlex.quote(os.pathsep.join(map(str, folders)))}',
    ]
    if isinstance(target, Cluster):
        target.prepare()
        lines.append("unset PGPASSWORD")
    write_atomically(run.workspace.root / ENVIRONMENT, "\n".join(lines) + "\n")


def _without_password(dsn: str, passfile: Path) -> str:
    """The same connection with its password in a file, so that it can go on a command line."""
    from psycopg.conninfo import make_conninfo

    parameters = database.parameters_of(dsn)
    if "sslpassword" in parameters:
        raise Problem(
            "sslpassword in --dsn would show in the process list.",
            "Put the connection in a service file, and pass --dsn service=NAME.",
        )
    if password := parameters.pop("password", None):
        escaped = password.replace("\\", "\\\\").replace(":", "\\:")
        write_atomically(passfile, f"*:*:*:*:{escaped}\n", private=True)
        parameters["passfile"] = str(passfile)
        os.environ.pop("PGPASSWORD", None)  # it would win over the file
    return make_conninfo("", **parameters)
