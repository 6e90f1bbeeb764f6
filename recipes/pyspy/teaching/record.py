"""The wrong picks and the fixes that were tried on one recording. They outlast a restart."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from recipes.core.system.files import load_state, save_state
from recipes.core.workspace.artifacts import digest
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.deliverables import PROFILE

VERSION = 1


@dataclass(frozen=True)
class FixResult:
    gained: bool
    """Faster by more than noise, with the same output."""
    headline: str
    details: tuple[str, ...] = ()


@dataclass
class Record:
    profile: str = ""
    """The digest of the recording."""
    wrong_picks: list[str] = field(default_factory=list)
    fixes: list[FixResult] = field(default_factory=list)
    edited_file: str = ""

    @classmethod
    def of(cls, workspace: Workspace) -> "Record":
        stored = load_state(_file(workspace), VERSION)
        current = digest(workspace.results / PROFILE) or ""
        try:
            record = msgspec.convert(stored, cls)
        except msgspec.ValidationError:
            return cls(current)
        return record if record.profile == current else cls(current)

    def save(self, workspace: Workspace) -> None:
        save_state(_file(workspace), msgspec.to_builtins(self), VERSION)


def _file(workspace: Workspace) -> Path:
    return workspace.state_dir / "learning" / "hotspots.json"


def is_fixed(workspace: Workspace) -> bool:
    return _file(workspace).exists() and any(each.gained for each in Record.of(workspace).fixes)
