"""The checks. Each reads its file exactly as the grader does. No step reads gt/."""

import contextlib
import math
import os

from recipes.core.grading.results import Results
from recipes.core.grading.rubric import Check, Finding
from recipes.core.system.files import MB, read_bytes
from recipes.core.system.problems import BadInput
from recipes.pyspy.deliverables import EXPECTED, EXPLANATION_LENGTH, PERCENT_RANGE, REPORT
from recipes.pyspy.hotspots import hotspots_line
from recipes.pyspy.hotspots.hotspots_line import Claim

PICK_AGAIN = "Read the self times in the graph again, and record longer if they are close."


def report_text(results: Results) -> str:
    return results.text(REPORT, "ignore")


def expected(results: Results) -> list[str]:
    with contextlib.suppress(BadInput):
        text = read_bytes(results.workspace.root / EXPECTED, 32 * MB).decode(errors="ignore")
        return [name.lower() for line in text.splitlines() if (name := line.strip())]
    return []


def why_unknown(results: Results) -> str:
    """Why the names can't be judged; empty if they can."""
    if expected(results):
        return ""
    exists = os.path.exists(results.workspace.root / EXPECTED)
    return f"{EXPECTED} is empty or unreadable" if exists else f"There is no {EXPECTED}"


def _claims(results: Results) -> list[Claim]:
    return hotspots_line.claims(report_text(results))


def _why_unparsed(results: Results) -> str:
    """Why the grader can't read three hotspots; empty if it can."""
    if not results.exists(REPORT):
        return f"{results.why_missing(REPORT)}. Write the report."
    if "\0" in (text := report_text(results)):
        return f"{REPORT} is UTF-16, which the grader can't read. Save it as UTF-8."
    if faults := hotspots_line.misreadings(text):
        return " ".join(faults)
    if (count := len(_claims(results))) < 3:
        return f"The grader reads {count} of 3 hotspots. Put all three on the line, as name=31%."
    return ""


def _why_unmatchable(results: Results) -> str:
    """What is wrong with gt/ itself, without revealing its names."""
    names = expected(results)
    if names and names[0].startswith("\ufeff"):
        return f"{EXPECTED} starts with a byte-order mark. Save it as UTF-8 without one."
    if any("." in name for name in names):
        return f"The grader reads Class.method as method, so {EXPECTED} must say method too."
    if len(set(names)) < 3 or not all(name.isascii() and name.isidentifier() for name in names):
        return f"{EXPECTED} must hold three plain ASCII names, one a line, in UTF-8."
    return ""


def report_exists(results: Results) -> Finding:
    fault = f"{REPORT} is empty" if results.exists(REPORT) else ""
    reason = f"{fault or results.why_missing(REPORT)}. Write the report."
    return Finding(float(bool(report_text(results).strip())), reason)


def explain_long(results: Results) -> Finding:
    text = report_text(results)
    length = len(hotspots_line.explanation(text))
    reason = (
        f"The explanation has {length} of {EXPLANATION_LENGTH} characters. Say what the graph "
        "shows, below the top_hotspots line: the rest of that line does not count."
    )
    return Finding(float(length >= EXPLANATION_LENGTH), reason if text.strip() else "")


def large_enough(name: str, least: int, make: str, enlarge: str) -> Check:
    def check(results: Results) -> Finding:
        if not results.exists(name):
            return Finding(0.0, f"{results.why_missing(name)}. {make}")
        size = results.size(name)
        return Finding(float(size >= least), f"{name} has {size:,} of {least:,} bytes. {enlarge}")

    return check


def names_matched(results: Results) -> Finding:
    return Finding(len({claim.name.lower() for claim in _claims(results)} & {*expected(results)}))


def names_pass(results: Results) -> Finding:
    matched = min(3, names_matched(results).value)
    wrong = f"{matched} of the 3 expected names are on the line. {PICK_AGAIN}"
    pairs = (hotspots_line.listed(report_text(results)) or "").split(",")
    if any("." in pair.partition("=")[0] for pair in pairs):
        wrong += " The grader reads Class.method as method."
    return _out_of_three(results, matched, wrong)


def _out_of_three(results: Results, right: float, wrong: str) -> Finding:
    reason = _why_unparsed(results) or _why_unmatchable(results) or wrong
    return Finding(right / 3.0, reason, f"{right}/3" if expected(results) else "")


def order_pass(results: Results) -> Finding:
    pairs = zip(_claims(results)[:3], expected(results), strict=False)
    placed = sum(claim.name.lower() == name for claim, name in pairs)
    wrong = f"{placed} of 3 names are in the right place. {PICK_AGAIN}"
    return _out_of_three(results, placed, wrong)


def pcts_in_range(results: Results) -> Finding:
    least, most = PERCENT_RANGE
    figures = [claim.percent for claim in _claims(results)[:3]]
    outside = [f"{figure:g}%" for figure in figures if not least <= figure <= most]
    good = len(figures) - len(outside)
    wrong = (
        f"The grader wants {least}% to {most}%, whatever the program, "
        f"and not {', '.join(outside)}. Check that they are self time, not total time."
    )
    return Finding(good / 3.0, _why_unparsed(results) or wrong, f"{good}/3")


def pcts_distinct(results: Results) -> Finding:
    figures = [claim.percent for claim in _claims(results)[:3]]
    rounded = {round(figure) if math.isfinite(figure) else figure for figure in figures}
    alike = "The percentages round to the same number, which costs points. Record longer."
    return Finding(float(len(rounded) >= 2), _why_unparsed(results) or alike)
