"""The Postgres programs, which most systems keep off PATH."""

import os
import re
from glob import glob
from pathlib import Path

from recipes.core.system import settings
from recipes.core.system.dependencies import Dependency, on_path

USUAL_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


def find_program(program: str, beside: str = "") -> Path | None:
    """`program` in the folder that the user named, else on PATH, else the newest installed.

    With `beside`, only one that was installed together with that other program.
    """
    named = os.environ.get("OPSCONSOLE_POSTGRES_BIN") or settings.section("postgres").get("bin")
    usual = [folder for pattern in USUAL_FOLDERS for folder in glob(pattern)]
    usual.sort(key=lambda folder: [int(n) for n in re.findall(r"\d+", folder)], reverse=True)
    for folder in str(named).split(os.pathsep) if named else [*os.get_exec_path(), *usual]:
        found = on_path(program, folder)
        if found and (not beside or found.resolve().with_name(beside).is_file()):
            return found
    return None


SERVER = Dependency(
    "Postgres server",
    "runs the private database",
    # Homebrew's libpq has an initdb, and no server.
    find=lambda: find_program("initdb", beside="postgres"),
    packages={"apt": "postgresql", "dnf": "postgresql-server", "brew": "postgresql@17"},
)
PSQL = Dependency(
    "psql",
    "loads the schema",
    find=lambda: find_program("psql"),
    packages={"apt": "postgresql-client", "dnf": "postgresql", "brew": "postgresql@17"},
)
