"""A timeline as a speedscope file, with the clock's facts beside the samples."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import msgspec

from recipes.core.system.problems import BadInput
from recipes.pyspy.own_code.files import own_files
from recipes.pyspy.profiler.idle import without_idle
from recipes.pyspy.profiler.kernel import State
from recipes.pyspy.profiler.timeline import Span, ThreadTimeline, Timeline
from recipes.pyspy.profiles.joining import SCHEMA
from recipes.pyspy.profiles.model import Clock
from recipes.pyspy.profiles.reader import parse_profile

MAX_TIMED_FRAMES = 20_000_000
"""With more, the file would near the reader's limit, so equal samples are added up."""
ORDER_LOST = "The recording was too long to keep the order of its samples. Their times are kept."


def as_speedscope(timeline: Timeline, clock: Clock, own: Sequence[str]) -> bytes | None:
    """None if no Python code was seen. `clock` is completed from the timeline."""
    frames, stacks = timeline.stacks.frames, timeline.stacks.stacks
    if (files := _own_files(timeline, own)) is None:
        return None
    own_frames = {number for number, frame in enumerate(frames) if frame.file in files}

    def is_hold(thread: ThreadTimeline, span: Span) -> bool:
        """A hold is the profiler's doing, unless the program's own code saw it on its clock."""
        return span.end <= thread.unheld_at and own_frames.isdisjoint(stacks[span.stack])

    def without_holds(threads: list[list[Span]]) -> list[list[Span]]:
        pairs = zip(timeline.threads, threads, strict=True)
        return [[span for span in spans if not is_hold(thread, span)] for thread, spans in pairs]

    # A hold passes for work at first, so that the parent's wait for a held worker is left out too.
    resolved = [
        [
            span._replace(state=State.RUNNING) if is_hold(thread, span) else span
            for span in timeline.resolved(thread)
        ]
        for thread in timeline.threads
    ]
    threads, kept = without_holds(resolved), without_holds(without_idle(timeline, resolved, files))
    if not any(stacks[span.stack] for spans in kept for span in spans):
        return None

    # A waiting sample ends in a copy of its frame, so that any viewer shows the true functions.
    copies: dict[int, int] = {}
    tracks = []
    is_long = sum(len(stacks[s.stack]) + 2 for spans in kept for s in spans) > MAX_TIMED_FRAMES
    if is_long:
        kept = [sorted(spans, key=lambda span: (span.stack, span.state.value)) for spans in kept]
        clock = replace(clock, warnings=(*clock.warnings, ORDER_LOST))
    for thread, spans in zip(timeline.threads, kept, strict=True):
        samples, weights = [], []
        for (number, state), alike in groupby(spans, lambda span: (span.stack, span.state)):
            stack = stacks[number]
            if stack and state is State.WAITING:
                stack = (*stack[:-1], copies.setdefault(stack[-1], len(frames) + len(copies)))
            samples.append(stack)
            weights.append(round(_seconds(list(alike)), 7))
        if samples:
            tracks.append(_track(thread.name, samples, weights))
    counted, whole = sum(map(_seconds, kept)), sum(map(_seconds, threads))
    clock = replace(
        clock,
        samples=round(timeline.samples * counted / whole),
        first_waiting_frame=len(frames),
        own_files=tuple(sorted(files)),
        idle_seconds=round(max(0.0, whole - counted), 6),
    )
    shared = {"frames": [*frames, *(frames[frame] for frame in copies)]}
    about = {"$schema": SCHEMA, "name": clock.command, "exporter": "opsconsole"}
    return msgspec.json.encode(about | {"opsconsole": clock, "shared": shared, "profiles": tracks})


def _own_files(timeline: Timeline, own: Sequence[str]) -> frozenset[str] | None:
    weights: defaultdict[int, float] = defaultdict(float)
    for thread in timeline.threads:
        for span in thread.spans:
            if thread.is_main or span.state is not State.WAITING:
                weights[span.stack] += span.end - span.start
            else:
                weights[span.stack] += 1e-9  # an idle thread's files count, but not its time
    track = _track("", [timeline.stacks.stacks[stack] for stack in weights], [*weights.values()])
    draft = {"shared": {"frames": timeline.stacks.frames}, "profiles": [track]}
    try:
        return own_files(parse_profile(msgspec.json.encode(draft)), own)
    except BadInput:
        if any(timeline.stacks.stacks[stack] for stack in weights):
            raise
        return None


def _track(name: str, samples: list[tuple[int, ...]], weights: list[float]) -> dict[str, Any]:
    about = {"type": "sampled", "name": name, "unit": "seconds", "startValue": 0}
    return about | {"endValue": sum(weights), "samples": samples, "weights": weights}


def _seconds(spans: Sequence[Span]) -> float:
    return sum(span.end - span.start for span in spans)
