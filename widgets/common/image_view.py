"""An image in the terminal, two pixels to a cell."""

from functools import partial
from textwrap import wrap

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from recipes.core.system.problems import BadInput
from recipes.tools.capture.images import pixels

SHADES = " ░▒▓█"


class ImageView(Widget):
    def __init__(self, picture: bytes | None = None, empty: str = "No image yet.") -> None:
        super().__init__()
        self._picture = picture
        self._empty = empty
        self._strips: list[Strip] = []

    def show(self, picture: bytes | None) -> None:
        if picture is not self._picture:
            self._picture = picture
            self.on_resize()

    def on_resize(self) -> None:
        self.run_worker(partial(self._draw, self._picture, self.size), thread=True)

    def render_line(self, y: int) -> Strip:
        strip = self._strips[y] if y < len(self._strips) else Strip([])
        return strip.apply_style(self.rich_style).extend_cell_length(
            self.size.width, self.rich_style
        )

    def _draw(self, picture: bytes | None, size: Size) -> None:
        try:
            strips = [
                Strip([Segment(line, Style(dim=True))])
                for line in wrap(self._empty, size.width or 80)
            ]
            if picture and size.area:
                strips = _strips(picture, size, self.app.no_color)
        except BadInput as problem:
            strips = [Strip([Segment(problem.cause)])]
        if picture is self._picture and size == self.size:
            self._strips = strips
            self.call_later(self.refresh)


def _strips(picture: bytes, size: Size, no_colour: bool) -> list[Strip]:
    image = pixels(picture)
    image.thumbnail((size.width, size.height * 2))
    data, width = image.tobytes(), image.width

    def cell(x: int, y: int) -> Segment:
        top, bottom = (data[at : at + 3] for at in (3 * (y * width + x), 3 * ((y + 1) * width + x)))
        if no_colour:
            return Segment(SHADES[sum(top + bottom) * len(SHADES) // (6 * 256)])
        return Segment("▀", Style.from_color(Color.from_rgb(*top), Color.from_rgb(*bottom)))

    rows = range(0, image.height - 1, 2)
    return [Strip([cell(x, y) for x in range(width)], width).simplify() for y in rows]
