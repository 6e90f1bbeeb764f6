"""Checking that the hot functions' names can be read in a screenshot of speedscope."""

import difflib
import re
from collections.abc import Sequence
from functools import partial

from recipes.tools.capture import images
from recipes.tools.capture.ocr import Ocr

LIGHT = 135
MIN_SIMILARITY = 0.75


def check_names(words: Sequence[str], data: bytes) -> tuple[bool, str]:
    found = readable(data, words)
    return len(found) == len(words), f"{len(found)} of {len(words)} hot names readable"


def readable(data: bytes, words: Sequence[str]) -> list[str]:
    """tesseract takes coloured bars for text, so it is given the light text alone, in black."""
    grey = images.pixels(data).convert("L")
    text_alone = grey.point(lambda shade: 255 if shade < LIGHT else 0).convert("RGB")
    read = re.findall("[a-z]+", Ocr().read(images.as_png(text_alone)).lower())
    # A grid line may run through a letter.
    near = partial(difflib.get_close_matches, possibilities=read, n=1, cutoff=MIN_SIMILARITY)
    return [word for word in words if word.lower() in "".join(read) or near(word.lower())]
