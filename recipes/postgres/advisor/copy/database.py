"""An empty database that is set up as the source is: locale, extensions and planner settings."""

import re
import secrets

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

import assets
from recipes.core.system.files import write_atomically
from recipes.postgres.advisor.copy.folder import CopyServer
from recipes.postgres.advisor.copy.model import Database
from recipes.postgres.server.connection import Connection, connect, reason
from recipes.postgres.sql.index import quote

NAME, OWNER = "copy", "advisor"
# Through these, a query on the copy could act on another server, the source among them.
REACH_OUTSIDE = re.compile(r"dblink|http|pg_net|pg_cron|pg_background|plproxy|\w+_fdw|aws_\w+")
# Besides those that Postgres files under "Query Tuning".
SETTINGS = (
    "work_mem", "hash_mem_multiplier", "max_parallel_workers_per_gather", "max_parallel_workers",
    "parallel_leader_participation", "effective_io_concurrency", "default_toast_compression",
    "default_text_search_config", "TimeZone", "DateStyle", "IntervalStyle",
    "standard_conforming_strings", "transform_null_equals", "gin_fuzzy_search_limit",
)  # fmt: skip


async def create_database(
    server: CopyServer, source: Database, notes: list[str]
) -> tuple[str, str]:
    """Return how its owner connects, and how a superuser does."""
    password = secrets.token_urlsafe(24)
    passfile = server.passfile.with_name("owner-pgpass")
    write_atomically(passfile, f"*:*:*:{OWNER}:{password}\n", private=True)
    async with connect(server.dsn) as admin:
        await admin.execute(f"CREATE ROLE {OWNER} LOGIN PASSWORD {sql.quote(password)}")
        notes += await _create_with_locale(admin, source)
    admin_dsn = make_conninfo(server.dsn, dbname=NAME)
    async with connect(admin_dsn) as admin:
        await admin.execute(assets.text("sql/copy/set_up.sql"))
        notes += await _add_extensions(admin, source)
        notes += await _apply_settings(admin, source)
    return make_conninfo(admin_dsn, user=OWNER, passfile=str(passfile)), admin_dsn


async def error_of(connection: Connection, statement: str) -> str | None:
    """Run a statement that the copy can do without, and return why it failed."""
    try:
        await connection.execute(statement)
    except psycopg.Error as error:
        if connection.broken or isinstance(error, psycopg.errors.DiskFull):
            raise
        return reason(error)
    return None


async def _create_with_locale(admin: Connection, source: Database) -> list[str]:
    """Whether text sorts as bytes decides which indexes serve LIKE, so C is the last resort."""
    libc = f"LC_COLLATE {sql.quote(source.collate)} LC_CTYPE {sql.quote(source.ctype)}"
    language = source.icu_locale or source.collate.partition(".")[0]
    icu = f"LOCALE_PROVIDER icu ICU_LOCALE {sql.quote(language)}"
    choices = {f"{libc} {icu}" if source.icu_locale else libc: ""}
    if language not in ("C", "POSIX"):
        stand_in = "" if source.icu_locale else f"ICU's {language}"
        choices |= {f"LOCALE {name} {icu}": stand_in for name in ("'C.UTF-8'", "'C'")}
        choices["LC_COLLATE 'C.UTF-8' LC_CTYPE 'C.UTF-8'"] = "C.UTF-8"
    create = f"CREATE DATABASE {NAME} OWNER {OWNER} TEMPLATE template0"
    create += f" ENCODING {sql.quote(source.encoding)}"
    for locale in choices:
        if not await error_of(admin, f"{create} {locale}"):
            stand_in = choices[locale]
            break
    else:
        await admin.execute(create)
        stand_in = "C"
    note = f"This machine lacks the locale {source.collate}, so the copy sorts text by {stand_in}."
    return [note] if stand_in else []


async def _add_extensions(admin: Connection, source: Database) -> list[str]:
    notes = []
    found = await admin.execute("SELECT name FROM pg_available_extensions")
    available = {name for (name,) in await found.fetchall()}
    for name, schema in source.extensions:
        if name in ("pg_stat_statements", "hypopg"):
            continue
        if REACH_OUTSIDE.fullmatch(name):
            notes.append(f"The extension {name} is not copied, as it reaches other servers.")
        elif name not in available:
            notes.append(f"The extension {name} is not installed here, so the copy lacks it.")
        else:
            await error_of(admin, f"CREATE SCHEMA {quote(schema)} AUTHORIZATION {OWNER}")
            create = f"CREATE EXTENSION IF NOT EXISTS {quote(name)} SCHEMA {quote(schema)} CASCADE"
            if error := await error_of(admin, create):
                notes.append(f"The copy lacks the extension {name}: {error}.")
    if "hypopg" in available:  # it speeds up the search
        await error_of(admin, "CREATE EXTENSION hypopg SCHEMA opsconsole")
    return notes


async def _apply_settings(admin: Connection, source: Database) -> list[str]:
    """They are the owner's defaults. A setting that this version doesn't have is skipped."""
    found = await admin.execute(
        "SELECT name, setting, name = ANY(%s) OR category ^@ 'Query Tuning' FROM pg_settings",
        [list(SETTINGS)],
    )
    wanted = {
        name: source.settings[name]
        for name, here, copied in await found.fetchall()
        if copied and source.settings.get(name, here) != here
    }
    wanted |= source.custom_settings
    wanted["maintenance_work_mem"] = "256MB"
    values = {name: sql.quote(value) for name, value in wanted.items()}
    values["search_path"] = ", ".join(map(sql.quote, source.search_path or [""]))
    notes = []
    for name, value in values.items():
        setting = ".".join(map(quote, name.split(".")))
        error = await error_of(admin, f"ALTER ROLE {OWNER} SET {setting} = {value}")
        if error and name not in source.custom_settings:
            notes.append(f"The copy lacks the source's {name}: {error}.")
    return notes
