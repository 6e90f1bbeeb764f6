"""The report's `top_hotspots:` line, written and read as the grader reads it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from recipes.pyspy.deliverables import TOLERANCE
from recipes.pyspy.profiles.model import Function, Profile, printable

FORM = "top_hotspots: first=31%, second=27%, third=23%"
_LINE = re.compile(r"top_hotspots\s*+[:=]\s*(.+)", re.I)
_TO_LINE_END = re.compile(r"top_hotspots\s*+[:=].*", re.I)
# A word with no figure matches too, and is dropped: that keeps a long word from taking n² steps.
_PAIR = re.compile(r"([A-Za-z_][A-Za-z0-9_]*+)(?:\s*+=\s*+(\d+(?:\.\d+)?))?")
_AS_WRITTEN = re.compile(r"([^\s,=][^,=]{0,300})(?:=\s*+([*`_]*+)\d)?")


@dataclass(frozen=True)
class Claim:
    name: str
    percent: float


def write(functions: Sequence[Function]) -> str:
    return "top_hotspots: " + ", ".join(f"{f.label}={f.self_percent:.1f}%" for f in functions)


def listed(report: str) -> str | None:
    """What follows the first `top_hotspots:`."""
    found = _LINE.search(report)
    return found[1] if found else None


def claims(report: str) -> list[Claim]:
    pairs = _PAIR.findall(listed(report) or "")
    return [Claim(name, float(figure)) for name, figure in pairs if figure]


def explanation(report: str) -> str:
    return _TO_LINE_END.sub("", report).strip()


def misreadings(report: str) -> list[str]:
    """Where the grader reads something other than what a person sees, each with its fix."""
    if (line := listed(report)) is None:
        if re.search("top.?hotspots", report, re.I):
            return [f"The grader can't find the line. Write it plainly, as `{FORM}`."]
        return [f"There is no line of the form `{FORM}`."]
    faults = []
    for found in _AS_WRITTEN.finditer(line[:2000]):
        name, marks = printable(found[1].strip()), found[2]
        if marks is None:
            continue
        if marks or name.endswith(("`", "*")):
            faults.append(f"The grader reads nothing in backticks or bold: write {name} plainly.")
        elif name.endswith(">") or not re.search(r"[A-Za-z_]\w*$", name):
            plain = re.sub(r"\W+", "_", name.rpartition(".")[2], flags=re.A).strip("_")
            faults.append(f"The grader can't read {name}. Write it as {plain or 'a plain word'}.")
        elif not name.rpartition(".")[2].isascii():
            faults.append(f"The grader reads only ASCII, so not {name}. Spell it in ASCII.")
    if not faults and not claims(report):
        faults.append(f"The grader reads no name=figure on the line. Write it as `{FORM}`.")
    return faults[:3]


def mismatches(report: str, profile: Profile) -> list[str]:
    """The figures that the profile does not support. The grader never checks them."""
    shares: dict[str, list[float]] = {}
    for function in profile.functions:
        shares.setdefault(_last_word(function.name), []).append(function.self_percent)
    faults = []
    for claim in claims(report)[:3]:
        name = claim.name[:80]
        if not (same_name := shares.get(_last_word(claim.name))):
            faults.append(f"The profile has no function named {name!r}.")
            continue
        share = min(same_name, key=lambda share: abs(share - claim.percent))
        if abs(share - claim.percent) > TOLERANCE:
            faults.append(
                f"{name}={claim.percent:g}% is more than {TOLERANCE} points from the "
                f"profile's {share:.1f}% of self time."
            )
    return faults


def _last_word(name: str) -> str:
    """All that the grader keeps of `Class.method`."""
    words = re.findall(r"[A-Za-z_][A-Za-z0-9_]*", name)
    return words[-1].lower() if words else ""
