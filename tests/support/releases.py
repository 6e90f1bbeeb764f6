"""A release's stored state in tests/releases, which must not depend on where it was recorded.

Some files hold a workspace's or a task file's path, and some are named by a hash of it. Those parts
are stored as placeholders. The hashes are computed here and not by the product, so a release that
names its files in another way fails the tests.
"""

import hashlib
from pathlib import Path

RELEASES = Path(__file__).parent.parent / "releases"
HASHED_PATHS = ("postgres", "pyspy", "external", "task", "task.md")
HASH_LENGTHS = (64, 24, 12)


def placeholders(home):
    """What each placeholder stands for when the release's folder is `home`."""
    values = {"HOME_FOLDER": str(home)}
    for name in HASHED_PATHS:
        digest = hashlib.sha256(bytes(home / name)).hexdigest()
        values |= {f"HASH{length}-OF-{name}-PATH": digest[:length] for length in HASH_LENGTHS}
    return values | {'"inode": "TASK_INODE"': f'"inode": {(home / "task").stat().st_ino}'}


def replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


def write_files(files, folder, replacements):
    """Write `{name: bytes}`, with the replacements made in the names and in the text."""
    for name, content in files.items():
        target = folder / replaced(name, replacements)
        target.parent.mkdir(parents=True, exist_ok=True)
        is_picture = name.endswith(".png")
        target.write_bytes(
            content if is_picture else replaced(content.decode(), replacements).encode()
        )


def read_files(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def restore(release, home, monkeypatch):
    """Put a release's files in `home`, and make its settings and state the user's."""
    (home / "task").mkdir(parents=True)
    write_files(read_files(RELEASES / release), home, placeholders(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    return home
