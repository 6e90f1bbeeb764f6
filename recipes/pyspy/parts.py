"""py-spy and speedscope, as `doctor` knows them."""

import shutil
import sys
import sysconfig
from pathlib import Path

from recipes.core import places
from recipes.core.parts import Commands, Part

SPEEDSCOPE_VERSION = "1.25.0"
FINISHED = "installed"


def _program(name: str, folder: str | None = None) -> Path | None:
    found = shutil.which(name, path=folder)
    return Path(found) if found else None


def _own_folder() -> Path:
    return places.tools() / f"speedscope-{SPEEDSCOPE_VERSION}"


def _find_speedscope() -> Path | None:
    """The viewer's page. PyPI has a program of the same name, with no viewer beside it."""
    packages = []
    if on_path := _program("speedscope"):
        prefix = on_path.parent.parent
        packages += [on_path.resolve().parent.parent, prefix / "lib/node_modules/speedscope"]
    if (_own_folder() / FINISHED).exists():
        packages.append(_own_folder() / "package")
    pages = (package / "dist/release/index.html" for package in packages)
    return next((page for page in pages if page.is_file()), None)


def _install_speedscope() -> Commands:
    """The viewer is static files, so nothing of the package is run."""
    folder = str(_own_folder())
    fetch = ["npm", "pack", "--loglevel=error", "--pack-destination", folder]
    return [
        ["mkdir", "-p", folder],
        [*fetch, f"speedscope@{SPEEDSCOPE_VERSION}"],
        ["tar", "-xzf", f"{folder}/speedscope-{SPEEDSCOPE_VERSION}.tgz", "-C", folder],
        ["touch", f"{folder}/{FINISHED}"],
    ]


def _speedscope_version(page: Path) -> str:
    release = page.with_name("release.txt")
    said = release.read_text(errors="replace") if release.is_file() else ""
    return said.partition("\n")[0].replace("@", " ") or "speedscope, version unknown"


PY_SPY = Part(
    "py-spy",
    "samples the program",
    # `uv tool` and pipx keep a dependency's programs off PATH.
    find=lambda: _program("py-spy", sysconfig.get_path("scripts")) or _program("py-spy"),
    own_install=lambda: [
        [sys.executable, "-P", "-m", "uv", "pip", "install", "--python", sys.executable, "py-spy"]
    ],
)
NPM = Part(
    "npm",
    "fetches speedscope",
    find=lambda: _program("npm"),
    packages={"apt": "npm", "dnf": "nodejs-npm", "brew": "node"},
)
SPEEDSCOPE = Part(
    "speedscope",
    "draws the flame graph that is photographed",
    find=_find_speedscope,
    own_install=_install_speedscope,
    read_version=_speedscope_version,
)
