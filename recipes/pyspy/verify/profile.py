"""The profile: a real recording, long enough, of the task's program."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from recipes.core.artifacts import Artifacts, digest
from recipes.core.audit import Flaw
from recipes.pyspy import deliverables as task
from recipes.tools.exhibits import Exhibits, NotReady
from recipes.tools.verifying import listed

Reading = list[tuple[str, float]]
"""Names with their self percent, hottest first."""


def _examined(exhibits: Exhibits) -> dict[str, Any]:
    path = exhibits.results.path(task.PROFILE)

    def examine() -> dict[str, Any]:
        from recipes.pyspy.verify.reality import examine

        facts = examine(path)
        if digest(path) != content:
            raise NotReady  # it was written again meanwhile
        return facts

    # A profile may be far larger than what the other checks hold in memory.
    if not (content := digest(path)):
        exhibits.data(task.PROFILE)  # for its word on a pipe or a folder
        return {}
    return exhibits.kept(content, examine)


def readings(exhibits: Exhibits) -> list[Reading]:
    """The honest ways to read it: the first has all threads together and each function whole."""
    found: list[Reading] = _examined(exhibits).get("readings", [])
    return found


def real(exhibits: Exhibits) -> Iterator[Flaw]:
    yield from (Flaw(task.PROFILE, fault) for fault in _examined(exhibits).get("faults", ()))


def of_the_program(exhibits: Exhibits) -> Iterator[Flaw]:
    source = exhibits.input(task.PROGRAM)
    places = [(name, file) for name, file in _examined(exhibits).get("places", ()) if file]
    if not source or not places:
        return
    own = [name for name, file in places if PureWindowsPath(file).name == task.PROGRAM]
    words = set(re.findall(r"\w+", source))
    names = (name.rpartition(".")[2] for name in own)
    if strange := [name for name in names if name.isidentifier() and name not in words]:
        problem = f"It has samples of {listed(strange)} in {task.PROGRAM}, which has no such name."
        yield Flaw(task.PROFILE, problem)
    # The console can be told to record another program, and its journal then vouches for the file.
    elif not own and Artifacts(exhibits.workspace).origins().get(task.PROFILE) != "recorded":
        files = listed(PureWindowsPath(file).name for _, file in places)
        yield Flaw(task.PROFILE, f"It is not of {task.PROGRAM}: its samples are in {files}.")
