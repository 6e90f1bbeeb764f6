"""py-spy and speedscope, as `doctor` knows them."""

import sys
import sysconfig
from pathlib import Path

from recipes.core.system import paths
from recipes.core.system.dependencies import Commands, Dependency, on_path
from recipes.tools.capture.dependencies import SCREENSHOT_PROGRAMS

SPEEDSCOPE_VERSION = "1.25.0"
INSTALLED_MARKER = "installed"


def _install_folder() -> Path:
    return paths.tools() / f"speedscope-{SPEEDSCOPE_VERSION}"


def _find_speedscope() -> Path | None:
    """The viewer's page. PyPI has a program of the same name, with no viewer beside it."""
    packages = []
    if program := on_path("speedscope"):
        prefix = program.parent.parent
        packages += [program.resolve().parent.parent, prefix / "lib/node_modules/speedscope"]
    if (_install_folder() / INSTALLED_MARKER).exists():
        packages.append(_install_folder() / "package")
    pages = (package / "dist/release/index.html" for package in packages)
    return next((page for page in pages if page.is_file()), None)


def _install_speedscope() -> Commands:
    """The viewer is static files, so nothing of the package is run."""
    folder = str(_install_folder())
    fetch = ["npm", "pack", "--loglevel=error", "--pack-destination", folder]
    return [
        ["mkdir", "-p", folder],
        [*fetch, f"speedscope@{SPEEDSCOPE_VERSION}"],
        ["tar", "-xzf", f"{folder}/speedscope-{SPEEDSCOPE_VERSION}.tgz", "-C", folder],
        ["touch", f"{folder}/{INSTALLED_MARKER}"],
    ]


def _speedscope_version(page: Path) -> str:
    release = page.with_name("release.txt")
    text = release.read_text(errors="replace") if release.is_file() else ""
    return text.partition("\n")[0].replace("@", " ") or "speedscope, version unknown"


PY_SPY = Dependency(
    "py-spy",
    "samples the program",
    # `uv tool` and pipx keep a dependency's programs off PATH.
    find=lambda: on_path("py-spy", sysconfig.get_path("scripts")) or on_path("py-spy"),
    own_install=lambda: [
        [sys.executable, "-P", "-m", "uv", "pip", "install", "--python", sys.executable, "py-spy"]
    ],
)
NPM = Dependency(
    "npm",
    "fetches speedscope",
    find=lambda: on_path("npm"),
    packages={"apt": "npm", "dnf": "nodejs-npm", "brew": "node"},
    not_needed=lambda: "speedscope is here" if _find_speedscope() else "",
)
SPEEDSCOPE = Dependency(
    "speedscope",
    "draws the flame graph for the screenshot",
    find=_find_speedscope,
    own_install=_install_speedscope,
    read_version=_speedscope_version,
)
PROGRAMS = (*SCREENSHOT_PROGRAMS, PY_SPY, NPM, SPEEDSCOPE)
