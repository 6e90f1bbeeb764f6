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


def clocked(seconds, own="/app/job.py", queued=None):
    """As `profile` saves it, from {"main:3;json.loads": seconds}. A stack ending in ! waited.

    A name with a dot is of a library, and the other functions are in `own`.
    """
    places = sorted({(frame, False) for stack in seconds for frame in stack.strip("!").split(";")})
    places += [(frame, True) for frame, _ in places]
    frames = []
    for frame, _ in places:
        name, _, line = frame.partition(":")
        module, _, name = name.rpartition(".")
        file = f"/usr/lib/python3.12/{module.replace('.', '/')}.py" if module else own
        frames.append({"name": name, "file": file, "line": int(line or 1)})
    samples = []
    for stack in seconds:
        *callers, innermost = stack.strip("!").split(";")
        last = places.index((innermost, stack.endswith("!")))
        samples.append([*(places.index((frame, False)) for frame in callers), last])
    total = sum(seconds.values())
    clock = {"version": 1, "command": "job", "seconds": total, "samples": round(total * 100)}
    clock |= {"first_waiting_frame": len(places) // 2, "own_files": [own], "queued_share": queued}
    track = {"type": "sampled", "unit": "seconds", "samples": samples}
    track["weights"] = list(seconds.values())
    document = {"opsconsole": clock, "shared": {"frames": frames}, "profiles": [track]}
    return parse_profile(json.dumps(document).encode())
