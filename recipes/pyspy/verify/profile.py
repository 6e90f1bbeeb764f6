"""The profile: a real recording, long enough, of the task's program."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from recipes.core.grading.results import SIZE_LIMIT, NotReady
from recipes.core.workspace.artifacts import Artifacts, digest
from recipes.pyspy.deliverables import PROFILE, PROGRAM
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import listed

Reading = list[tuple[str, float]]
"""Names with their self percent, hottest first."""


def _examined(evidence: Evidence) -> dict[str, Any]:
    path = evidence.results.path(PROFILE)
    # A small file is read now, since the demo rewrites it before the background work starts.
    data = evidence.data(PROFILE) if evidence.results.size(PROFILE) <= SIZE_LIMIT else None
    if not (content := hashlib.sha256(data).hexdigest() if data else digest(path)):
        return {}

    def examine() -> dict[str, Any]:
        from recipes.pyspy.verify.plausibility import examine

        facts = examine(path, data)
        if not data and digest(path) != content:
            raise NotReady  # it was written again meanwhile
        return facts

    return evidence.kept(content, examine)


def readings(evidence: Evidence) -> list[Reading]:
    """The valid rankings. The first merges all threads, and all lines of a function."""
    return list(_examined(evidence).get("readings", ()))


def real(evidence: Evidence) -> Iterator[Flaw]:
    yield from (Flaw(PROFILE, fault) for fault in _examined(evidence).get("faults", ()))


def of_the_program(evidence: Evidence) -> Iterator[Flaw]:
    source = evidence.input(PROGRAM)
    places = [(name, file) for name, file in _examined(evidence).get("places", ()) if file]
    if not source or not places:
        return
    own = [name for name, file in places if PureWindowsPath(file).name == PROGRAM]
    words = set(re.findall(r"\w+", source))
    names = (name.rpartition(".")[2] for name in own)
    if unknown := [name for name in names if name.isidentifier() and name not in words]:
        problem = f"It has samples of {listed(unknown)} in {PROGRAM}, which has no such name."
        yield Flaw(PROFILE, problem)
    # The console can be told to record another program, so a file that it recorded is accepted.
    elif not own and Artifacts(evidence.workspace).origins().get(PROFILE) != "recorded":
        files = listed(PureWindowsPath(file).name for _, file in places)
        yield Flaw(PROFILE, f"It is not of {PROGRAM}: its samples are in {files}.")
