"""Handing a file to the user's own editor or viewer."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported


def edit(app: App[Any], path: Path) -> None:
    """Give the terminal to $VISUAL or $EDITOR until it ends."""
    default = next(filter(shutil.which, ("editor", "nano", "vi")), "vi")
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    try:
        with app.suspend():
            status = subprocess.call(f"{editor} {shlex.quote(str(path))}", shell=True)
    except SuspendNotSupported:
        app.notify(
            f"An editor can't take over this terminal. Open {path} in another.", markup=False
        )
        return
    if status:
        message = f"`{editor}` ended with status {status}. Set $EDITOR to your editor."
        app.notify(message, severity="warning", markup=False)


def view(app: App[Any], target: str | Path) -> None:
    """Open a file in the system's viewer, which is the user's to close."""
    opener = shutil.which("open" if sys.platform == "darwin" else "xdg-open")
    if not opener or not _has_desktop():
        app.notify(f"There is no desktop to open it on. It is {target}", markup=False)
        return
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        [opener, target], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )


def _has_desktop() -> bool:
    return sys.platform == "darwin" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())
