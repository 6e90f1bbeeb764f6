"""A profile as text."""

from collections.abc import Iterator

from recipes.core.system.problems import BadInput
from recipes.pyspy.own_code.breakdown import Entry, OwnCode
from recipes.pyspy.own_code.caveats import caveats, load_change_notes, load_notes
from recipes.pyspy.own_code.comparison import compare_own
from recipes.pyspy.own_code.wording import (
    amount,
    gloss,
    overview,
    place,
    total_change,
    transition,
    verdict,
)
from recipes.pyspy.profiles.comparison import compare
from recipes.pyspy.profiles.model import Function, Profile
from recipes.pyspy.profiles.source import read_source

LISTED, DETAILED, HOT_LINES = 20, 5, 3
MIN_DETAIL_SHARE = 0.1
"""Of its function's time, for a line or a library to be printed."""


def function_table(profile: Profile) -> list[str]:
    return [
        profile.summary,
        f"{'Self':>7} {'Total':>7}  Function",
        *(f"{f.self_percent:6.2f}% {f.total_percent:6.2f}%  {_name(f)}" for f in profile.functions),
    ]


def comparison_table(before: Profile, after: Profile) -> list[str]:
    return [
        f"Before: {before.summary}",
        f"After:  {after.summary}",
        f"{'Before':>7} {'After':>7} {'Change':>7}  Self time of",
        *(
            f"{change.before.self_percent:6.2f}% {change.after.self_percent:6.2f}% "
            f"{change.points:+7.2f}  {_name(change.after)}"
            + (f"  {transition(after, change.difference)}" if change.difference else "")
            for change in compare(before, after)
            if change.before.self_percent or change.after.self_percent
        ),
        total_change(before, after),
    ]


def own_heading(profile: Profile) -> str:
    split = f" {'Running':>9} {'Waiting':>9}" if profile.clock else ""
    whole = "Time" if profile.unit == "seconds" else profile.unit.title()
    return f"{whole:>9} {'Share':>6}{split}  Your code"


def own_row(entry: Entry) -> str:
    profile, time = entry.profile, entry.time
    split = "".join(f" {amount(profile, each):>9}" for each in time) if profile.clock else ""
    where = place(entry.function, next(iter(entry.lines), None))
    name = f"{entry.function.label}{gloss(entry.function)}  {where}".rstrip()
    return f"{amount(profile, time.total):>9} {entry.percent:5.1f}%{split}  {name}"


def own_table(own: OwnCode) -> list[str]:
    lines = [overview(own), "", own_heading(own.profile), *map(own_row, own.entries[:LISTED])]
    if rest := own.entries[LISTED:]:
        weight = amount(own.profile, sum(each.time.total for each in rest))
        lines.append(f"{weight:>9}  in {len(rest):,} more, which --json lists")
    if own.outside.percent >= 0.05:
        lines.append(own_row(own.outside))
    for entry in own.entries[:DETAILED]:
        if entry.percent >= 2 and (details := list(_details(entry))):
            lines += ["", f"{entry.function.label}  {place(entry.function)}", *details]
    return _with_notes(lines, [*caveats(own), *load_notes(own.profile)])


def own_comparison_table(before: OwnCode, after: OwnCode) -> list[str]:
    profile = after.profile
    lines = [total_change(before.profile, profile), ""]
    lines.append(f"{'Before':>9} {'After':>9} {'Change':>9}  {'':<11} Your code")
    for each in compare_own(before, after)[:LISTED]:
        moved = each.difference
        lines.append(
            f"{amount(profile, moved.before):>9} {amount(profile, moved.after):>9} "
            f"{amount(profile, moved.change, '+'):>9}  {verdict(moved):<11} "
            f"{each.function.label}  {place(each.function)}"
        )
    return _with_notes(lines, load_change_notes(before.profile, profile))


def _with_notes(lines: list[str], notes: list[str]) -> list[str]:
    return [*lines, "", *(f"! {each}" for each in notes)] if notes else lines


def _details(entry: Entry) -> Iterator[str]:
    profile, least = entry.profile, MIN_DETAIL_SHARE * entry.time.total
    try:
        excerpt = read_source(entry.located)
        source = dict(enumerate(excerpt.lines, excerpt.first))
    except BadInput:
        source = {}
    for number, time in list(entry.lines.items())[:HOT_LINES]:
        if time.total >= least:
            text = source.get(number, "").strip()[:100]
            yield f"{amount(profile, time.total):>9}  line {number}  {text}".rstrip()
    for each in entry.libraries[:HOT_LINES]:
        if each.time.total >= least:
            name = f"{each.function.label}  {place(each.function)}"
            yield f"{amount(profile, each.time.total):>9}  in {name}"


def _name(function: Function) -> str:
    return f"{function.label}  ({function.place})" if function.file else function.label
