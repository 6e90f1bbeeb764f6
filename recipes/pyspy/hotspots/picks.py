"""Picking the three hotspots in the graph, and remembering who picked them."""

import asyncio
from dataclasses import dataclass

from recipes.core.engine.questions import Question
from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.core.workspace.artifacts import digest
from recipes.core.workspace.journal import Decider, Journal
from recipes.pyspy.deliverables import PROFILE
from recipes.pyspy.hotspots import hotspots_line, ranking_source
from recipes.pyspy.profiles.model import Function, Profile
from recipes.pyspy.profiles.ranking import rank
from recipes.pyspy.profiles.reader import read_profile
from recipes.pyspy.teaching.record import Record


@dataclass(frozen=True)
class Picks:
    functions: tuple[Function, ...]
    by: Decider
    mistakes: tuple[str, ...] = ()
    """The reasons given against wrong picks on the way."""


@dataclass(frozen=True)
class Hotspots(Question[Picks]):
    """A person's answer `by="hint"` asks for the hint: the question comes again, filled in."""

    pane = "console.tui.panes.pyspy.hotspots:HotspotsPane"

    profile: Profile
    picked: tuple[Function, ...]
    settled: bool

    @property
    def wanted(self) -> int:
        return len(self.profile.top(3))

    def autopilot(self) -> Picks:
        return Picks(tuple(self.profile.top(3)), "autopilot")


async def recorded_profile(run: Run) -> Profile:
    path = run.workspace.results / PROFILE
    if not path.exists():
        raise Problem(f"There is no results/{PROFILE} yet.", "Record the program first.")
    run.status("Reading the profile")
    profile = await asyncio.to_thread(read_profile, path)
    if not profile.top(1):
        raise Problem(f"{PROFILE} has no function with self time.", "Record it again.")
    return profile


def earlier_picks(run: Run, profile: Profile) -> Picks | None:
    """The picks that were made on this recording."""
    noted = run.recall("picks")
    if noted.get("profile") != digest(run.workspace.results / PROFILE):
        return None
    known = {(each.name, each.file): each for each in profile.functions}
    return Picks(tuple(known[name, file] for name, file in noted["functions"]), noted["by"])


async def pick(run: Run, profile: Profile) -> Picks:
    recording = digest(run.workspace.results / PROFILE)
    ranking = await asyncio.to_thread(rank, profile)
    earlier = earlier_picks(run, profile)
    picked = earlier.functions if earlier and earlier.by != "autopilot" else ()
    hinted = ranking_source.hinted(Journal(run.workspace).entries())
    while (picks := await run.ask(Hotspots(profile, picked, ranking.settled))).by == "hint":
        run.record("decided", "hint", detail=ranking_source.HINT)
        picked, hinted = tuple(ranking.top), True
    if picks.mistakes:
        record = Record.of(run.workspace)
        record.wrong_picks = list(dict.fromkeys([*record.wrong_picks, *picks.mistakes]))
        record.save(run.workspace)
    if hinted and picks.by == "operator":
        picks = Picks(picks.functions, "hint")
    line = hotspots_line.write(picks.functions)
    run.record("decided", picks.by, detail=ranking_source.decision(line))
    functions = [(each.name, each.file) for each in picks.functions]
    run.note("picks", {"profile": recording, "functions": functions, "by": picks.by})
    run.say(line)
    return picks
