"""What can be told about a picture without reading its words."""

import io
import warnings
from typing import TYPE_CHECKING

from recipes.core.system.problems import BadInput
from recipes.tools.capture.ocr import PIXEL_LIMIT

if TYPE_CHECKING:
    from PIL.Image import Image

BLANK_SHARE = 0.995


def _open(picture: bytes) -> "Image":
    from PIL import Image

    with warnings.catch_warnings(action="ignore"):
        return Image.open(io.BytesIO(picture))


def dimensions(picture: bytes) -> tuple[int, int] | None:
    """Width and height, from the header alone; None if it is no picture."""
    try:
        return _open(picture).size
    except Exception:  # Pillow's decoders raise many kinds
        return None


def pixels(picture: bytes) -> "Image":
    """The picture in RGB."""
    size = dimensions(picture)
    if size and size[0] * size[1] > PIXEL_LIMIT:
        raise BadInput(f"The picture has more than the limit of {PIXEL_LIMIT:,} pixels.")
    try:
        return _open(picture).convert("RGB")
    except Exception as error:
        raise BadInput("The file is not a readable picture.", "Capture it again.") from error


def is_blank(image: "Image") -> bool:
    """Whether nearly all of it has one shade."""
    shades = image.convert("L").histogram()
    commonest = max(sum(shades[start : start + 5]) for start in range(252))
    return commonest >= BLANK_SHARE * image.width * image.height


def as_png(image: "Image") -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()
