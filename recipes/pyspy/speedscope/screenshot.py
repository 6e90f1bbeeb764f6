"""The shared camera, checking too that the hot functions' names can be read."""

import asyncio
import difflib
import io
import re
from collections.abc import Sequence

from recipes.core.engine.run import Run
from recipes.core.system.problems import BadInput
from recipes.tools.capture import images
from recipes.tools.capture.ocr import Ocr
from recipes.tools.capture.screenshot_step import Inspection, ScreenshotSpec, ScreenshotTaker

LIGHT = 135
NEARLY = 0.75


class DarkCamera(ScreenshotTaker):
    def __init__(self, run: Run, shots: Sequence[ScreenshotSpec], words: Sequence[str]) -> None:
        super().__init__(run, shots)
        self._words = words

    async def _inspect(self, shot: ScreenshotSpec, picture: bytes) -> Inspection:
        inspection, found = await asyncio.gather(
            super()._inspect(shot, picture), asyncio.to_thread(readable, picture, self._words)
        )
        fact = f"{len(found)} of {len(self._words)} hot names readable"
        return Inspection((*inspection.facts, (len(found) == len(self._words), fact)))


def readable(picture: bytes, words: Sequence[str]) -> list[str]:
    """tesseract takes coloured bars for ink, so it is given the light text alone, in black."""
    try:
        text_alone = images.pixels(picture).convert("L").point(lambda shade: 255 * (shade < LIGHT))
    except BadInput:
        return []
    png = io.BytesIO()
    text_alone.convert("RGB").save(png, "PNG", compress_level=1)
    read = re.findall("[a-z]+", Ocr().read(png.getvalue()).lower())
    # A grid line may run through a letter.
    return [
        word
        for word in words
        if word.lower() in "".join(read) or difflib.get_close_matches(word.lower(), read, 1, NEARLY)
    ]
