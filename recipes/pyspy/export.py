"""The chart of hotspots and the flame graph of the exported page."""

from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

import assets
from recipes.core.system.problems import BadInput
from recipes.pyspy.deliverables import PROFILE
from recipes.pyspy.profiles.layout import Flame, Span
from recipes.pyspy.profiles.model import Function, Profile
from recipes.pyspy.profiles.ranking import rank
from recipes.pyspy.profiles.reader import read_profile
from recipes.pyspy.verify.checks import claims, plain
from recipes.review.export.template import ExportTemplate
from recipes.review.verify.evidence import Evidence

COLUMNS = 1000
MAX_ROWS = 80
CHARTED = 8
HOT_PERCENT = 20


class Bar(NamedTuple):
    function: Function
    reported: float | None


class Box(NamedTuple):
    label: str
    tooltip: str
    left: float
    width: float
    heat: float | None
    """From 0 to 1 by self time; None for what is not a function."""


def facts(evidence: Evidence) -> dict[str, Any]:
    if not evidence.results.exists(PROFILE):
        return {"profile": None, "error": f"There is no {PROFILE} yet."}
    path = evidence.results.path(PROFILE)
    try:
        if path.resolve().parent != evidence.workspace.results.resolve():
            raise BadInput(f"{path} is a link to a file elsewhere.")
        profile = read_profile(path)
    except BadInput as problem:
        return {"profile": None, "error": problem.cause.replace(str(path), PROFILE)}
    flame = Flame(profile)
    rows = list(islice(flame.rows(COLUMNS), MAX_ROWS + 1))
    return {
        "profile": profile,
        "bars": _bars(profile, evidence),
        "ranking": rank(profile).sentence,
        "flame": [[_box(flame, span) for span in row] for row in rows[:MAX_ROWS]],
        "deeper": len(rows) > MAX_ROWS,
    }


def _bars(profile: Profile, evidence: Evidence) -> list[Bar]:
    reported = {plain(name): percent for name, percent in reversed(claims(evidence))}
    bars = (Bar(each, reported.pop(plain(each.name), None)) for each in profile.functions)
    return [
        bar
        for n, bar in enumerate(bars)
        if bar.reported is not None or (n < CHARTED and bar.function.self_percent > 0)
    ]


def _box(flame: Flame, span: Span) -> Box:
    box, function = span.box, span.box.function
    tooltip, heat = f"{box.label}: {flame.percent(box):.1f}% here", None
    if function:
        tooltip += f", {function.self_percent:.1f}% self time in all\n{function.place}"
        shift = crc32(function.label.encode()) % 100 / 100  # to tell neighbours apart
        heat = 0.15 * shift + 0.85 * min(function.self_percent / HOT_PERCENT, 1) ** 0.6
    left, width = span.left / COLUMNS * 100, (span.right - span.left) / COLUMNS * 100
    return Box(box.label[:200], tooltip[:500], left, width, heat)


TEMPLATE = ExportTemplate(assets.path("templates/pyspy.html"), facts)
