"""A place to measure in, which leaves the user's own folders alone."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import assets
from recipes.core.system import paths
from recipes.core.system.processes import Processes
from recipes.postgres.server.cluster import Cluster


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"):
            os.environ[name] = f"{folder}/{name.lower()}"
        os.environ["OPSCONSOLE_PRIVATE_DISPLAY"] = "1"
        # An installed program has its bytecode; a first round writes it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"
        yield Path(folder)


@contextlib.asynccontextmanager
async def private_server(folder):
    """The address of an empty Postgres, which is removed afterwards."""
    processes = Processes(folder / "processes.json")
    cluster = Cluster(folder, processes)
    try:
        await cluster.start()
        yield cluster.dsn
    finally:
        processes.stop_all()
        shutil.rmtree(cluster.folder)


def finished_run(folder):
    """A copy of the real Postgres run that the demo plays."""
    return shutil.copytree(assets.path("demo/postgres"), folder)


def forget():
    shutil.rmtree(paths.cache(), ignore_errors=True)
