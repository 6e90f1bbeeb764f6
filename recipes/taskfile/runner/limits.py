"""The settings under [grader]."""

import sys
from dataclasses import dataclass

from recipes.core.system import paths, settings
from recipes.core.system.problems import BadInput
from recipes.tools import bubblewrap

NUMBERS = ("timeout", "memory_mb", "copy_mb", "copy_files")


@dataclass(frozen=True)
class Limits:
    timeout: float = 60
    memory_mb: float = 2048
    copy_mb: float = 4096
    copy_files: float = 50_000
    python: str = sys.executable
    sandbox: bool = True

    @classmethod
    def chosen(cls) -> "Limits":
        table = settings.section("grader")
        for name, value in table.items():
            if not _is_valid(name, value):
                raise BadInput(
                    f"In {paths.settings_file()}, grader.{name} can't be {value!r}.",
                    f"[grader] takes {', '.join(NUMBERS)} as numbers, python as a path, "
                    "and sandbox as true or false.",
                )
        return cls(**table)

    def why_no_sandbox(self) -> str:
        """Empty if graders run in one."""
        return bubblewrap.why_unusable() if self.sandbox else "sandbox = false is set"


def _is_valid(name: str, value: object) -> bool:
    if name in NUMBERS:
        return isinstance(value, int | float) and not isinstance(value, bool) and 0 < value < 1e9
    if name == "sandbox":
        return isinstance(value, bool)
    return name == "python" and isinstance(value, str)


def how_to_set(name: str, aim: str = "change that") -> str:
    return f"Set {name} under [grader] in {paths.settings_file()} to {aim}."
