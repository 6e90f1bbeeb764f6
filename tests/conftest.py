import asyncio
import os
import shutil
import signal
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck, settings

from recipes.core.system.processes import Processes
from recipes.postgres.server.cluster import Cluster

pytest_plugins = [
    "tests.support.disks",
    "tests.support.postgres.transit_workspace",
    "tests.support.pyspy.program_workspace",
]

ROOT = Path(__file__).parent.parent
BUILT_IN = ("postgres", "pyspy")
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared material is absent")

# A shell starts a background job deaf to Ctrl-C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """Keep the user's settings, state and desktop out of the tests. Installed tools are shared."""
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"):
        os.environ[name] = str(tmp_path_factory.mktemp(name.lower()))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "NO_COLOR", "OPENROUTER_BASE_URL"):
        os.environ.pop(name, None)


@pytest.fixture
def processes(tmp_path):
    started = Processes(tmp_path / "processes.json")
    yield started
    started.stop_all()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """One real server for the tests that only need a database."""
    home = tmp_path_factory.mktemp("cluster")
    started = Processes(home / "processes.json")
    server = Cluster(home, started)
    try:
        asyncio.run(server.start())
        yield server
    finally:
        started.stop_all()
        shutil.rmtree(server.folder)


@pytest.fixture
def dsn(cluster):
    """An empty database of this test's own."""
    name = f"test_{os.urandom(4).hex()}"
    with psycopg.connect(cluster.dsn, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield psycopg.conninfo.make_conninfo(cluster.dsn, dbname=name)
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
