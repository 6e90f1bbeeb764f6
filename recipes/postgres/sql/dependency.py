"""The SQL parser, which is installed with the app only where it has a wheel."""

import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from recipes.core.system.dependencies import Commands, Dependency

REQUIREMENT = "postgast>=0.2,<0.3"


def _find() -> Path | None:
    spec = find_spec("postgast")
    return Path(spec.origin) if spec and spec.origin else None


def _build() -> Commands:
    return [[sys.executable, "-P", "-m", "uv", "pip", "install", "-p", sys.executable, REQUIREMENT]]


SQL_PARSER = Dependency(
    "SQL parser",
    "reads queries, and has no wheel for this Python or processor, so it takes a C compiler and "
    "make to install (on macOS, `xcode-select --install`)",
    find=_find,
    packages={"apt": "gcc libc6-dev make libbsd0", "dnf": "gcc make libbsd"},
    own_install=_build,
    read_version=lambda _: f"postgast {version('postgast')}",
)
