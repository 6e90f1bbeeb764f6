"""The files under results/: written whole, journalled, and with every earlier version kept."""

import contextlib
import hashlib
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from recipes.core.system.files import write_atomically
from recipes.core.system.problems import Problem
from recipes.core.workspace.journal import Action, Decider, Entry, Journal
from recipes.core.workspace.workspace import Workspace

Origin = Literal["recorded", "edited", "outside"]


@dataclass(frozen=True)
class Version:
    name: str
    digest: str
    replaced_at: str
    size: int
    step: str
    others: dict[str, str]
    """The files that the step replaced along with it, which only make sense together."""


def digest(path: Path) -> str | None:
    """The SHA-256 of a regular file."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


class Artifacts:
    def __init__(self, workspace: Workspace) -> None:
        self._results = workspace.results
        self._store = workspace.state_dir / "versions"
        self._journal = Journal(workspace)

    def names(self) -> list[str]:
        files = (path for path in self._results.rglob("[!.]*") if not path.is_dir())
        return sorted(path.relative_to(self._results).as_posix() for path in files)

    def save(
        self, files: Mapping[str, str | bytes], step: str, by: Decider, action: Action = "wrote"
    ) -> None:
        """Write files that belong together. They are journalled first, in case of a crash."""
        data = {
            name: content.encode(errors="replace") if isinstance(content, str) else content
            for name, content in files.items()
        }
        new = {name: hashlib.sha256(content).hexdigest() for name, content in data.items()}
        old = {name: was for name in data if (was := self._back_up(name)) and was != new[name]}
        self._journal.append(Entry(step, action, by, files=new, replaced=old))
        for name, content in data.items():
            if (self._results / name).is_dir():
                raise Problem(f"results/{name} is a folder.", "Move it away and retry.")
            write_atomically(self._results / name, content)

    def versions(self, name: str) -> list[Version]:
        """What `name` held before, newest first."""
        found: dict[str, Version] = {}
        entries = self._journal.entries()
        step = next((entry.step for entry in entries if name in entry.files), "")
        for entry in reversed(entries):
            if name in entry.replaced and name in (stored := self._stored_versions(entry)):
                old = stored.pop(name)
                size = (self._store / old).stat().st_size
                others = stored if entry.files else {}
                found.setdefault(old, Version(name, old, entry.time, size, step, others))
        found.pop(digest(self._results / name) or "", None)
        return list(found.values())

    def restore(self, version: Version) -> None:
        wanted = {version.name: version.digest} | version.others
        files = {name: (self._store / old).read_bytes() for name, old in wanted.items()}
        self.save(files, version.step or "restore", "operator", "restored")

    def removed(self) -> list[str]:
        """Files that are gone, and can be restored."""
        names = {name for entry in self._journal.entries() for name in self._stored_versions(entry)}
        return sorted(name for name in names if not (self._results / name).exists())

    def _stored_versions(self, entry: Entry) -> dict[str, str]:
        """The journal may come from someone else, so it can name nothing outside results/."""
        return {
            name: old
            for name, old in entry.replaced.items()
            if re.fullmatch("[0-9a-f]{64}", old)
            and (self._store / old).is_file()
            and not (name.startswith("/") or ".." in name.split("/") or "\0" in name)
        }

    def origins(self) -> dict[str, Origin]:
        """For each file: the console wrote this content, wrote other content, or never wrote it."""
        writes = (entry for entry in self._journal.entries() if entry.action == "wrote")
        written = {name_and_digest for entry in writes for name_and_digest in entry.files.items()}
        origins: dict[str, Origin] = dict.fromkeys(self.names(), "outside")
        for name in origins.keys() & {name for name, _ in written}:
            unchanged = (name, digest(self._results / name)) in written
            origins[name] = "recorded" if unchanged else "edited"
        return origins

    def made_here(self) -> list[str]:
        return [name for name, origin in self.origins().items() if origin == "recorded"]

    def remove(self, names: list[str], step: str, by: Decider) -> None:
        """Take files out of results/. They can be restored."""
        old = {name: stored for name in names if (stored := self._back_up(name))}
        self._journal.append(Entry(step, "removed", by, replaced=old))
        for name in old:
            (self._results / name).unlink()

    def _back_up(self, name: str) -> str | None:
        content = digest(self._results / name)
        if content and not (self._store / content).exists():
            self._store.mkdir(parents=True, exist_ok=True)
            copy = shutil.copyfile(self._results / name, self._store / ".copy")
            copy.replace(self._store / content)
        return content
