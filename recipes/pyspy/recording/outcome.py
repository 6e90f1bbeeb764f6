"""Which program last ran for the recording, and how it ended."""

import re
import signal
from typing import TYPE_CHECKING

from recipes.core.system.files import load_state
from recipes.core.workspace.artifacts import digest
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.deliverables import PROFILE
from recipes.pyspy.recording.target import Target

if TYPE_CHECKING:
    from recipes.core.engine.run import Run

FAILED = "The profiled program failed:"
_SENTENCE = re.compile(rf"\n*^{FAILED}.*", re.M)


def note(run: "Run", wanted: Target, status: int | None = None) -> None:
    """`status` is None while it runs, and negative after a signal."""
    run.note("program", {"identity": wanted.identity, "status": status})


def has_run(run: "Run", wanted: Target) -> bool:
    return run.recall("program").get("identity") == wanted.identity


def forget_another(run: "Run", wanted: Target) -> None:
    if run.recall("program") and not has_run(run, wanted):
        run.note("program", {})


def failure(workspace: Workspace) -> str:
    """Empty if the program did not fail, or if the profile came from elsewhere."""
    notes = workspace.state_dir / "notes"
    status = load_state(notes / "program.json").get("status")
    if not status or not isinstance(status, int):
        return ""
    content = digest(workspace.results / PROFILE)
    if content and content not in load_state(notes / "recording.json").get("digests", ()):
        return ""
    how = f"ended with status {status}"
    if -status in set(signal.Signals):
        how = f"was ended by {signal.Signals(-status).name}"
    return f"{FAILED} it {how}, so the profile may not cover all of its work."


def without_failure(report: str) -> str:
    return _SENTENCE.sub("", report)


def with_failure(report: str, workspace: Workspace) -> str:
    return "\n\n".join(filter(None, [without_failure(report), failure(workspace)]))
