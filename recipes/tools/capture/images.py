"""Decoding images, and simple checks on their pixels."""

import io
import warnings
from typing import TYPE_CHECKING

from recipes.core.system.problems import BadInput

if TYPE_CHECKING:
    from PIL.Image import Image

BLANK_SHARE = 0.995
MAX_PIXELS = 50_000_000
MAX_SIDE = 32_767  # tesseract's own limit. Each row costs memory too, however narrow it is.


class TooLarge(BadInput):
    def __init__(self, limit: str) -> None:
        super().__init__(f"The image has more than the limit of {limit}.", "Take a smaller one.")


def open_image(data: bytes) -> "Image":
    """Only the header is read. Raises `TooLarge`, or one of the many errors of Pillow."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data))
    except Image.DecompressionBombError:
        raise TooLarge(f"{MAX_PIXELS:,} pixels") from None
    if image.width * image.height > MAX_PIXELS:
        raise TooLarge(f"{MAX_PIXELS:,} pixels")
    if max(image.size) > MAX_SIDE:
        raise TooLarge(f"{MAX_SIDE:,} pixels on a side")
    return image


def dimensions(data: bytes) -> tuple[int, int] | None:
    """Width and height, from the header alone; None if it is not an image."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            return Image.open(io.BytesIO(data)).size
    except Exception:  # Pillow's decoders raise many kinds
        return None


def pixels(data: bytes) -> "Image":
    """The image in RGB."""
    try:
        return open_image(data).convert("RGB")
    except TooLarge:
        raise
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
