"""Making untrusted text safe to print."""

import re

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Remove escape codes and control characters. Line breaks and tabs stay."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))
