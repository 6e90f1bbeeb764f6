"""Checking that the hot functions' names can be read in a screenshot of speedscope."""

import difflib
import re
from collections.abc import Sequence

from recipes.tools.capture import images
from recipes.tools.capture.ocr import Ocr

LIGHT = 135
MIN_SIMILARITY, MIN_SIMILARITY_OF_JOINED = 0.75, 0.8
MAX_PIECES = 3


def check_names(words: Sequence[str], data: bytes) -> tuple[bool, str]:
    found = readable(data, words)
    return len(found) == len(words), f"{len(found)} of {len(words)} hot names readable"


def readable(data: bytes, words: Sequence[str]) -> list[str]:
    """tesseract takes coloured bars for text, so it is given the light text alone, in black."""
    grey = images.pixels(data).convert("L")
    text_alone = grey.point(lambda shade: 255 if shade < LIGHT else 0).convert("RGB")
    text = Ocr().read(images.as_png(text_alone))
    return [word for word in words if is_in(word, text)]


def is_in(word: str, text: str) -> bool:
    """A grid line may run through a letter, which is then read as another, or splits the word."""
    word, pieces = word.lower(), re.findall("[a-z]+", text.lower())
    joined = [
        "".join(pieces[start : start + count])
        for start in range(len(pieces))
        for count in range(2, MAX_PIECES + 1)
    ]
    return bool(
        word in "".join(pieces)
        or difflib.get_close_matches(word, pieces, cutoff=MIN_SIMILARITY)
        or difflib.get_close_matches(word, joined, cutoff=MIN_SIMILARITY_OF_JOINED)
    )
