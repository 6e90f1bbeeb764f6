"""Keeping passwords and keys out of text that is handed to someone else."""

import os
import re

HIDDEN = "(hidden)"
VARIABLES = ("PGPASSWORD", "OPENROUTER_API_KEY")
MIN_SECRET_LENGTH = 6  # a shorter value would be found in ordinary words

_VALUE = r"""(?:'(?:[^'\\\n]|\\.){0,500}'|"[^"\n]{0,500}"|[^\s&`|]{1,500})"""
_NAME = r"(?:passw(?:or)?d|pwd|secret|token|(?:api|access|secret|private|int)[_-]?key)"
# In each, the first group stays and the rest goes.
_PATTERNS = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(://[^\s:/@]{0,200}:)[^\s/]{1,500}(?=@)",
        rf"""({_NAME}["'*`]{{0,2}} {{0,3}}[=:][*`]{{0,2}} {{0,3}}`?){_VALUE}""",
        rf"(--[\w-]{{0,20}}{_NAME} ){_VALUE}",
        r"(password {1,3})'[^'\n]{0,500}'",
        r"([?&]key=|\bbearer )[\w.~+/=-]{8,}",
        r"()\bsk-[\w-]{16,}",
    )
]


def redact(text: str) -> str:
    for name in VARIABLES:
        if len(value := os.environ.get(name, "")) >= MIN_SECRET_LENGTH:
            text = text.replace(value, HIDDEN)
    for pattern in _PATTERNS:
        text = pattern.sub(rf"\1{HIDDEN}", text)
    return text
