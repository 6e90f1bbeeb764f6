"""The Postgres programs, which most systems keep off PATH."""

import os
import re
import shutil
from glob import glob
from pathlib import Path

from recipes.core.system import settings
from recipes.core.system.dependencies import Dependency

USUAL_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


def find_program(program: str) -> Path | None:
    """`program` in the folder that the user named, else on PATH, else the newest installed."""
    named = os.environ.get("OPSCONSOLE_POSTGRES_BIN") or settings.section("postgres").get("bin")
    usual = [folder for pattern in USUAL_FOLDERS for folder in glob(pattern)]
    usual.sort(key=lambda folder: [int(n) for n in re.findall(r"\d+", folder)], reverse=True)
    search = named or os.pathsep.join([*os.get_exec_path(), *usual])
    found = shutil.which(program, path=str(search))
    return Path(found) if found else None


SERVER = Dependency(
    "Postgres server",
    "runs the private database",
    find=lambda: find_program("initdb"),
    packages={"apt": "postgresql", "dnf": "postgresql-server", "brew": "postgresql@17"},
)
PSQL = Dependency(
    "psql",
    "loads the schema",
    find=lambda: find_program("psql"),
    packages={"apt": "postgresql-client", "dnf": "postgresql", "brew": "postgresql@17"},
)
