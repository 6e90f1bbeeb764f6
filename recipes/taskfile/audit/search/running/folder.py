"""The workspace, changed for each run and then put back."""

from __future__ import annotations

import os
import shutil
from typing import Optional

from ..formats.documents import REPLY

Work = dict[str, Optional[bytes]]
"""Changes to the workspace as it was at the start: a file's content, or None to remove it."""

MAX_BYTES = 64 * 1024 * 1024


class Folder:
    def __init__(self, root: str) -> None:
        self.root = root
        self.original: dict[str, bytes] = {}
        """What it held at the start, as far as the limit allows."""
        self._folders, self._names = self._listing()
        self._modes: dict[str, int] = {}
        self._shown: Work = {}
        room = MAX_BYTES
        for name in sorted(self._names):
            facts = os.lstat(self._path(name))
            if facts.st_size <= room and (data := self._read(name)) is not None:
                self.original[name], self._modes[name] = data, facts.st_mode & 0o777
                room -= len(data)

    def content(self, work: Work, name: str) -> bytes | None:
        return work[name] if name in work else self.original.get(name)

    def exists(self, work: Work, name: str) -> bool:
        if name in work:
            return work[name] is not None
        is_parent = any(each.startswith(f"{name}/") and work[each] is not None for each in work)
        return is_parent or name in self._names or name in self._folders

    def show(self, work: Work) -> None:
        wanted = {name: self.content(work, name) for name in {*self._shown, *work} - {REPLY}}
        for name, data in sorted(wanted.items(), key=lambda each: each[1] is not None):
            if data != self.content(self._shown, name):
                self._put(name, data)
        self._shown = dict(work)

    def changes(self) -> Work:
        """What the last run did to it. The next `show` undoes that."""
        folders, names = self._listing()
        known = {*self.original, *self._shown} - {REPLY}
        now = {name: self._read(name) for name in known | (names - self._names)}
        changed = {
            name: data for name, data in now.items() if data != self.content(self._shown, name)
        }
        self._shown.update(changed)
        for name in sorted(folders - self._folders, reverse=True):
            if not os.listdir(self._path(name)):
                os.rmdir(self._path(name))
        return changed

    def _put(self, name: str, data: bytes | None) -> None:
        path = self._path(name)
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        elif os.path.lexists(path):
            os.unlink(path)
        if data is None:
            parent = os.path.dirname(name)
            while parent and parent not in self._folders and self._is_empty(parent):
                os.rmdir(self._path(parent))
                parent = os.path.dirname(parent)
            return
        if "/" in name:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(
            os.open(path, os.O_WRONLY | os.O_CREAT, self._modes.get(name, 0o644)), "wb"
        ) as file:
            file.write(data)

    def _is_empty(self, name: str) -> bool:
        return os.path.isdir(self._path(name)) and not os.listdir(self._path(name))

    def _read(self, name: str) -> bytes | None:
        if not os.path.isfile(self._path(name)):
            return None
        try:
            with open(self._path(name), "rb") as file:
                return file.read()
        except OSError:
            return None

    def _path(self, name: str) -> str:
        return os.path.join(self.root, name)

    def _listing(self) -> tuple[set[str], set[str]]:
        folders: set[str] = set()
        files: set[str] = set()
        for parent, inner, names in os.walk(self.root):
            start = parent[len(self.root) + 1 :]
            folders.update(os.path.join(start, name) for name in inner)
            files.update(os.path.join(start, name) for name in names)
        return folders, files
