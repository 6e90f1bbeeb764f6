"""Checks that a profile is a real recording, and lists the rankings that it supports."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from recipes.core.system.files import read_bytes
from recipes.core.system.problems import BadInput
from recipes.core.system.text import counted
from recipes.pyspy.deliverables import TOLERANCE
from recipes.pyspy.profiles.model import Profile, Thread
from recipes.pyspy.profiles.reader import SIZE_LIMIT, parse_profile

# With fewer, a share of 25% is uncertain by more than 6 points, even if they are independent.
MIN_SAMPLES = 200
MAX_LISTED = 500
MAX_THREADS = 20


def examine(path: Path, data: bytes | None) -> dict[str, Any]:
    try:
        data = data or read_bytes(path, SIZE_LIMIT)
        profile = parse_profile(data, str(path))
    except BadInput as problem:
        cause = problem.cause.replace(str(path), "It")
        return {"faults": [f"It is not a real profile. {cause}"]}
    functions = sorted(profile.functions, key=lambda function: -function.total_percent)
    return {
        "faults": list(_faults(profile, data)),
        "readings": list(_readings(profile)),
        "places": [(each.name, each.file) for each in functions[:MAX_LISTED]],
        "totals": [(each.name, each.total_percent) for each in functions[:MAX_LISTED]],
    }


def _faults(profile: Profile, data: bytes) -> Iterator[str]:
    if (count := profile.sample_count) < MIN_SAMPLES and not _merged(profile, data):
        yield (
            f"It has {counted(count, 'sample')}, too few to give a share within {TOLERANCE} "
            f"points. Record at least {MIN_SAMPLES}."
        )
    elif profile.timed and (period := _period(profile.busiest.samples)):
        yield f"The same {period:,} samples repeat exactly to its end, as no recording's do."
    if profile.timed and not any(function.file for function in profile.functions):
        yield "None of its frames has a source file, as those of a recording do."


def _merged(profile: Profile, data: bytes) -> bool:
    """speedscope's own export joins equal neighbours, which leaves their number in the weights."""
    weights = [weight for thread in profile.threads for weight in thread.weights if weight]
    enough = profile.weight / min(weights) >= MIN_SAMPLES
    return profile.timed and enough and b'"evented"' in data


def _period(samples: Sequence[int]) -> int:
    """The length of a sequence that, repeated, makes up all the samples; 0 if there is none."""
    text = "".join(chr(sample % 0xD800) for sample in samples)
    period = text.find(text[: len(text) // 2], 1)
    return period if period > 1 and text[period:] == text[:-period] else 0


def _readings(profile: Profile) -> Iterator[list[tuple[str, float]]]:
    """A viewer shows one thread at a time, and may split a function by line."""
    yield [(each.name, each.self_percent) for each in profile.functions[:MAX_LISTED]]
    lines = [(f.name, max(f.lines.values(), default=f.self_percent)) for f in profile.functions]
    # That is how the viewer shows it only while each function's time is mostly on one line.
    if all(line >= f.self_percent / 2 for f, (_, line) in zip(profile.top(3), lines, strict=False)):
        yield sorted(lines, key=lambda pair: -pair[1])[:MAX_LISTED]
    busy = sorted(profile.threads, key=lambda thread: -thread.working)[:MAX_THREADS]
    alone = [[each] for each in busy if each.working >= busy[0].working / 2]
    for threads in (profile.threads, *alone):
        yield _reading(profile, threads, folded=False)
        yield _reading(profile, threads, folded=True)


def _reading(profile: Profile, threads: Sequence[Thread], folded: bool) -> list[tuple[str, float]]:
    """Without idle samples. `folded` gives the time of `<listcomp>` to its caller."""
    own: defaultdict[int, float] = defaultdict(float)
    nameless = {f.id for f in profile.functions if folded and f.name.endswith(">")}
    for thread in threads:
        for sample, weight in thread.by_stack.items():
            if stack := profile.stacks[sample]:
                own[next((id for id in reversed(stack) if id not in nameless), stack[-1])] += weight
    whole = sum(own.values())
    hottest = sorted(filter(own.get, own), key=lambda id: -own[id])[:MAX_LISTED]
    return [(profile.by_id[id].name, own[id] / whole * 100) for id in hottest]
