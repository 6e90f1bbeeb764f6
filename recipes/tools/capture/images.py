"""Decoding images, and simple checks on their pixels."""

import io
import warnings
from typing import TYPE_CHECKING

from recipes.core.system.problems import BadInput
from recipes.tools.capture.ocr import PIXEL_LIMIT

if TYPE_CHECKING:
    from PIL.Image import Image

BLANK_SHARE = 0.995


def _open(data: bytes) -> "Image":
    from PIL import Image

    with warnings.catch_warnings(action="ignore"):
        return Image.open(io.BytesIO(data))


def dimensions(data: bytes) -> tuple[int, int] | None:
    """Width and height, from the header alone; None if it is not an image."""
    try:
        return _open(data).size
    except Exception:  # Pillow's decoders raise many kinds
        return None


def pixels(data: bytes) -> "Image":
    """The image in RGB."""
    size = dimensions(data)
    if size and size[0] * size[1] > PIXEL_LIMIT:
        raise BadInput(f"The image has more than the limit of {PIXEL_LIMIT:,} pixels.")
    try:
        return _open(data).convert("RGB")
    except Exception as error:
        raise BadInput("The file is not a readable image.", "Capture it again.") from error


def is_blank(image: "Image") -> bool:
    """Whether nearly all of it has one shade."""
    shades = image.convert("L").histogram()
    commonest = max(sum(shades[start : start + 5]) for start in range(252))
    return commonest >= BLANK_SHARE * image.width * image.height


def as_png(image: "Image") -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()
