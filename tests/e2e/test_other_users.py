"""Another local user knows the ports and the folders, and still can't get in."""

import os
import pwd
import socket
import subprocess

import httpx
import pytest

from recipes.postgres.pgadmin.server import PgAdmin
from recipes.postgres.server.dependencies import PSQL
from recipes.tools.capture.desktop import Desktop

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="being another user needs root")


def as_stranger(*command):
    account = pwd.getpwnam("daemon")
    return subprocess.run(
        command, user=account.pw_uid, group=account.pw_gid, extra_groups=[], cwd="/",
        env={"PATH": os.defpath}, capture_output=True, text=True,
    )  # fmt: skip


def test_the_cluster(cluster):
    assert "no password supplied" in as_stranger(PSQL.require(), "-wc", "", cluster.dsn).stderr
    for secret in (cluster.passfile, cluster.folder / "password", cluster.data / "pg_hba.conf"):
        assert secret.exists()
        assert "Permission denied" in as_stranger("cat", secret).stderr


async def test_pgadmin(cluster, processes, tmp_path):
    pgadmin = PgAdmin(tmp_path, processes, cluster.dsn)
    await pgadmin.start()
    address = httpx.URL(pgadmin.url)
    assert httpx.get(address.copy_with(query=None), trust_env=False).status_code == 401
    seen = as_stranger("sh", "-c", "cat /proc/[0-9]*/cmdline").stdout
    assert "pgadmin" in seen.lower()
    assert address.params["key"] not in seen


async def test_the_display(processes, tmp_path):
    desktop = Desktop(tmp_path, processes)
    await desktop.start()
    try:
        number = desktop.environment["DISPLAY"].lstrip(":")
        assert os.stat(desktop.environment["XAUTHORITY"]).st_mode & 0o077 == 0
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(f"/tmp/.X11-unix/X{number}")
            client.sendall(b"l\0\x0b\0" + bytes(8))  # X11's greeting, with no cookie
            with client.makefile("rb") as answer:
                assert b"Authorization required" in answer.read(40)
    finally:
        await desktop.stop()
