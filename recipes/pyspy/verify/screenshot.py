"""The screenshot is of a real screen, and it shows the functions that the report names."""

import re
import shutil
from collections.abc import Iterator
from difflib import get_close_matches

from recipes.pyspy.deliverables import SCREENSHOT
from recipes.pyspy.verify.profile import readings
from recipes.pyspy.verify.report import claims, plain
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.review.verify.runner import listed
from recipes.review.verify.screenshots import screenshot_flaws
from recipes.tools.capture import images
from recipes.tools.capture.ocr import Ocr

MIN_LABELLED_PERCENT = 8  # a narrower box has no room for a name
MIN_SIMILARITY = 0.8
MAX_PIXELS = 12_000_000
MAX_WORDS = 5000


def real(evidence: Evidence) -> Iterator[Flaw]:
    return screenshot_flaws(evidence, [SCREENSHOT], full=False)


def names(evidence: Evidence) -> Iterator[Flaw]:
    data = evidence.data(SCREENSHOT)
    rankings = readings(evidence)
    known = {plain(name) for name, _ in rankings[0]} if rankings else set()
    # A name that the profile lacks is the report's fault, and has its finding there.
    named = [each for each in claims(evidence)[:3] if not known or plain(each[0]) in known]
    hot = named or (rankings[0][:3] if rankings else [])
    wanted = [plain(name) for name, percent in hot if percent >= MIN_LABELLED_PERCENT]
    wanted = [name for name in wanted if name.isascii() and len(name) > 2]
    if not data or not wanted or any(real(evidence)):
        return
    if not shutil.which("tesseract"):
        evidence.unchecked.append(
            f"The names in {SCREENSHOT} were not read: that needs tesseract. "
            "Run `opsconsole doctor`."
        )
        return
    for enlarged in (False, True):
        text = _words(evidence, data, enlarged)
        if not (wanted := [name for name in wanted if not _shows(text, name)]):
            return
    yield Flaw(SCREENSHOT, f"It does not show {listed(wanted)}. Capture the hot functions' boxes.")


def _words(evidence: Evidence, data: bytes, enlarged: bool) -> str:
    about = [evidence.digest(SCREENSHOT), enlarged]
    return evidence.kept(about, lambda: Ocr().read(_black_on_white(data, enlarged)))


def _black_on_white(data: bytes, enlarged: bool) -> bytes:
    """Black on white: tesseract takes a row of coloured boxes for a drawing, and skips it."""
    from PIL import Image, ImageChops, ImageOps, ImageStat

    image = images.pixels(data)
    dark = ImageStat.Stat(image.convert("L")).median[0] < 128
    red, green, blue = (ImageOps.invert(image) if dark else image).split()
    grey = ImageChops.lighter(ImageChops.lighter(red, green), blue)  # colours fade, and greys stay
    if enlarged:
        scale = min(3.0, (MAX_PIXELS / grey.width / grey.height) ** 0.5)
        size = (round(grey.width * scale) or 1, round(grey.height * scale) or 1)
        grey = grey.resize(size, Image.Resampling.LANCZOS)
    black, white = (90, 160) if enlarged else (60, 140)
    shades = [max(0, min(255, (shade - black) * 255 // (white - black))) for shade in range(256)]
    return images.as_png(grey.point(shades).convert("RGB"))


def _shows(text: str, name: str) -> bool:
    """OCR drops underscores and mistakes a letter, and a viewer cuts a long name in the middle."""
    wanted = name.replace("_", "")
    if wanted in re.sub(r"[\W_]", "", text.lower()):
        return True
    words = re.findall(r"[a-z0-9]+", text.lower().replace("_", ""))[:MAX_WORDS]
    runs = {"".join(words[n : n + length]) for n in range(len(words)) for length in (1, 2, 3)}
    # The start and the end of the name, with the middle cut out.
    cuts = ((run[:n], run[n:]) for run in runs for n in range(3, len(run) - 2))
    return bool(get_close_matches(wanted, runs, 1, MIN_SIMILARITY)) or any(
        wanted.startswith(start) and wanted.endswith(end) for start, end in cuts
    )
