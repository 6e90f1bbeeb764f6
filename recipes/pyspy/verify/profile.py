"""The profile: a real recording, long enough, of the task's program."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from recipes.core.workspace.artifacts import Artifacts, digest
from recipes.pyspy import deliverables as task
from recipes.review.verify.evidence import Evidence, NotReady
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import listed

Reading = list[tuple[str, float]]
"""Names with their self percent, hottest first."""


def _examined(evidence: Evidence) -> dict[str, Any]:
    path = evidence.results.path(task.PROFILE)

    def examine() -> dict[str, Any]:
        from recipes.pyspy.verify.plausibility import examine

        facts = examine(path)
        if digest(path) != content:
            raise NotReady  # it was written again meanwhile
        return facts

    # A profile may be far larger than what the other checks hold in memory.
    if not (content := digest(path)):
        evidence.data(task.PROFILE)  # for its word on a pipe or a folder
        return {}
    return evidence.kept(content, examine)


def readings(evidence: Evidence) -> list[Reading]:
    """The honest ways to read it: the first has all threads together and each function whole."""
    found: list[Reading] = _examined(evidence).get("readings", [])
    return found


def real(evidence: Evidence) -> Iterator[Flaw]:
    yield from (Flaw(task.PROFILE, fault) for fault in _examined(evidence).get("faults", ()))


def of_the_program(evidence: Evidence) -> Iterator[Flaw]:
    source = evidence.input(task.PROGRAM)
    places = [(name, file) for name, file in _examined(evidence).get("places", ()) if file]
    if not source or not places:
        return
    own = [name for name, file in places if PureWindowsPath(file).name == task.PROGRAM]
    words = set(re.findall(r"\w+", source))
    names = (name.rpartition(".")[2] for name in own)
    if strange := [name for name in names if name.isidentifier() and name not in words]:
        problem = f"It has samples of {listed(strange)} in {task.PROGRAM}, which has no such name."
        yield Flaw(task.PROFILE, problem)
    # The console can be told to record another program, and its journal then vouches for the file.
    elif not own and Artifacts(evidence.workspace).origins().get(task.PROFILE) != "recorded":
        files = listed(PureWindowsPath(file).name for _, file in places)
        yield Flaw(task.PROFILE, f"It is not of {task.PROGRAM}: its samples are in {files}.")
