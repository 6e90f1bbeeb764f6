"""pgAdmin 4, in an environment of its own because it pins its libraries."""

import sys
from pathlib import Path

from recipes.core.system import paths
from recipes.core.system.dependencies import Commands, Dependency

# The browser automation depends on this version's pages.
VERSION = "9.18"
FINISHED = "installed"


def environment() -> Path:
    return paths.tools() / f"pgadmin-{VERSION}"


def _find() -> Path | None:
    """The environment's Python."""
    python = environment() / "bin" / "python"
    return python if (environment() / FINISHED).exists() and python.exists() else None


def _install() -> Commands:
    uv, folder = [sys.executable, "-P", "-m", "uv"], str(environment())
    package = ["--compile-bytecode", f"pgadmin4=={VERSION}"]
    return [
        ["rm", "-rf", folder],
        [*uv, "venv", "--quiet", "--no-project", "--python", sys.executable, folder],
        [*uv, "pip", "install", "--python", folder, *package],
        ["touch", f"{folder}/{FINISHED}"],
    ]


PGADMIN = Dependency(
    "pgAdmin 4",
    "draws the plans and the dashboard",
    find=_find,
    own_install=_install,
    read_version=lambda _: f"pgAdmin {VERSION}",
)
