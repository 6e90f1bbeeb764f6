"""Preparing text for display: making it safe to print, shortening it, and plurals."""

import re

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Remove escape codes and control characters. Line breaks and tabs stay."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as `1 row` or `1,200 rows`. `plural` is for a noun that takes more than an s."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
