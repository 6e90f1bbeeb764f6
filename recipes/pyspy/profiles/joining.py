"""Joining recordings of one program, end to end, into one speedscope file."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from recipes.core.system.files import decode
from recipes.pyspy.profiles.formats.builder import Unreadable
from recipes.pyspy.profiles.formats.speedscope import (
    Document,
    Frame,
    decode_document,
    decode_sample,
    weights_of,
)
from recipes.pyspy.profiles.model import is_process
from recipes.pyspy.profiles.reader import reading

SCHEMA = "https://www.speedscope.app/file-format-schema.json"
_PROCESS_OR_THREAD_ID = re.compile(r"\b([Pp]rocess|[Tt]hread) \(?(0x[0-9A-Fa-f]+|[0-9]+)\)?")


def join_recordings(recordings: Sequence[bytes]) -> bytes:
    """Each thread goes on where it left off, even if the program was started again in between.

    A recording with no samples adds nothing. One that can't be read raises `BadInput`.
    """
    frames: dict[Frame, int] = {}
    threads: dict[str, dict[str, Any]] = {}
    joined: dict[str, Any] = {"$schema": SCHEMA}
    for number, data in enumerate(recordings, 1):
        with reading(f"Recording {number}"):
            document = decode_document(decode(data))
            _append(document, frames, threads)
        for key, value in (("name", document.name), ("exporter", document.exporter)):
            if value:
                joined.setdefault(key, value)
    joined |= {"profiles": list(threads.values()), "shared": {"frames": list(frames)}}
    return msgspec.json.encode(joined)


def without_launchers(recording: bytes, pid: int) -> bytes:
    """A fresh py-spy file without the threads of `pid`, and without the frames of processes.

    With --subprocesses, each stack starts with the command lines of the processes above it. They
    are no functions, and may hold passwords. The threads' names still tell the processes apart.
    """
    document = msgspec.json.decode(recording)
    frames = document["shared"]["frames"]
    threads = [t for t in document["profiles"] if not t["name"].startswith(f"Process {pid} ")]
    processes = {n for n, frame in enumerate(frames) if is_process(frame["name"], frame["file"])}
    renumbered: dict[int, int] = {}
    for thread in threads:
        thread["samples"] = [
            [
                renumbered.setdefault(frame, len(renumbered))
                for frame in sample
                if frame not in processes
            ]
            for sample in thread["samples"]
        ]
    document |= {"profiles": threads, "shared": {"frames": [frames[n] for n in renumbered]}}
    return msgspec.json.encode(document)


def _append(
    document: Document, frames: dict[Frame, int], threads: dict[str, dict[str, Any]]
) -> None:
    # py-spy puts a frame with no file, named after the process, at the root of each stack.
    renamed = _earlier_names(
        [frame.name for frame in document.shared.frames if not frame.file],
        [frame.name for frame in frames if not frame.file],
    )
    renumbered = []
    for frame in document.shared.frames:
        if not frame.file and frame.name in renamed:
            frame = msgspec.structs.replace(frame, name=renamed[frame.name])
        renumbered.append(frames.setdefault(frame, len(frames)))

    names = [track.name or f"Thread {n}" for n, track in enumerate(document.profiles, 1)]
    renamed = _earlier_names(names, list(threads))
    for name, track in zip(names, document.profiles, strict=True):
        name = renamed.get(name, name)
        thread = threads.setdefault(
            name,
            {"type": "sampled", "name": name, "unit": track.unit, "startValue": 0.0}
            | {"endValue": 0.0, "samples": [], "weights": []},
        )
        if track.type != "sampled" or track.unit != thread["unit"]:
            raise Unreadable("is not a py-spy recording like the others")
        try:
            thread["samples"] += [
                [renumbered[frame] for frame in decode_sample(sample)] for sample in track.samples
            ]
        except (IndexError, msgspec.DecodeError) as error:
            raise Unreadable("is damaged: it refers to a frame that it doesn't list") from error
        thread["weights"] += weights_of(track)
        thread["endValue"] = sum(thread["weights"])


def _earlier_names(names: list[str], earlier: list[str]) -> dict[str, str]:
    """Pair each new name with one that has gone and differs from it only in ids."""
    gone: dict[str, list[str]] = {}
    for name in sorted(set(earlier) - set(names), reverse=True):
        gone.setdefault(_PROCESS_OR_THREAD_ID.sub(r"\1", name), []).append(name)
    return {
        name: candidates.pop()
        for name in sorted(set(names) - set(earlier))
        if (candidates := gone.get(_PROCESS_OR_THREAD_ID.sub(r"\1", name)))
    }
