"""Loading the schema, and checking that it is still loaded."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

import assets
from recipes.core.engine.questions import Choice, Option
from recipes.core.engine.run import Run
from recipes.core.system.files import MB, load_state, save_state
from recipes.core.system.problems import FREE_SPACE, BadInput, Problem, full_disk_line
from recipes.postgres import deliverables as task
from recipes.postgres.server import connection as database
from recipes.postgres.server.cluster import DATABASE, Cluster
from recipes.postgres.server.service import (
    ExternalServer,
    Server,
    psql,
    require_consent,
    server,
    start_pgadmin_early,
)


async def loaded(run: Run) -> Server:
    """The running server, with the schema loaded again if it has gone."""
    running = await server(run)
    known = load_state(run.workspace.private_dir / "schema.json")
    tables = set((await _tables(running.dsn)).values())
    if known.get("loading") or not tables or not tables >= set(known.get("tables", ())):
        run.say("The database does not have the schema, so that is loaded first.")
        log = await load(run)
        if not (run.workspace.results / task.SCHEMA_LOG).exists():
            run.artifacts.save({task.SCHEMA_LOG: log}, "schema", run.decider)
    return running


async def load(run: Run) -> str:
    """Load the schema file, and return psql's output."""
    running = await server(run)
    state = run.workspace.private_dir / "schema.json"
    before = await _tables(running.dsn)
    if (
        before
        and isinstance(running, ExternalServer)
        and await _keeps_existing_tables(run, running)
    ):
        save_state(state, {"tables": []})
        return f"Nothing was loaded. The database has: {', '.join(before.values())}\n"
    file = run.workspace.root / task.SCHEMA_FILE
    check_schema_file(file)
    consequence = "Whatever it says is run there, and it may drop tables."
    await require_consent(run, f"Run {task.SCHEMA_FILE}", consequence, "Load it")
    if isinstance(running, Cluster) and (before or state.exists()):
        await _recreate_database(run, running)
    save_state(state, {"loading": True})
    start_pgadmin_early(run, running.dsn)
    run.status("Loading the schema")
    done = await psql(run, "-f", file.name, on_line=run.say, cwd=file.parent)
    if done.status:
        errors = re.findall(r"^(?:psql:)? ?(.*(?:ERROR|FATAL|PANIC|error):.*)", done.output, re.M)
        cause = " ".join((errors[0] if errors else done.output[-300:]).split())
        lost = done.status == 2 or not running.alive
        fix = "Retry." if lost else f"Correct {task.SCHEMA_FILE}, and run the step again."
        if full_disk_line(done.output):
            cause, fix = f"the database's disk is full. {cause}", FREE_SPACE
        raise Problem(f"The schema did not load: {cause}", fix)
    await _vacuum_new_tables(run, running.dsn, skip=set(before))
    save_state(state, {"tables": list((await _tables(running.dsn)).values())})
    return done.output or "psql loaded the file without a message.\n"


def check_schema_file(file: Path) -> None:
    """Refuse what psql would misread. Other encodings pass, as a dump can name its own."""
    start = b""
    with suppress(OSError), file.open("rb") as opened:  # psql reports a file that it can't open
        start = opened.read(MB)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise BadInput(
            f"{task.SCHEMA_FILE} is UTF-16, which psql can't read.",
            "Save it as UTF-8: `iconv -f utf-16 -t utf-8` converts it.",
        )
    if b"\r" in start and b"\n" not in start.rstrip() and re.search(rb"(?:^|\r) *\\", start):
        raise BadInput(
            f"The lines of {task.SCHEMA_FILE} end in CR alone, so psql would take all that "
            "follows a backslash command for one line.",
            "Save it with LF or CRLF line ends.",
        )


async def quoted_table_names(dsn: str) -> dict[str, str]:
    """Each table by its bare name, quoted and qualified where it needs to be."""
    async with database.connect(dsn) as connection:
        rows = await connection.execute(assets.text("sql/table_spellings.sql").encode())
        return {name: spelling async for name, spelling in rows}


async def column_names(dsn: str) -> dict[str, list[str]]:
    """The columns of each table, by its bare name."""
    async with database.connect(dsn) as connection:
        rows = await connection.execute(assets.text("sql/table_columns.sql").encode())
        return {name: columns async for name, columns in rows}


async def _keeps_existing_tables(run: Run, own: ExternalServer) -> bool:
    options = (
        Option("load", "Load the schema file", f"Runs {task.SCHEMA_FILE} there."),
        Option("use", "Use the tables that are there", "Loads nothing."),
    )
    return await run.ask(Choice(f"The {own.place} already has tables.", options)) == "use"


async def _tables(dsn: str) -> dict[int, str]:
    async with database.connect(dsn) as connection:
        rows = await connection.execute(assets.text("sql/user_tables.sql").encode())
        return {oid: name async for oid, name, _ in rows}


async def _recreate_database(run: Run, cluster: Cluster) -> None:
    """A schema file is rarely written to be run twice."""
    await run.services.stop("browser", "pgAdmin")
    async with database.connect(f"{cluster.dsn} dbname=postgres") as connection:
        await connection.execute(f"DROP DATABASE IF EXISTS {DATABASE} WITH (FORCE)")
        await connection.execute(f"CREATE DATABASE {DATABASE}")


async def _vacuum_new_tables(run: Run, dsn: str, skip: set[int]) -> None:
    """Do now what autovacuum would otherwise do between two measurements."""
    async with database.connect(dsn) as connection:
        rows = await connection.execute(assets.text("sql/user_tables.sql").encode())
        for oid, name, prepared in await rows.fetchall():
            if not prepared and oid not in skip:
                run.status(f"Analysing {name}")
                await connection.execute(f"VACUUM ANALYZE {name}".encode())
