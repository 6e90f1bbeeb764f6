"""The programs that take and read screenshots, as `doctor` knows them."""

import contextlib
import os
import platform
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from recipes.core.system import paths, settings
from recipes.core.system.dependencies import Commands, Dependency, on_path

BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "chrome")
MAC_BROWSERS = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
PLAYWRIGHT_PROGRAMS = ("chrome-linux*/chrome", "chrome-mac*/*.app/Contents/MacOS/*")
# mss loads these at run time, and a minimal system has neither them nor a font.
APT_SCREEN = "fonts-dejavu-core libxcb-randr0 libxcb-render0 libxcb-shm0 libxcb-xfixes0"


def has_desktop() -> bool:
    """Whether there is a desktop that mss can see and that the user lets us use."""
    if sys.platform == "darwin":
        return True
    if settings.switch("OPSCONSOLE_PRIVATE_DISPLAY", "desktop", "private", default=False):
        return False
    wayland = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    return bool(os.environ.get("DISPLAY")) and not wayland


def _find_browser() -> Path | None:
    if named := os.environ.get("OPSCONSOLE_BROWSER") or settings.section("browser").get("path"):
        return on_path(os.path.expanduser(str(named)))
    system = filter(None, map(on_path, (*BROWSER_NAMES, *MAC_BROWSERS)))
    usable = (program for program in system if not _is_snap(program))
    markers = (paths.tools() / "browsers").glob("chromium-*/INSTALLATION_COMPLETE")
    folders = (marker.parent for marker in sorted(markers, reverse=True))
    downloaded = (p for each in folders for name in PLAYWRIGHT_PROGRAMS for p in each.glob(name))
    return next(usable, None) or next(downloaded, None)


def _is_snap(program: Path) -> bool:
    """A snap can't read a profile in a hidden folder, and Ubuntu's stub may have none behind it."""
    if program.resolve().name == "snap":
        return True
    with contextlib.suppress(OSError), program.open("rb") as file:
        return file.read(2) == b"#!" and b"/snap/" in file.read(4094)
    return False


def _install_playwright_browser() -> Commands:
    playwright = [sys.executable, "-P", "-m", "playwright"]
    folder = f"PLAYWRIGHT_BROWSERS_PATH={paths.tools() / 'browsers'}"
    download = ["env", folder, *playwright, "install", "--no-shell", "chromium"]
    if not shutil.which("apt-get"):
        return [download]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    return [[*sudo, *playwright, "install-deps", "chromium"], download]


def _apt_browser() -> dict[str, str]:
    """Ubuntu's package installs only the snap."""
    with contextlib.suppress(OSError):
        if platform.freedesktop_os_release().get("ID") == "ubuntu":
            return {}
    return {"apt": f"chromium chromium-sandbox fonts-noto-color-emoji {APT_SCREEN}"}


def _xvfb_version(program: Path) -> str:
    """Xvfb has no option that prints its version, so the package manager is asked."""
    for query in (
        ["dpkg-query", "--show", "--showformat=${Version}", "xvfb"],
        ["rpm", "--query", "--queryformat=%{VERSION}", "--file", str(program)],
    ):
        if shutil.which(query[0]):
            done = subprocess.run(query, capture_output=True, text=True, timeout=30)
            if done.returncode == 0 and done.stdout:
                return "Xvfb " + done.stdout.rpartition(":")[2]
    return "Xvfb, version unknown"


def _find_driver() -> Path | None:
    """Playwright brings its own Node.js, which needs a library that a minimal system lacks."""
    if not ((spec := find_spec("playwright")) and spec.origin):
        return None
    bundled = Path(spec.origin).parent / "driver/node"
    node = Path(os.environ.get("PLAYWRIGHT_NODEJS_PATH") or bundled)
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        subprocess.run([node, "--version"], capture_output=True, timeout=30, check=True)
        return node
    return None


DRIVER = Dependency(
    "Playwright's Node.js",
    "drives the browser, and needs libatomic",
    find=_find_driver,
    packages={"apt": "libatomic1", "dnf": "libatomic"},
)
CHROMIUM = Dependency(
    "Chromium or Chrome",
    "shows the programs that screenshots are taken of",
    find=_find_browser,
    packages=_apt_browser() | {"dnf": "chromium dejavu-sans-fonts", "brew": "--cask google-chrome"},
    own_install=_install_playwright_browser,
)
XVFB = Dependency(
    "Xvfb",
    "gives the browser a screen where there is no X11 or macOS desktop",
    find=lambda: on_path("Xvfb"),
    packages={"apt": f"xvfb {APT_SCREEN}", "dnf": "xorg-x11-server-Xvfb"},
    read_version=_xvfb_version,
    not_needed=lambda: "this desktop is used" if has_desktop() else "",
)
TESSERACT = Dependency(
    "tesseract",
    "reads the words in screenshots",
    find=lambda: on_path("tesseract"),
    packages={
        "apt": "tesseract-ocr tesseract-ocr-eng",
        "dnf": "tesseract tesseract-langpack-eng",
        "brew": "tesseract",
    },
)
SCREENSHOT_PROGRAMS = (CHROMIUM, DRIVER, XVFB, TESSERACT)
