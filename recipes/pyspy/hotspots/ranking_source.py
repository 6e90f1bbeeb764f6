"""Who ranked the hotspots, as the journal has it."""

from collections.abc import Sequence

from recipes.core.workspace.journal import Decider, Entry
from recipes.pyspy.deliverables import PROFILE
from recipes.pyspy.hotspots.hotspots_line import claims

HINT = "ranking: a hint showed it"


def decision(report: str) -> str:
    """The journal entry's detail for the ranking on a `top_hotspots:` line."""
    return "ranking: " + ", ".join(claim.name.lower() for claim in claims(report)[:3])


def decider(report: str, entries: Sequence[Entry]) -> Decider | None:
    """Who last chose the report's ranking; None if it was made outside."""
    wanted = decision(report)
    return next(
        (e.by for e in reversed(entries) if (e.action, e.detail) == ("decided", wanted)), None
    )


def hinted(entries: Sequence[Entry]) -> bool:
    """Whether a hint has revealed the ranking since the profile was recorded."""
    for entry in reversed(entries):
        if entry.detail == HINT:
            return True
        if PROFILE in entry.files:
            break
    return False
