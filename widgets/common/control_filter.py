"""The last guard against escape codes in what a widget draws."""

import re

from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class ControlFilter(LineFilter):
    """Removes control characters, which Textual would pass on. No line changes its width."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            each if each.text.isprintable() else each._replace(text=CONTROLS.sub("", each.text))
            for each in segments
        ]
