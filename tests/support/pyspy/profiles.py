"""Small profiles for tests."""

import json

from recipes.pyspy.profiles.reader import parse_profile


def speedscope(threads, file="job.py"):
    """A py-spy file from {thread's name: ["main;work", ...]}; `work:7` is `work` at line 7."""
    frames = {}
    profiles = [
        {
            "type": "sampled",
            "name": name,
            "unit": "seconds",
            "samples": [
                [frames.setdefault(frame, len(frames)) for frame in stack.split(";") if frame]
                for stack in stacks
            ],
            "weights": [0.01] * len(stacks),
        }
        for name, stacks in threads.items()
    ]
    listed = [
        {"name": name, "file": file, "line": int(line or 1), "col": None}
        for name, _, line in (frame.partition(":") for frame in frames)
    ]
    return json.dumps({"profiles": profiles, "shared": {"frames": listed}}).encode()


def sampled(*stacks):
    return parse_profile(speedscope({"main": stacks}))


def evented(*events, unit="none"):
    """From ("O" or "C", frame, time); the frames are a, b and c."""
    events = [{"type": kind, "frame": frame, "at": at} for kind, frame, at in events]
    profile = {"type": "evented", "unit": unit, "events": events}
    frames = [{"name": name} for name in "abc"]
    return json.dumps({"profiles": [profile], "shared": {"frames": frames}}).encode()


def shares(profile):
    return {f.name: (round(f.self_percent), round(f.total_percent)) for f in profile.functions}


def named(profile, name):
    return next(function for function in profile.functions if function.name == name)
