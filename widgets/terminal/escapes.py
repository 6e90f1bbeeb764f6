"""Keeping the escape key that Textual drops when another key follows it closely.

Textual reads escape and a letter as alt and that letter, but escape and `:` as only `:`, and escape
and `b` as ctrl+left. An editor needs both keys.
"""

from collections.abc import Iterable

from textual._xterm_parser import XTermParser
from textual.events import Key

_usual = XTermParser._sequence_to_key_events


def keep_escapes(keep: bool) -> None:
    XTermParser._sequence_to_key_events = _with_escapes if keep else _usual  # type: ignore[method-assign]


def _with_escapes(self: XTermParser, sequence: str, alt: bool = False) -> Iterable[Key]:
    if len(sequence) == 2 and sequence[0] == "\x1b" and sequence[1] in "bf\x7f":
        sequence, alt = sequence[1], True
    for event in _usual(self, sequence, alt):
        lost = alt and not event.key.startswith("alt+")
        yield Key(f"alt+{event.key}", event.character) if lost else event
