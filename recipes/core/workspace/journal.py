"""The append-only record of what was done in a workspace, one JSON object a line."""

import json
import os
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any, Literal

from recipes.core.system.files import MB, read_bytes
from recipes.core.system.problems import BadInput
from recipes.core.workspace.workspace import Workspace

VERSION = 1
SIZE_LIMIT = 32 * MB

Action = Literal[
    "started", "finished", "failed", "cancelled", "ran", "decided", "wrote", "restored", "removed"
]
Decider = Literal["operator", "hint", "autopilot"]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Entry:
    step: str
    action: Action
    by: Decider
    detail: str = ""
    command: str = ""
    tools: dict[str, str] = field(default_factory=dict)
    """Versions, by the tool's name."""
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of what was written, by its name under results/."""
    replaced: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of what those files held before, which `Artifacts` can bring back."""
    time: str = field(default_factory=now)


class Journal:
    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.state_dir / "journal.jsonl"

    def append(self, entry: Entry) -> None:
        record = {"version": VERSION} | {key: value for key, value in vars(entry).items() if value}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab+") as file:
            size = file.tell()
            line = json.dumps(record).encode() + b"\n"
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                line = b"\n" + line  # a crash left the last line incomplete
            file.write(line)

    def entries(self) -> list[Entry]:
        """Every entry, oldest first. A line that a crash left incomplete is skipped."""
        if not self.path.is_file():
            return []
        found = []
        for line in read_bytes(self.path, SIZE_LIMIT).splitlines():
            try:
                record = json.loads(line)
                if record["version"] > VERSION:
                    cause = f"{self.path} was written by a newer opsconsole."
                    raise BadInput(cause, "Upgrade to open it.")
                found.append(_entry(record))
            except (ValueError, TypeError, KeyError, RecursionError):
                continue
        return found


def _entry(record: dict[str, Any]) -> Entry:
    known = {each.name: record[each.name] for each in fields(Entry) if each.name in record}
    for name, value in known.items():
        texts = dict.values(value) if name in ("tools", "files", "replaced") else [value]
        if not all(isinstance(text, str) for text in texts):
            raise TypeError(name)
    return Entry(**known)
