"""Servers as they are in production: with statistics, a reader's login, a replica, a pooler."""

import asyncio
import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from recipes.core.system.ports import LOOPBACK, free_port
from recipes.core.system.processes import Processes
from recipes.postgres.server.cluster import Cluster
from recipes.postgres.server.dependencies import SERVER
from tests.support.postgres.advisor import load, run, wait_for

OBSERVATORY = Path(__file__).with_name("observatory.sql").read_text()
EXPOSURES = '"Night Log"."Exposure ""raw"" 100%"'
PASSWORD = "only-for-tests"


def login(dsn, *grants, read_only=False):
    """The DSN of a new role. `{role}` in a grant is its name."""
    role = f"role_{os.urandom(4).hex()}"
    run(dsn, f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    for grant in grants:
        run(dsn, grant.replace("{role}", role))
    if read_only:
        run(dsn, f"ALTER ROLE {role} SET default_transaction_read_only = on")
    return make_conninfo(dsn, user=role, password=PASSWORD)


def reader(dsn):
    return login(dsn, "GRANT pg_read_all_data, pg_read_all_stats TO {role}", read_only=True)


def owner_of(dsn, *tables):
    owns = (f"ALTER TABLE {table} OWNER TO {{role}}" for table in tables)
    return login(dsn, "GRANT CREATE ON SCHEMA public TO {role}", *owns)


def load_observatory(dsn):
    load(dsn, OBSERVATORY)


class Primary(Cluster):
    def _options(self):
        more = ("wal_level=replica", "max_wal_senders=4", "max_wal_size=256MB")
        more += ("shared_preload_libraries=pg_stat_statements",)
        return [*super()._options(), *(f"--{setting}" for setting in more)]


@contextlib.contextmanager
def primary(home, copy_of=None):
    """A server of its own. With `copy_of`, it is that server's replica."""
    processes = Processes(home / "processes.json")
    server = Primary(home, processes)
    try:
        if copy_of:
            server.prepare()
            shutil.copy(copy_of.passfile, server.passfile)
            backup = [SERVER.require().resolve().with_name("pg_basebackup"), "-R", "-N", "-cfast"]
            subprocess.run([*backup, "-d", copy_of.dsn, "-D", server.data], check=True)
            password = copy_of.passfile.read_text().strip().rpartition(":")[2]
            with (server.data / "postgresql.auto.conf").open("a") as settings:
                where = f"host={LOOPBACK} port={copy_of.port} user=pguser password={password}"
                settings.write(f"primary_conninfo = '{where}'\n")
            owner = "{0.st_uid}:{0.st_gid}".format(server.folder.stat())
            subprocess.run(["chown", "-R", owner, server.data], check=True)
        asyncio.run(server.start())
        yield server
    finally:
        processes.stop_all()
        shutil.rmtree(server.folder)


@contextlib.contextmanager
def pgbouncer(dsn, processes, size=2):
    """The DSN of a transaction pooler in front of `dsn`, which must hold its password."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is not installed")
    server, port = conninfo_to_dict(dsn), free_port()
    target = " ".join(f"{key}={server[key]}" for key in ("host", "port", "dbname"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "users").write_text(f'"{server["user"]}" "{server["password"]}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\npooled = {target}\n[pgbouncer]\nlisten_addr = {LOOPBACK}\n"
            f"listen_port = {port}\nunix_socket_dir =\npool_mode = transaction\n"
            f"default_pool_size = {size}\nauth_type = scram-sha-256\nauth_file = {folder}/users\n"
        )
        account = {}
        if os.geteuid() == 0:  # which PgBouncer refuses
            shutil.chown(folder, "nobody")
            account = {"user": "nobody"}
        child = processes.start("PgBouncer", [program, folder / "pgbouncer.ini"], **account)
        pooled = make_conninfo(dsn, port=port, dbname="pooled")
        try:
            wait_for(lambda: _answers(pooled))
            yield pooled
        finally:
            child.group.stop()


def _answers(dsn):
    with contextlib.suppress(psycopg.OperationalError):
        return run(dsn, "SELECT true")[0][0]
    return False
