"""How far each step has come, derived from the files, so that work done elsewhere counts."""

from dataclasses import dataclass
from itertools import takewhile

from recipes.core.engine.recipe import Job, Step
from recipes.core.workspace.artifacts import digest
from recipes.core.workspace.journal import Entry, Journal
from recipes.core.workspace.workspace import Workspace


@dataclass(frozen=True)
class StepStatus:
    step: Step
    have: int
    need: int
    stale_after: str = ""
    """The title of the step that was redone since this one ran."""

    @property
    def done(self) -> bool:
        return self.have >= self.need and not self.stale_after


def step_statuses(job: Job) -> tuple[StepStatus, ...]:
    entries = Journal(job.workspace).entries()
    found = []
    for step in job.recipe.steps:
        have, need = _progress(step, job.workspace, entries)
        redone = _redone_since(step, job.workspace, entries) if have else None
        found.append(StepStatus(step, have, need, job.recipe.step(redone).title if redone else ""))
    return tuple(found)


def _progress(step: Step, workspace: Workspace, entries: list[Entry]) -> tuple[int, int]:
    if step.tally:
        return step.tally(workspace)
    if outputs := step.outputs(workspace):
        return sum((workspace.results / name).is_file() for name in outputs), len(outputs)
    since_reset = takewhile(lambda entry: entry.step != "reset", reversed(entries))
    return int(any(each.step == step.id and each.action == "finished" for each in since_reset)), 1


def _redone_since(step: Step, workspace: Workspace, entries: list[Entry]) -> str | None:
    changed: dict[str, tuple[str, str]] = {}  # the content that it was built on, and by which step
    written: dict[str, str] = {}
    seen = False
    for entry in entries:
        if entry.step == step.id and (entry.files or entry.action == "finished"):
            changed, seen = {}, True
            written |= entry.files
        elif entry.step in step.after and seen:
            for name, old in entry.replaced.items():
                changed[name] = changed.pop(name, (old, ""))[0], entry.step
            changed = {n: was for n, was in changed.items() if entry.files.get(n) != was[0]}
    redone = next((by for _, by in reversed(changed.values())), None)
    if redone and any(digest(workspace.results / name) != was for name, was in written.items()):
        return None  # its files have been brought up to date by hand
    return redone
