"""The journal's entries, grouped by each run of a step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from recipes.core.workspace.journal import Entry

ENDINGS = ("finished", "failed", "cancelled")


@dataclass
class StepRun:
    step: str
    entries: list[Entry] = field(default_factory=list)

    @property
    def start(self) -> datetime | None:
        return _parse_time(self.entries[0].time)

    @property
    def seconds(self) -> float | None:
        end = _parse_time(self.entries[-1].time)
        return (end - self.start).total_seconds() if end and self.start else None

    @property
    def outcome(self) -> str:
        last = self.entries[-1].action
        return "unfinished" if self.entries[0].action == "started" and last not in ENDINGS else last

    @property
    def deciders(self) -> list[str]:
        return list(dict.fromkeys(entry.by for entry in self.entries))

    @property
    def commands(self) -> list[str]:
        return list(dict.fromkeys(entry.command for entry in self.entries if entry.command))

    @property
    def remarks(self) -> list[Entry]:
        """Decisions, and the cause of a failure."""
        return [entry for entry in self.entries if entry.detail]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(name for e in self.entries for name in e.files or e.replaced))


def timeline(entries: Sequence[Entry]) -> list[StepRun]:
    step_runs: list[StepRun] = []
    for entry in entries:
        last = step_runs[-1] if step_runs else None
        continues = last and last.step == entry.step and last.outcome == "unfinished"
        if not continues or entry.action == "started":
            step_runs.append(StepRun(entry.step))
        step_runs[-1].entries.append(entry)
    return step_runs


def _parse_time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
