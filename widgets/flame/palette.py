"""The colours of a flame graph's boxes, mixed from the theme's."""

from zlib import crc32

from rich.style import Style
from textual.color import Color

from recipes.pyspy.profiles.model import Function

# A function with this much self time, or a change of this many points, gets the fullest colour.
HOT_PERCENT = 20
LARGE_CHANGE = 10


class Palette:
    def __init__(self, variables: dict[str, str], backdrop: Color) -> None:
        self._backdrop = backdrop
        self._text, self._warm, self._hot, self._good, self._primary = (
            Color.parse(variables[name])
            for name in ("foreground", "warning", "error", "success", "primary")
        )

    def frame(self) -> Style:
        """For what is not a function: the root, a thread, and what a search hides."""
        return self._on(self._backdrop.blend(self._text, 0.17))

    def heat(self, function: Function) -> Style:
        """Redder and fuller with self time. The name shifts it a little, to tell boxes apart."""
        heat = min(function.self_percent / HOT_PERCENT, 1) ** 0.6
        shift = crc32(function.label.encode()) % 100 / 100
        hue = self._warm.blend(self._hot, 0.3 * shift + 0.7 * heat)
        # A pale orange looks brown on a dark backdrop, so it is kept stronger there.
        palest = (0.72 if self._backdrop.brightness < 0.5 else 0.34) + 0.16 * shift
        return self._on(self._backdrop.blend(hue, palest + (1 - palest) * heat))

    def change(self, points: float) -> Style:
        size = min(abs(points) / LARGE_CHANGE, 1)
        hue = self._hot if points > 0 else self._good
        return self._on(self._backdrop.blend(self._text, 0.17).blend(hue, size))

    def match(self) -> Style:
        return self._on(self._primary) + Style(bold=True, underline=True)

    def cursor(self) -> Style:
        return self._on(self._backdrop) + Style(bold=True, reverse=True)

    def edge(self, box: Style) -> Style:
        return Style(color=self._backdrop.rich_color, bgcolor=box.bgcolor)

    def _on(self, background: Color) -> Style:
        foreground = background + background.get_contrast_text(0.92)
        return Style(color=foreground.rich_color, bgcolor=background.rich_color)
