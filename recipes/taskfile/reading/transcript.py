"""What a solver said and did, as the list of events that a grader is given."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from recipes.core.system.files import MB, read_input_text, unix_line_ends
from recipes.core.system.problems import BadInput

REPLY_LIMIT = 4 * MB
TRANSCRIPT_LIMIT = 64 * MB
MAX_BAD_LINES = 20
WRAPPERS = ("transcript", "messages", "chat")
FORM = 'Each line is an event, such as {"type": "message", "message": {"role": "assistant", …}}.'
CONTENT = re.compile(r"[^\s,\ufeff]")

Transcript = tuple[Any, ...]


def reply_events(replies: Iterable[str]) -> Transcript:
    return tuple(
        {
            "type": "message",
            "message": {"role": "assistant", "content": [{"type": "text", "text": text.strip()}]},
        }
        for text in replies
        if text.strip()
    )


def read_reply(name: str) -> str:
    """A `--reply` file, or standard input for `-`."""
    return _read(name, REPLY_LIMIT)


def read_transcript(name: str) -> tuple[Transcript, list[str]]:
    """The events of a `--transcript` file, and warnings. It is JSON lines, or one JSON list."""
    text = _read(name, TRANSCRIPT_LIMIT)
    events: list[Any] = []
    bad_lines: list[int] = []
    position = 0
    while start := CONTENT.search(text, position):
        try:
            value, position = json.JSONDecoder().raw_decode(text, start.start())
            events += _events(value)
        except (ValueError, RecursionError):
            bad_lines.append(text.count("\n", 0, start.start()) + 1)
            position = text.find("\n", start.start()) + 1 or len(text)
            # An indented line that follows is part of the same broken value, not an event.
            if len(bad_lines) > MAX_BAD_LINES or text.startswith((" ", "\t"), position):
                events = []
                break
    if bad_lines and not events:
        raise BadInput(
            f"{name} is no transcript: what starts on line {bad_lines[0]} is not a JSON event.",
            f"{FORM} For plain text, use --reply.",
        )
    warnings = []
    if bad_lines:
        numbers = ", ".join(map(str, bad_lines))
        warnings.append(f"Lines of {name} that are not JSON events were skipped: {numbers}.")
    if not any(event.get("type") == "message" for event in events):
        warnings.append(f"{name} has no message event, so the grader may find no reply. {FORM}")
    return tuple(events), warnings


def summary(transcript: Transcript) -> Iterator[tuple[str, str]]:
    """Who said or did what, for a reader: the role or `tool call`, and the text."""
    for event in transcript:
        message: Any = event.get("message", event) if isinstance(event, dict) else None
        if not isinstance(message, dict) or "role" not in message:
            continue
        content = message.get("content")
        role = str(message["role"])
        for item in content if isinstance(content, list) else [content]:
            match item:
                case str(text) | {"text": str(text)}:
                    yield role, text
                case {"name": str(tool), **call}:
                    given = call.get("arguments") or call.get("params") or call.get("input")
                    yield "tool call", f"{tool}({json.dumps(given or {}, ensure_ascii=False)})"


def _read(name: str, limit: int) -> str:
    return unix_line_ends(read_input_text(name, limit))


def _events(value: object) -> list[Any]:
    if isinstance(value, dict):
        lists = (value[key] for key in WRAPPERS if isinstance(value.get(key), list))
        value = [value] if "type" in value else next(lists, [value])
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise ValueError("not an event")
    return value
