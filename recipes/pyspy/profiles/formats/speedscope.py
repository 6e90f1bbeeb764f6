"""speedscope's file format, sampled and evented."""

from dataclasses import replace
from functools import cached_property
from itertools import accumulate, filterfalse
from typing import Annotated, Literal

import msgspec

from recipes.pyspy.profiles.formats.builder import (
    DEPTH_LIMIT,
    MAX_FRAMES,
    ProfileBuilder,
    Unreadable,
    check_depth,
    too_many,
)
from recipes.pyspy.profiles.formats.frame_names import split_frame
from recipes.pyspy.profiles.model import Clock, Profile, Stack

# Two short events can make a whole new stack, so an evented file's size doesn't bound its stacks.
EVENTED_FRAME_LIMIT = 60_000_000
SECONDS = {"seconds": 1.0, "milliseconds": 1e-3, "microseconds": 1e-6, "nanoseconds": 1e-9}
CLOCK_VERSION = 1
_BATCH = 2000
_OTHER_NAMES = 100_000  # room for the names of threads

Index = Annotated[int, msgspec.Meta(ge=0, le=2**31)]


class Frame(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    file: str | None = None
    line: int | None = None
    col: int | None = None


class Event(msgspec.Struct, gc=False):
    type: Literal["O", "C"]
    frame: Index
    at: float


class Track(msgspec.Struct):
    """What the format calls a profile: one thread."""

    type: Literal["sampled", "evented"]
    name: str | None = None
    unit: str = "none"
    # Left as text, since most samples repeat an earlier one and need no second parsing.
    samples: list[msgspec.Raw] = []
    weights: list[Annotated[float, msgspec.Meta(ge=0)]] | None = None
    events: list[Event] = []


class Shared(msgspec.Struct):
    frames: list[Frame]


class Document(msgspec.Struct):
    profiles: list[Track]
    shared: Shared
    name: str | None = None
    exporter: str | None = None
    opsconsole: Clock | None = None


decode_sample = msgspec.json.Decoder(tuple[Index, ...]).decode


def decode_document(text: str) -> Document:
    # Every frame has a name. Counting them spares the memory that decoding them would take.
    if len(text) > 10 * MAX_FRAMES and text.count('"name"') > MAX_FRAMES + _OTHER_NAMES:
        raise too_many(MAX_FRAMES, "frames")
    try:
        return msgspec.json.decode(text, type=Document)
    except msgspec.ValidationError as error:
        raise Unreadable(
            f"is JSON, but not a speedscope profile ({str(error)[:200]})",
            "Record it with `py-spy record --format speedscope`, or export it from speedscope.",
        ) from error
    except msgspec.DecodeError as error:
        if "truncated" in str(error):
            raise Unreadable("is truncated: its JSON stops midway") from error
        raise Unreadable(f"is damaged or truncated ({error})") from error
    except RecursionError as error:
        raise Unreadable("has JSON nested far deeper than a profile's") from error


def parse_speedscope(text: str) -> Profile:
    document = decode_document(text)
    builder = ProfileBuilder()
    for frame in document.shared.frames:
        if frame.file or frame.line:
            builder.add_frame(frame.name, frame.file or "", frame.line)
        else:  # a file that was converted from collapsed stacks has the place in the name
            builder.add_frame(*split_frame(frame.name))
    sampled, evented = _SampledStacks(builder), _EventedStacks(builder)
    count = 0
    units: dict[str, list[str]] = {}
    for index, track in enumerate(document.profiles):
        name = track.name or f"Thread {index + 1}"
        if not (track.samples or track.events or track.weights):
            continue
        unit = "seconds" if track.unit in SECONDS else "bytes" if track.unit == "bytes" else ""
        units.setdefault(unit, []).append(name)
        if unit != next(iter(units)):
            continue
        try:
            samples, weights = (sampled if track.type == "sampled" else evented).read(track)
        except (IndexError, msgspec.DecodeError) as error:
            raise Unreadable(
                f"is damaged: profile {index + 1} refers to a frame that the file doesn't list"
            ) from error
        if (scale := SECONDS.get(track.unit, 1)) != 1:
            weights = [weight * scale for weight in weights]
        builder.add_thread(name, index, samples, weights)
        count += len(samples)
    for names in list(units.values())[1:]:
        builder.notes.append(f"Left out, being in another unit: {', '.join(names)[:200]}.")
    profile = builder.profile(next(iter(units), "") or "samples", count, timed=True)
    profile = replace(profile, lines_of=sampled.lines_of)
    if not (clock := document.opsconsole):
        return profile
    if clock.version > CLOCK_VERSION:
        raise Unreadable("was saved by a newer opsconsole", "Upgrade opsconsole to read it.")
    waiting = builder.stacks_ending_from(clock.first_waiting_frame)
    return replace(profile, clock=clock, waiting=waiting, sample_count=max(clock.samples, 1))


def weights_of(track: Track) -> list[float]:
    if track.weights is None:
        return [1.0] * len(track.samples)
    if len(track.weights) != len(track.samples):
        raise Unreadable(
            f"is damaged: it has {len(track.samples):,} samples but {len(track.weights):,} weights"
        )
    return track.weights


class _SampledStacks:
    def __init__(self, builder: ProfileBuilder) -> None:
        self._builder = builder
        self._numbers: dict[bytes, int] = {}

    def read(self, track: Track) -> tuple[list[int], list[float]]:
        weights = weights_of(track)
        # Checking the longest sample first avoids copying and parsing one that is far too deep.
        longest = memoryview(max(track.samples, key=len, default=b""))
        check_depth(bytes(longest[: 100 * DEPTH_LIMIT]).count(b","))
        numbers = self._numbers
        samples: list[int] = []
        for start in range(0, len(track.samples), _BATCH):
            texts = list(map(bytes, track.samples[start : start + _BATCH]))
            new = list(filterfalse(numbers.__contains__, dict.fromkeys(texts)))
            numbers.update(zip(new, self._builder.add_frames(map(decode_sample, new)), strict=True))
            samples += map(numbers.__getitem__, texts)
        track.samples.clear()
        return samples, weights

    def lines_of(self, stack: int) -> list[int | None]:
        text = self._texts.get(stack)
        return self._builder.lines(stack, None if text is None else decode_sample(text))

    @cached_property
    def _texts(self) -> dict[int, bytes]:
        return {number: text for text, number in self._numbers.items()}


class _Call:
    """A frame under one particular chain of callers."""

    __slots__ = ("callees", "frame", "number", "stack")

    def __init__(self, frame: int, stack: Stack) -> None:
        self.frame = frame
        self.stack = stack
        self.number: int | None = None
        self.callees: dict[int, _Call] = {}


class _EventedStacks:
    """Turns the time between each event and the next into a sample."""

    def __init__(self, builder: ProfileBuilder) -> None:
        self._builder = builder
        self._root = _Call(-1, ())
        self._frames = 0
        self._unchecked: list[Event] = []

    def read(self, track: Track) -> tuple[list[int], list[float]]:
        samples: list[int] = []
        weights: list[float] = []
        callers: list[_Call] = []
        call, self._unchecked = self._root, track.events
        now = track.events[0].at if track.events else 0.0
        for event in track.events:
            if (at := event.at) > now:
                samples.append(call.number or self._number(call))
                weights.append(at - now)
                now = at
            elif at < now:
                raise Unreadable(f"is damaged: its events go back in time, to {at:g}")
            if event.type == "O":
                callers.append(call)
                call = call.callees.get(event.frame) or self._enter(call, event.frame)
            elif event.frame == call.frame:
                call = callers.pop()
            else:
                raise Unreadable(
                    f"is damaged: at {now:g} it closes frame {event.frame}, "
                    "which is not the innermost open one"
                )
        if callers:
            raise Unreadable("is truncated: its events end with frames still open")
        track.events.clear()
        return samples, weights

    def _enter(self, caller: _Call, frame: int) -> _Call:
        stack = (*caller.stack, self._builder.function_of[frame])
        if len(stack) > DEPTH_LIMIT // 10 and self._unchecked:
            # Look ahead once, rather than build every stack on the way down to the limit.
            for depth in accumulate(1 if event.type == "O" else -1 for event in self._unchecked):
                check_depth(depth)
            self._unchecked = []
        self._frames += len(stack)
        if self._frames > EVENTED_FRAME_LIMIT:
            raise Unreadable(
                f"has more than the limit of {EVENTED_FRAME_LIMIT:,} frames in distinct stacks",
                "Record a shorter run.",
            )
        call = caller.callees[frame] = _Call(frame, stack)
        return call

    def _number(self, call: _Call) -> int:
        if call.number is None:
            call.number = self._builder.add_stack(call.stack, call.frame)
        return call.number
