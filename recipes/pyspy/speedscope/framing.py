"""How to show a profile in speedscope so that its three hot functions can be read.

speedscope draws one thread at a time, and a function once for each of its lines. So it is given
the same samples with each function whole, and with the threads together when no single one has all
the hot functions.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from recipes.pyspy.deliverables import PROFILE
from recipes.pyspy.profiles.joining import SCHEMA
from recipes.pyspy.profiles.model import Function, Profile, Stack, Thread

# In a window of 960 by 600 points.
COLUMNS = 155
ROWS = 15
MIN_THREAD_SHARE = 0.8


@dataclass(frozen=True)
class Framing:
    document: bytes
    view: Literal["left-heavy", "sandwich"]
    """Sandwich is a table by self time, for names that no box of the graph has room for."""
    hidden_rows: int
    """How far to scroll down."""
    words: tuple[str, ...]
    """What OCR should find, sorted by name so as not to reveal the ranking."""


def frame(profile: Profile) -> Framing:
    hot = profile.top(3)
    busiest = profile.busiest
    alone = all(_runs_mostly_in(profile, busiest, function) for function in hot)
    shown = [busiest] if alone else profile.threads
    tracks = [_track(profile, thread.name, [thread]) for thread in profile.threads]
    if len(profile.threads) > 1:
        tracks.append(_track(profile, "All threads", profile.threads))
    frames: list[dict[str, Any]] = [{"name": ""}] * (max(profile.by_id) + 1)
    for function in profile.functions:
        frames[function.id] = {"name": function.name, "file": function.file, "line": function.line}
    document = {
        "$schema": SCHEMA,
        "name": PROFILE,
        "activeProfileIndex": profile.threads.index(busiest) if alone else len(tracks) - 1,
        "profiles": tracks,
        "shared": {"frames": frames},
    }
    depths = [_readable_depth(profile, shown, function) for function in hot]
    fits = all(depths) and max(depths) - min(depths) < ROWS
    return Framing(
        msgspec.json.encode(document),
        "left-heavy" if fits else "sandwich",
        max(0, max(depths) - ROWS) if fits else 0,
        tuple(sorted({word for function in hot if (word := _longest_word(function))})),
    )


def _runs_mostly_in(profile: Profile, thread: Thread, function: Function) -> bool:
    own = sum(w for n, w in thread.by_stack.items() if profile.stacks[n][-1:] == (function.id,))
    return own / profile.weight * 100 >= MIN_THREAD_SHARE * function.self_percent


def _track(profile: Profile, name: str, threads: Sequence[Thread]) -> dict[str, Any]:
    return {
        "type": "sampled",
        "name": name.removesuffix(' ""'),
        "unit": "none" if profile.unit == "samples" else profile.unit,
        "startValue": 0,
        "endValue": sum(thread.weight for thread in threads),
        "samples": [profile.stacks[sample] for thread in threads for sample in thread.samples],
        "weights": [weight for thread in threads for weight in thread.weights],
    }


def _readable_depth(profile: Profile, threads: Sequence[Thread], function: Function) -> int:
    """The row, from 1, of the function's hottest box; 0 if its name does not fit in that."""
    boxes: defaultdict[Stack, float] = defaultdict(float)
    for thread in threads:
        for sample, weight in thread.by_stack.items():
            if (stack := profile.stacks[sample])[-1:] == (function.id,):
                boxes[stack] += weight
    hottest = max(boxes, key=boxes.__getitem__)
    room = boxes[hottest] / sum(thread.weight for thread in threads) * COLUMNS
    return len(hottest) if room >= len(function.name) + 2 else 0


def _longest_word(function: Function) -> str:
    """OCR is unsure of underscores and dots, so it is asked for a run of letters."""
    return max(re.findall("[A-Za-z]{3,}", function.name.rpartition(".")[2]), key=len, default="")
