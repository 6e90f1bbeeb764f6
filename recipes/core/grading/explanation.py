"""Why one key of a grader is short of full marks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Explanation:
    """The cause of one short key, and the line of the grader that decided it."""

    key: str
    line: int
    """Counted in the task file, from 1."""
    text: str
    """A sentence that stands alone, with the values found and wanted."""
    files: tuple[str, ...]
    """The files involved, relative to the workspace."""
    spoiler_free: str
    """The text with the wanted value withheld."""
    gain: float | None = None
    """What fixing the key adds to the automated score, where that is known."""
    values: tuple[tuple[int, int, str], ...] = ()
    """(line, column, text) of each value to show under the source."""
    notes: tuple[str, ...] = ()
    spoiler_free_values: tuple[tuple[int, int, str], ...] = ()
    """The same as `values`, with the wanted value withheld."""
