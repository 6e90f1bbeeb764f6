"""A private Postgres cluster, made from the system's programs."""

import asyncio
import contextlib
import hashlib
import os
import pwd
import secrets
import shlex
import shutil
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from recipes.core.system.files import load_state, save_state, write_atomically
from recipes.core.system.ports import LOOPBACK, free_port, is_free
from recipes.core.system.problems import Problem, full_disk_line
from recipes.core.system.processes import WILL_RESTART, Child, Processes
from recipes.postgres.server.dependencies import SERVER

USER = "pguser"
DATABASE = "pgbench"
START_S = 60
# Postgres refuses root, and the account that runs it instead can't reach root's home.
ROOT_CLUSTERS = Path("/var/cache/opsconsole")
# The data can be loaded again, so durability is traded for load time. Planner settings stay.
SETTINGS = (
    f"listen_addresses={LOOPBACK}",
    "unix_socket_directories=",
    "fsync=off",
    "wal_level=minimal",
    "max_wal_senders=0",
    "client_connection_check_interval=1000",
)


class Cluster:
    """`home` is a folder that only this user can read; it holds the port and the password."""

    def __init__(
        self,
        home: Path,
        processes: Processes,
        port: int | None = None,
        on_line: Callable[[str], None] = lambda line: None,
    ) -> None:
        self._on_line = on_line
        self._home = home
        self._processes = processes
        self._wanted_port = port
        self._account = _server_account()
        self._child: Child | None = None
        self.folder = home / "cluster"
        if self._account:
            self.folder = ROOT_CLUSTERS / hashlib.sha256(bytes(home)).hexdigest()[:12]
        self.home_link = self.folder.with_suffix(".home")
        self.data = self.folder / "data"
        self.passfile = home / "pgpass"
        self.log = home / "postgres.log"
        self.port: int = port or load_state(home / "cluster.json").get("port") or free_port()

    @property
    def parameters(self) -> dict[str, str]:
        """How libpq connects. The password stays in its file."""
        where = {"host": LOOPBACK, "port": str(self.port), "user": USER, "dbname": DATABASE}
        return where | {"passfile": str(self.passfile)}

    @property
    def dsn(self) -> str:
        from psycopg.conninfo import make_conninfo

        return make_conninfo("", **self.parameters)

    @property
    def alive(self) -> bool:
        return self._child.alive if self._child else self._running_port() is not None

    def failure(self) -> Problem:
        by_hand = Problem("Postgres stopped in mid-step.", WILL_RESTART)
        return self._child.failure() if self._child else by_hand

    def prepare(self) -> None:
        """Choose the password and make the folder, so that the shell command works too."""
        password_file = self.folder / "password"
        if not (self.passfile.exists() and password_file.exists()):
            self._make_folder()
            password = secrets.token_urlsafe(24)
            write_atomically(password_file, password, private=True)
            if self._account:
                os.chown(password_file, self._account.pw_uid, self._account.pw_gid)
            write_atomically(self.passfile, f"*:*:*:{USER}:{password}\n", private=True)
        save_state(self._home / "cluster.json", {"port": self.port})

    def _make_folder(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(mode=0o700, parents=True)
        if self._account:
            ROOT_CLUSTERS.chmod(0o755)
            os.chown(self.folder, self._account.pw_uid, self._account.pw_gid)
            self.home_link.unlink(missing_ok=True)
            self.home_link.symlink_to(self._home)
            _remove_orphans()

    async def start(self) -> None:
        """Start the server, or join the one that the operator started by hand."""
        self.prepare()
        if port := self._running_port():
            self.port = port
        else:
            await self.stop()
            await self._initialise()
            self._claim_port()
            self._child = self._processes.start(
                "Postgres",
                [_program("postgres"), "-D", self.data, *self._options()],
                log=self.log,
                stop_signal=signal.SIGINT,  # the fast shutdown: it does not wait for clients
                **self._as_account(),
            )
        await self._create_database()

    async def stop(self) -> None:
        if self._child:
            await self._processes.stop(self._child)
            self._child = None

    def start_log(self) -> str:
        """The start of the server's log, whoever started it."""
        log = self.log if self._child else self.folder / "log"
        return "\n".join(log.read_text(errors="replace").splitlines()[:200])

    def shell_commands(self) -> list[str]:
        """What `start` does, as commands to paste."""
        prefix = []
        if self._account:  # which may not be allowed in the workspace
            prefix = ["runuser", "-u", self._account.pw_name, "--", "env", "-C", "/"]
        start = [_program("pg_ctl"), "-D", str(self.data), "-l", str(self.folder / "log")]
        start += ["-o", shlex.join(self._options()), "start"]
        exists = shlex.join(["test", "-d", str(self.data)])
        return [
            f"{exists} || {shlex.join([*prefix, *self._initdb(self.data)])}",
            f"{shlex.join([*prefix, *start])} &&",
            f"  cp {shlex.quote(str(self.folder / 'log'))} results/compose_up.log",
        ]

    def _claim_port(self) -> None:
        if is_free(self.port):
            return
        if self._wanted_port:
            raise Problem(
                f"Port {self.port} is in use by another program.",
                "Stop that program, or leave out --port to get a free one.",
            )
        self.port = free_port()
        self.prepare()

    async def _initialise(self) -> None:
        if self.data.exists():
            return
        partial = self.folder / "new"  # a half-made cluster must not pass for a complete one
        shutil.rmtree(partial, ignore_errors=True)
        initdb = await self._processes.run(
            self._initdb(partial), on_line=self._on_line, **self._as_account()
        )
        if initdb.status:
            last_lines = " ".join(initdb.output.strip().splitlines()[-3:])
            raise Problem(
                f"initdb failed in {self.folder}: {full_disk_line(initdb.output) or last_lines}",
                "Run `opsconsole doctor` to check the installation, or use --dsn.",
            )
        partial.rename(self.data)

    def _initdb(self, data: Path) -> list[str]:
        access = ["-U", USER, "-A", "scram-sha-256", f"--pwfile={self.folder / 'password'}"]
        plain = ["-E", "UTF8", "--no-locale", "--no-sync", "--no-instructions"]
        return [_program("initdb"), "-D", str(data), *access, *plain]

    def _options(self) -> list[str]:
        return ["-p", str(self.port), *(f"--{setting}" for setting in SETTINGS)]

    def _as_account(self) -> dict[str, Any]:
        if not self._account:
            return {}
        ids = {"user": self._account.pw_uid, "group": self._account.pw_gid}
        return ids | {"extra_groups": [], "cwd": "/"}

    async def _create_database(self) -> None:
        import psycopg

        deadline = time.monotonic() + START_S
        # A connection that comes too early leaves a FATAL line in the start-up log.
        while self.alive and time.monotonic() < deadline and self._pid_file()[7:] != ["ready"]:
            await asyncio.sleep(0.02)
        while True:
            try:
                # An empty password keeps a PGPASSWORD meant for another server from being used.
                async with await psycopg.AsyncConnection.connect(
                    self.dsn, dbname="postgres", password="", autocommit=True
                ) as connection:
                    known = "SELECT 1 FROM pg_database WHERE datname = %s"
                    if not await (await connection.execute(known, [DATABASE])).fetchone():
                        await connection.execute(f"CREATE DATABASE {DATABASE}")
                return
            except psycopg.OperationalError as error:
                if not self.alive or time.monotonic() > deadline:
                    raise Problem(
                        f"Postgres did not start: {self._child.tail(3) if self._child else error}",
                        f"Its log is {self.log}. `opsconsole doctor` checks the installation.",
                    ) from error
                await asyncio.sleep(0.05)

    def _pid_file(self) -> list[str]:
        try:
            return [
                line.strip() for line in (self.data / "postmaster.pid").read_text().splitlines()
            ]
        except (OSError, ValueError):
            return []

    def _running_port(self) -> int | None:
        with contextlib.suppress(OSError, ValueError, IndexError, psutil.Error):
            lines = self._pid_file()
            if Path(psutil.Process(int(lines[0])).cwd()) == self.data.resolve():
                return int(lines[3])
        return None


def _program(name: str) -> str:
    """All of the server's programs come from one folder, so that their versions agree."""
    return str(SERVER.require().resolve().with_name(name))


def _server_account() -> pwd.struct_passwd | None:
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def _remove_orphans() -> None:
    """Free the disk of clusters whose workspace is gone."""
    for link in ROOT_CLUSTERS.glob("*.home"):
        if not link.exists():
            shutil.rmtree(link.with_suffix(""), ignore_errors=True)
            link.unlink(missing_ok=True)
