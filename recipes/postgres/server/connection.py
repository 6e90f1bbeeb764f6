"""Connecting to a database, and asking it for a measured plan."""

from __future__ import annotations

import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from recipes.core.system.problems import BadInput, Problem
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.reader import parse_plan

if TYPE_CHECKING:
    import psycopg

Connection: TypeAlias = "psycopg.AsyncConnection[tuple[Any, ...]]"

CONNECT_S = 10
SERVER_FAULTS = ("53", "58", "XX")  # the SQLSTATE classes of resources, I/O and internal errors
_DSN_FORMATS = (
    "Write it as postgresql://user@host:5432/name (with @, / and % in a password percent-encoded),"
    " as 'host=… dbname=… user=…', or as service=NAME."
)
# libpq gives no SQLSTATE for a failed connection, so the hint is chosen by its message.
_CONNECT_FIXES = {
    "database system is": "The server is starting, stopping or recovering. Retry in a moment.",
    "too many": "The server has no free connection. Close some, and retry.",
    "password": "Check the user, and give the password in ~/.pgpass or PGPASSWORD.",
    "pg_hba": "Ask for this host and user to be allowed in the server's pg_hba.conf.",
    "service": "Check the name against ~/.pg_service.conf, or the file in PGSERVICEFILE.",
    "does not exist": "Check the names of the database and the user.",
    "ssl": "Check sslmode and the certificates.",
    "": "Check the host and the port, and that the server is running.",
}


@asynccontextmanager
async def connect(dsn: str) -> AsyncIterator[Connection]:
    """An autocommit connection. Cancelling the task that awaits a statement cancels it there."""
    import psycopg

    parameters = parameters_of(dsn)
    if "PGCONNECT_TIMEOUT" not in os.environ:
        parameters.setdefault("connect_timeout", CONNECT_S)
    parameters.setdefault("fallback_application_name", "opsconsole")
    parameters["client_encoding"] = "utf8"
    try:
        connection = await psycopg.AsyncConnection.connect(
            autocommit=True, prepare_threshold=None, **parameters
        )
    except (psycopg.Error, UnicodeError) as error:
        cause = str(error).strip().partition("\n")[0].removeprefix("connection failed: ")
        cause = " ".join(cause.split()).rstrip(".")
        fix = next(fix for keyword, fix in _CONNECT_FIXES.items() if keyword in cause.lower())
        if password := parameters.get("password"):
            cause = re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", "…", cause)
        raise Problem(f"Can't connect to Postgres: {cause}.", fix) from None
    try:
        yield connection
    except psycopg.Error as error:
        # With two connections open, the one that was lost can be the other.
        lost = isinstance(error, psycopg.OperationalError) and not error.sqlstate
        if connection.broken or lost:
            raise failure(error, 0) from error
        raise Problem(
            f"Postgres refused: {reason(error)}.", error.diag.message_hint or ""
        ) from error
    finally:
        await connection.close()


async def is_pooled(connection: Connection) -> bool:
    """A pooler makes up the process id that it gives a client when it connects."""
    cursor = await connection.execute("SELECT pg_catalog.pg_backend_pid()")
    return await cursor.fetchone() != (connection.info.backend_pid,)


def parameters_of(dsn: str) -> dict[str, Any]:
    """libpq's errors quote the text, password and all, so none of them is passed on."""
    import psycopg

    dsn = dsn.strip()
    if re.fullmatch(r"[\w.-]+", dsn):
        return {"dbname": dsn}
    # A bare @ or / in a password makes libpq take the rest of it for a host or a database.
    if not re.match(r"postgres(ql)?://([^@/]*@[^@?]*@|[^@/]*/[^@?]*@)", dsn):
        try:
            return dict(psycopg.conninfo.conninfo_to_dict(dsn))
        except (psycopg.Error, UnicodeError):
            pass
    raise BadInput("The connection string can't be read.", _DSN_FORMATS)


async def explain(connection: Connection, sql: str, *, timeout_s: float = 120) -> Plan:
    """Run the statement under EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON), and roll it back."""
    import psycopg

    try:
        async with connection.transaction(force_rollback=True):
            await connection.execute(f"SET LOCAL statement_timeout = {milliseconds(timeout_s)}")
            text = await plan_text(connection, "ANALYZE, BUFFERS", sql)
    except psycopg.Error as error:
        raise failure(error, timeout_s) from error
    return parse_plan(text)


async def plan_text(connection: Connection, options: str, sql: str) -> str:
    """The JSON as the server wrote it."""
    # Binary results take the extended protocol, which refuses a second statement, such as COMMIT.
    cursor = await connection.execute(f"EXPLAIN ({options}, FORMAT JSON) {sql}", binary=True)
    assert cursor.pgresult
    return bytes(cursor.pgresult.get_value(0, 0) or b"").decode(errors="replace")


def milliseconds(seconds: float) -> int:
    """For a timeout setting, where 0 would mean none."""
    return max(1, round(min(seconds * 1000, 2**31 - 1)))


def reason(error: psycopg.Error) -> str:
    """The server's message in one line."""
    return (error.diag.message_primary or str(error)).strip().partition("\n")[0].rstrip(".")


def failure(error: psycopg.Error, timeout_s: float) -> Problem:
    if error.sqlstate == "57014" and "user request" not in reason(error):
        return Problem(
            f"The query did not finish within {timeout_s:g} s.",
            "Check whether another session holds a lock on its tables.",
        )
    if error.sqlstate is None or error.sqlstate.startswith(("57P", "08")):
        if error.sqlstate == "08P01":
            return Problem("The query has $1 parameters.", "Put values in their place.")
        return Problem(
            f"The connection to Postgres was lost: {reason(error)}.",
            "Check that the server is running, and retry.",
        )
    fix = "Correct the query, or load the tables that it reads."
    if error.sqlstate.startswith(SERVER_FAULTS):
        fix = "The fault is the server's, not the query's. See its log, its disk and its memory."
    return Problem(f"Postgres refused the query: {reason(error)}.", error.diag.message_hint or fix)
