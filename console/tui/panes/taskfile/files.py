"""Viewing and editing a file of the workspace."""

import asyncio
import glob
import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textual.app import App
from textual.message import Message

from recipes.core.system.keys import key_name
from recipes.core.system.text import printable


@dataclass
class FileChosen(Message):
    name: str
    """From the workspace. It may be a pattern."""
    edit: bool
    note: str = ""
    """What to say if it is not there."""


def located(root: Path, name: str) -> Path:
    """The file of that name, or the first that it matches."""
    if "*" in name and not os.path.lexists(root / name):
        return root / min(glob.glob(name, root_dir=root), default=name)
    return root / name


async def view(app: App[Any], path: Path, chosen: FileChosen) -> None:
    from console.tui.viewers.files import viewer_for

    if os.path.isfile(path):
        make = await asyncio.to_thread(viewer_for, path)
        app.push_screen(make())
        return
    state = f"It is not there yet. {key_name('task.edit')} creates it."
    if os.path.isdir(path):
        state = "It is a folder."
    elif "*" in chosen.name:
        state = "No file matches it yet."
    text = printable(f"{chosen.note}\n{state}".strip())
    app.notify(text, title=printable(chosen.name), markup=False, timeout=8)


def edit_command(path: Path, folder: str | None) -> str:
    """A command, for a shell in `folder`, that opens the user's editor on the file."""
    default = next(filter(shutil.which, ("editor", "nano", "vi")), "vi")
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    name = os.path.relpath(path, folder) if folder else str(path)
    name = f"./{name}" if name.startswith(("-", "+")) else name
    command = f"{editor} {shlex.quote(name)}"
    if path.parent.is_dir():
        return command
    return f"mkdir -p {shlex.quote(os.path.dirname(name))} && {command}"
