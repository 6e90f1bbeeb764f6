"""The pgAdmin web server: on loopback, behind a random key, with one database registered."""

import asyncio
import contextlib
import json
import secrets
import shutil
import time
from pathlib import Path
from typing import Any

from recipes.core.system.files import write_atomically
from recipes.core.system.ports import LOOPBACK, free_port
from recipes.core.system.problems import Problem
from recipes.core.system.processes import Child, Processes
from recipes.postgres.pgadmin import preferences
from recipes.postgres.pgadmin.dependency import PGADMIN, VERSION

LAUNCHER = Path(__file__).with_name("launcher.py")
START_S = 120
CONNECT_S = 10
# Resolved into the server's own fields, or of no use to pgAdmin.
NOT_PASSED_ON = {"host", "hostaddr", "port", "user", "dbname", "service", "servicefile", "passfile"}
FILES = {"sslcert", "sslkey", "sslrootcert", "sslcrl", "sslcrldir"}


class PgAdmin:
    """`home` is a folder that only this user can read; it holds pgAdmin's data and its log."""

    def __init__(self, home: Path, processes: Processes, dsn: str) -> None:
        self._processes = processes
        self._folder = home / f"pgadmin-{VERSION}"
        self._child: Child | None = None
        self._key = ""
        self._starting = asyncio.Lock()
        self.dsn = dsn
        self.log = home / "pgadmin.log"
        self.port = 0

    @property
    def url(self) -> str:
        """The address with its key, which lets anyone who has it into the database."""
        return f"http://{LOOPBACK}:{self.port}/?key={self._key}"

    @property
    def alive(self) -> bool:
        return self._child is not None and self._child.alive

    def failure(self) -> Problem:
        return self._child.failure() if self._child else Problem("pgAdmin is not running.")

    async def start(self) -> None:
        async with self._starting:
            if self.alive:
                return
            await self.stop()
            python = PGADMIN.require()
            # A start that was cut short, by a kill too, may have left its tables half made.
            if (unfinished := self._folder / "starting").exists():
                shutil.rmtree(self._folder)
            self._configure(await self._describe_server())
            unfinished.touch()
            self._key = secrets.token_urlsafe(24)
            child = self._child = self._processes.start(
                "pgAdmin",
                [python, "-P", LAUNCHER, self._folder / "setup.json"],
                log=self.log,
                cwd=self._folder,
                env={
                    "CONFIG_DISTRO_FILE_PATH": str(self._folder / "config.py"),
                    "PGADMIN_INT_KEY": self._key,
                    "PGADMIN_INT_PORT": str(self.port),
                    "PGPASSWORD": "",
                    "PYTHONPATH": "",
                },
            )
            try:
                await self._wait_until_listening(child)
            except BaseException:
                await self.stop()
                raise
            unfinished.unlink()

    async def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            await self._processes.stop(child)

    async def _describe_server(self) -> dict[str, Any]:
        """Let libpq resolve the DSN by connecting, and hand pgAdmin the result."""
        import psycopg

        try:
            connection = await psycopg.AsyncConnection.connect(self.dsn, connect_timeout=CONNECT_S)
        except psycopg.Error as error:
            cause = f"pgAdmin can't reach the database: {' '.join(str(error).split())}"
            raise Problem(cause, "Start Postgres, or correct --dsn.") from error
        async with connection:
            info = connection.info
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            passfile = self._folder / "pgpass"
            password = info.password.replace("\\", "\\\\").replace(":", "\\:")
            write_atomically(passfile, f"*:*:*:*:{password}\n", private=True)
            options = {
                name: str(Path(value).absolute()) if name in FILES and value != "system" else value
                for name, value in info.get_parameters().items()
                if name not in NOT_PASSED_ON and value
            }
            address = {"hostaddr": info.hostaddr} if info.hostaddr else {}
            return {
                "name": f"PostgreSQL {info.server_version // 10000}",
                "host": info.host,
                "port": info.port,
                "username": info.user,
                "maintenance_db": info.dbname,
                "save_password": 0,
                "use_ssh_tunnel": 0,
                "tunnel_authentication": 0,
                "tunnel_prompt_password": 0,
                "shared": False,
                "kerberos_conn": False,
                "connection_params": options | address | {"passfile": str(passfile)},
            }

    def _configure(self, server: dict[str, Any]) -> None:
        self.port = free_port()
        data = str(self._folder / "data")
        config = preferences.CONFIG | {"DATA_DIR": data, "DEFAULT_SERVER": LOOPBACK}
        lines = "".join(f"{name} = {value!r}\n" for name, value in config.items())
        write_atomically(self._folder / "config.py", lines, private=True)
        setup = {
            "server": server,
            "preferences": preferences.PREFERENCES,
            "nodes": preferences.NODES,
            "settings": preferences.SETTINGS,
        }
        write_atomically(self._folder / "setup.json", json.dumps(setup), private=True)

    async def _wait_until_listening(self, child: Child) -> None:
        """It listens only once it is ready, so an accepted connection means that it has started."""
        deadline = time.monotonic() + START_S
        while child.alive and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                _, writer = await asyncio.open_connection(LOOPBACK, self.port)
                writer.close()
                return
            await asyncio.sleep(0.05)
        timed_out = f"pgAdmin did not answer on port {self.port} within {START_S} s."
        raise Problem(
            timed_out if child.alive else f"pgAdmin stopped while starting: {child.tail(1)}",
            f"Its log is {self.log}. Run `opsconsole doctor` to check the installation.",
        )
