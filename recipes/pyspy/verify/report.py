"""The report's names, order and percentages follow from the profile."""

import re
from collections.abc import Iterator
from itertools import pairwise

from recipes.pyspy.deliverables import REPORT, TOLERANCE
from recipes.pyspy.verify.profile import Reading, readings
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw

TIE = 0.3  # points: too close for anyone to see
MAX_CLAIMS = 50
LINE = re.compile(r"(?i)top_hotspots[*`_\s]{0,9}[:=：][*`\s]*+(.{1,4000})")
CLAIM = re.compile(
    r"([^\s,;=:，]{1,300})(?: \([^()]{1,200}\))?\s*[=:]\s*[~≈]?(\d{1,9}(?:[.,]\d+)?)"
)


def claims(evidence: Evidence) -> Reading:
    """As a person reads the line. The checklist says where the grader reads it otherwise."""
    line = LINE.search((evidence.text(REPORT) or "").replace("\\_", "_"))
    pairs = CLAIM.findall(re.sub("[*`]", "", line[1]) if line else "")[:MAX_CLAIMS]
    return [(name, float(figure.replace(",", "."))) for name, figure in pairs]


def plain(name: str) -> str:
    """All that the grader keeps of `Class.method` or `<listcomp>`."""
    words = re.findall(r"\w+", name)
    return words[-1].lower() if words else name


def hotspots(evidence: Evidence) -> Iterator[Flaw]:
    if not (evidence.text(REPORT) or "").strip() or not (rankings := readings(evidence)):
        return
    if len(claimed := claims(evidence)) < min(3, *map(len, rankings)):
        yield Flaw(REPORT, f"It gives {len(claimed)} of 3 hotspots on a top_hotspots line.")
    if claimed:
        faults = [list(_faults(claimed, reading)) for reading in rankings]
        if all(faults):
            yield from (Flaw(REPORT, fault) for fault in faults[0])


def _faults(claimed: Reading, reading: Reading) -> Iterator[str]:
    others = list(reading)
    found: Reading = []
    for name, percent in claimed:
        same_name = [each for each in others if plain(each[0]) == plain(name)]
        if not same_name:
            twice = any(plain(name) == plain(earlier) for earlier, _ in found)
            yield f"It names {name} {'twice' if twice else 'but the profile has no such function'}."
            continue
        others.remove(function := min(same_name, key=lambda each: abs(each[1] - percent)))
        found.append((name, share := function[1]))
        if abs(share - percent) > TOLERANCE:
            yield (
                f"It gives {name} {percent:g}%, more than {TOLERANCE} points from the "
                f"profile's {share:.1f}% of self time."
            )
    if len(found) < len(claimed):
        return
    # No name of what was left out is given: reading it off the graph is the operator's job.
    name, least = min(found, key=lambda each: each[1])
    if others and others[0][1] > least + TIE:
        yield f"It lists {name} ({least:.1f}%), but leaves out a function with more self time."
    for (ahead, first), (behind, second) in pairwise(found):
        if second > first + TIE:
            yield f"It ranks {ahead} above {behind}, but the profile has them the other way round."
            break
