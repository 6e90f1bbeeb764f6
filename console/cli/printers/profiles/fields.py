"""A profile as JSON."""

from dataclasses import asdict
from typing import Any

from recipes.pyspy.own_code.breakdown import Entry, OwnCode
from recipes.pyspy.own_code.caveats import caveats
from recipes.pyspy.own_code.comparison import compare_own
from recipes.pyspy.profiles.comparison import Difference, compare, compare_totals
from recipes.pyspy.profiles.model import Clock, Function, Profile

Fields = dict[str, Any]
MAX_DETAILS = 10


def profile_fields(profile: Profile, own: OwnCode | None) -> Fields:
    waiting = own.waiting_percent if own else None
    return {
        "functions": [{"name": f.name, "file": f.file, **_shares(f)} for f in profile.functions],
        "samples": profile.sample_count,
        "unit": profile.unit,
        "total": round(profile.weight, 9),
        "threads": [
            {"name": thread.name, "percent": round(thread.weight / profile.weight * 100, 4)}
            for thread in profile.threads
        ],
        "own_code": [_entry(each) for each in own.entries] if own else None,
        "waiting_percent": None if waiting is None else round(waiting, 2),
        **(_clock_fields(profile.clock) if profile.clock else {}),
        "warnings": [*profile.notes, *(caveats(own) if own and profile.clock else ())],
    }


def fields_without_samples(clock: Clock, warnings: list[str]) -> Fields:
    nothing: Fields = {"functions": [], "samples": 0, "unit": "seconds", "total": 0, "threads": []}
    own: Fields = {"own_code": [], "waiting_percent": None}
    return nothing | own | _clock_fields(clock) | {"warnings": warnings}


def comparison_fields(before: Profile, after: Profile, owns: list[OwnCode]) -> Fields:
    """`owns` has the own code of both, or is empty."""
    changes = [
        {
            "name": change.after.name,
            "file": change.after.file,
            "before": _shares(change.before),
            "after": _shares(change.after),
            "self_points": round(change.points, 4),
            "self_amount": _difference(change.difference),
        }
        for change in compare(before, after)
    ]
    own_changes = None
    if owns and before.unit == after.unit:
        own_changes = [
            {"name": each.function.name, "file": each.function.file}
            | (_difference(each.difference) or {})
            for each in compare_own(*owns)
        ]
    total = _difference(compare_totals(before, after))
    return {"changes": changes, "own_changes": own_changes, "total_change": total}


def _shares(function: Function) -> dict[str, float]:
    return {
        "self_percent": round(function.self_percent, 4),
        "total_percent": round(function.total_percent, 4),
    }


def _clock_fields(clock: Clock) -> Fields:
    queued = clock.queued_share
    return {
        "queued_percent": None if queued is None else round(100 * queued, 2),
        "command": clock.command,
        "seconds": round(clock.seconds, 4),
        "exit_status": clock.exit_status,
        "interrupted": clock.interrupted,
    }


def _entry(entry: Entry) -> Fields:
    profile, function = entry.profile, entry.function

    def seconds(weight: float) -> float | None:
        return round(weight, 4) if profile.unit == "seconds" else None

    lines = list(entry.lines.items())[:MAX_DETAILS]
    return {
        "name": function.name,
        "file": function.file,
        "line": lines[0][0] if lines else function.line,
        "seconds": seconds(entry.time.total),
        "percent": round(entry.percent, 2),
        "running_seconds": seconds(entry.time.running) if profile.clock else None,
        "waiting_seconds": seconds(entry.time.waiting) if profile.clock else None,
        "lines": [{"line": line, "seconds": seconds(time.total)} for line, time in lines],
        "libraries": [
            {"name": e.function.name, "file": e.function.file, "seconds": seconds(e.time.total)}
            for e in entry.libraries[:MAX_DETAILS]
        ],
    }


def _difference(moved: Difference | None) -> Fields | None:
    if moved is None:
        return None
    amounts = asdict(moved) | {"change": moved.change}
    return {name: round(value, 6) for name, value in amounts.items()} | {"noise": moved.is_noise}
