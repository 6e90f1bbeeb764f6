"""Whether each step is done, for steps whose output files don't show it."""

from collections.abc import Iterator

from recipes.core.system.files import load_state
from recipes.core.workspace.artifacts import digest
from recipes.core.workspace.journal import Entry, Journal
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.deliverables import PROFILE, REPORT
from recipes.pyspy.recording import target

PROGRAM_PREFIX = "program "


def _latest_first(workspace: Workspace) -> Iterator[Entry]:
    for entry in reversed(Journal(workspace).entries()):
        if entry.step == "reset":
            return
        yield entry


def last_program(workspace: Workspace) -> str | None:
    """The identity of the program that was last started here."""
    details = (entry.detail for entry in _latest_first(workspace) if entry.step == "start")
    return next((each.split()[1] for each in details if each.startswith(PROGRAM_PREFIX)), None)


def _is_cut_short(workspace: Workspace) -> bool:
    """Whether profile.json is from a recording that was interrupted, and can go on."""
    noted = load_state(workspace.state_dir / "notes" / "recording.json")
    unfinished = noted.get("digests", ()) if noted.get("unfinished") else ()
    return bool(unfinished) and digest(workspace.results / PROFILE) in unfinished


def started(workspace: Workspace) -> tuple[int, int]:
    wanted, last = target.chosen(workspace), last_program(workspace)
    recorded = (workspace.results / PROFILE).is_file()
    # Only the user who named another program remembers it, so a copied workspace seems to differ.
    named = (workspace.private_dir / "target.json").exists()
    return int(last == wanted.identity or (recorded and not named)), 1


def recorded(workspace: Workspace) -> tuple[int, int]:
    return int((workspace.results / PROFILE).is_file() and not _is_cut_short(workspace)), 1


def read(workspace: Workspace) -> tuple[int, int]:
    """A report that was written elsewhere shows that the profile was read."""
    finished = any((e.step, e.action) == ("read", "finished") for e in _latest_first(workspace))
    return int(finished or _is_reported(workspace)), 1


def _is_reported(workspace: Workspace) -> bool:
    return all((workspace.results / name).is_file() for name in (PROFILE, REPORT))


def fixed(workspace: Workspace) -> tuple[int, int]:
    from recipes.pyspy.teaching.record import is_fixed

    return int(is_fixed(workspace)), 1


def stopped(workspace: Workspace) -> tuple[int, int]:
    for entry in _latest_first(workspace):
        if entry.step in ("start", "record"):
            return 0, 1
        if (entry.step, entry.action) == ("stop", "finished"):
            return 1, 1
    return int(_is_reported(workspace)), 1
