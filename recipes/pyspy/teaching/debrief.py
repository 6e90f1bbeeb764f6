"""The debrief: what was slow and where, what was tried, and what a reviewer would object to."""

from collections.abc import Iterator
from dataclasses import dataclass

from recipes.core.system.files import load_state
from recipes.core.system.problems import BadInput
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.deliverables import PROFILE, REPORT
from recipes.pyspy.own_code.calls import calls
from recipes.pyspy.profiles.model import Function, Profile
from recipes.pyspy.profiles.ranking import rank
from recipes.pyspy.profiles.reader import read_profile
from recipes.pyspy.profiles.source import read_source
from recipes.pyspy.teaching.record import Record
from recipes.pyspy.teaching.wrong_picks import first_wrong

MTIME_TOLERANCE_S = 2


@dataclass(frozen=True)
class Debrief:
    workspace: Workspace
    profile: Profile
    picks: tuple[Function, ...]
    """Empty if the report was written elsewhere."""
    picked_by: str
    record: Record

    @classmethod
    def of(cls, workspace: Workspace) -> "Debrief | None":
        """None until the hotspots are picked, since it would give them away."""
        if not (path := workspace.results / PROFILE).is_file():
            return None
        record = Record.of(workspace)
        noted = load_state(workspace.state_dir / "notes" / "picks.json")
        if noted.get("profile") != record.profile:
            noted = {}
        if not (noted or (workspace.results / REPORT).is_file()):
            return None
        profile = read_profile(path)
        known = {(each.name, each.file): each for each in profile.functions}
        picks = tuple(known[name, file] for name, file in noted.get("functions", ()))
        return cls(workspace, profile, picks, noted.get("by", ""), record)

    def objections(self) -> Iterator[str]:
        if reason := first_wrong(self.profile, self.picks):
            yield f"The picks are not the three hottest, in order. {reason}"
        if not (ranking := rank(self.profile)).settled:
            yield ranking.sentence
        if self.record.fixes and not any(each.gained for each in self.record.fixes):
            yield "No fix that was tried made the program faster with the same output."

    def facts(self, function: Function) -> Iterator[tuple[str, str]]:
        """What the profile says of one hotspot, as labels and sentences."""
        own, total = function.self_percent, function.total_percent
        slow = f"{own:.1f}% in its own lines ({self.profile.amount(own)}), {total:.1f}% in total."
        if callers := list(calls(self.profile, function).callers)[:3]:
            slow += f" Called by {', '.join(each.label for each in callers)}."
        yield "Slow", slow
        if function.lines:
            line = max(function.lines, key=function.lines.__getitem__)
            share = f"Line {line} has {function.lines[line] / own:.0%} of that"
            source = self._source(function, line)
            yield "Where", f"{share}: {source}" if source else f"{share}."
        if own < 100:
            yield "At best", f"Fixing it alone makes the program {100 / (100 - own):.2f}× faster."

    def _source(self, function: Function, line: int) -> str:
        try:
            excerpt = read_source(function, self.workspace.root)
        except BadInput:
            return ""
        is_newer = excerpt.saved_at > (self.profile.saved_at or 0) + MTIME_TOLERANCE_S
        return "" if is_newer else excerpt.text_of(line)
