"""A place to measure in, which leaves the user's own folders alone."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import assets
from recipes.core.system import paths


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


def finished_run(folder):
    """A copy of the real Postgres run that the demo plays."""
    return shutil.copytree(assets.path("demo/postgres"), folder)


def forget():
    shutil.rmtree(paths.cache(), ignore_errors=True)
