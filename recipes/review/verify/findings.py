"""What `verify` says about a results folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from recipes.core.workspace.artifacts import Origin


class Flaw(NamedTuple):
    """An inconsistency in the evidence."""

    file: str
    problem: str

    def __str__(self) -> str:
        return f"{self.file}: {self.problem}"


@dataclass(frozen=True)
class Verification:
    recipe: str
    findings: tuple[Flaw, ...]
    origins: Mapping[str, Origin]
    unchecked: tuple[str, ...] = ()
    """What could not be looked at, and why. None of it is a finding."""

    def as_json(self) -> dict[str, Any]:
        return {
            "recipe": self.recipe,
            "findings": [each._asdict() for each in self.findings],
            "artifacts": [{"file": name, "origin": each} for name, each in self.origins.items()],
            "unchecked": list(self.unchecked),
        }
