"""What a copy will take, said before it is made."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from recipes.core.system.files import MB
from recipes.core.system.problems import Problem
from recipes.postgres.advisor.copy.model import Schema
from recipes.postgres.advisor.copy.sample import Sample
from recipes.postgres.plans.units import counted, size
from recipes.postgres.server.dependencies import SERVER

SERVER_BYTES = 100 * MB  # an empty cluster, and the first of its WAL
ROOM_FOR_TRIALS = 3  # times the size of the tables


@dataclass(frozen=True)
class CopyPlan:
    schema: Schema
    sample: Sample
    folder: Path

    @property
    def needed_bytes(self) -> float:
        tables = self.sample.size_bytes * (1 + ROOM_FOR_TRIALS)
        return SERVER_BYTES + tables + self.sample.index_bytes

    @property
    def free_bytes(self) -> int:
        return shutil.disk_usage(next(each for each in self.folder.parents if each.exists())).free

    def check_disk(self) -> None:
        if self.free_bytes < self.needed_bytes:
            raise Problem(
                f"The copy needs about {_size(self.needed_bytes)} in {self.folder.parent}, with "
                f"its indexes and trials, and {_size(self.free_bytes)} is free.",
                "Free some space, or copy a smaller sample with --copy-mb.",
            )

    def summary(self, database: str) -> str:
        sample = self.sample
        what = f"{counted(len(self.schema.roots), 'table')} ({_size(sample.source_bytes)})"
        if sample.sampled:
            what = f"A sample of about {_size(sample.size_bytes)} from {what}"
        return (
            f"{what} will be copied from {database} to a private server in {self.folder}, and "
            f"removed on exit. With indexes and trials, that takes about "
            f"{_size(self.needed_bytes)} of the {_size(self.free_bytes)} free. The source is only "
            "read, from one snapshot, which holds back vacuum until the rows are copied."
        )

    def sample_note(self) -> str:
        names = ", ".join(table.name for table in self.sample.sampled)
        return (
            f"Times and sizes are those of a sample: {100 * self.sample.share:.2g}% of {names}, "
            "and the rows that it refers to. Raise --copy-mb to copy more."
        )

    def version_notes(self) -> list[str]:
        there = int(self.schema.database.settings["server_version_num"]) // 10_000
        printed = subprocess.run(
            [SERVER.require(), "--version"], capture_output=True, text=True, check=False
        )
        here = re.search(r"\) (\d+)", printed.stdout)
        if not here or int(here[1]) == there:
            return []
        return [
            f"The source runs Postgres {there} and the copy {here[1]}, so plans may differ. "
            f"To match it, set OPSCONSOLE_POSTGRES_BIN to the folder of version {there}'s programs."
        ]


def _size(size_bytes: float) -> str:
    return size(size_bytes / 1024)
