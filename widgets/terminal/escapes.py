"""Keeping the escape key that Textual loses when another key follows it closely.

Textual reads escape and a letter as alt and that letter, but escape and `:` as only `:`, escape and
`b` as ctrl+left, and escape before a longer run of keys as `^`. An editor needs them as typed.
"""

from collections.abc import Iterable

from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual._xterm_parser import XTermParser
from textual.events import Key

ESCAPE = "\x1b"
LITERAL_ESCAPE = "literal_escape"
"""The name of an escape key that Textual would have replaced."""

_usual = XTermParser._sequence_to_key_events
_keeping = False


def prepare_parser() -> None:
    """Call this before the app runs: a parser looks its method up only once."""
    XTermParser._sequence_to_key_events = _key_events  # type: ignore[method-assign]


def keep_escapes(keep: bool) -> None:
    global _keeping
    _keeping = keep


def _key_events(self: XTermParser, sequence: str, alt: bool = False) -> Iterable[Key]:
    if not _keeping:
        return _usual(self, sequence, alt)
    if sequence == ESCAPE:
        return [Key(LITERAL_ESCAPE, ESCAPE)]
    if len(sequence) == 2 and sequence[0] == ESCAPE and sequence in ANSI_SEQUENCES_KEYS:
        sequence, alt = sequence[1], True
    events = _usual(self, sequence)
    return [Key(f"alt+{each.key}", each.character) for each in events] if alt else events
