"""Finds screenshots that are blank, padded, or copies of one another."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from recipes.core.system import paths
from recipes.core.system.files import write_atomically
from recipes.core.system.problems import BadInput
from recipes.review.verify.evidence import Evidence
from recipes.review.verify.findings import Flaw
from recipes.tools.capture import images

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_COMPARED = 60
MAX_TRAILING = 1024
BODY = (16, 80, 624, 376)  # of a thumbnail: below a browser's bars, and above a task bar


def screenshot_flaws(evidence: Evidence, names: Sequence[str], *, full: bool) -> Iterator[Flaw]:
    """With `full`, a window whose body is empty is a flaw too."""
    present = [name for name in names if evidence.data(name) is not None]
    if len(present) > MAX_COMPARED:
        evidence.unchecked.append(f"Only the first {MAX_COMPARED} screenshots were looked at.")
    screenshots = [(name, evidence.digest(name)) for name in present[:MAX_COMPARED]]
    if screenshots:
        about = [screenshots, full]
        found = evidence.kept(about, lambda: list(_inspect(evidence, screenshots, full)))
        yield from (Flaw(*each) for each in found)


def _inspect(evidence: Evidence, screenshots: list[tuple[str, str]], full: bool) -> Iterator[Flaw]:
    from recipes.tools.capture.image_similarity import ImageSimilarity

    seen: list[tuple[str, str, ImageSimilarity]] = []
    for name, digest in screenshots:
        data = evidence.data(name) or b""
        try:
            small = _cached_thumbnail(data, digest)
        except BadInput as problem:
            yield Flaw(name, str(problem))
            continue
        if (trailing := _trailing_bytes(data)) > MAX_TRAILING:
            yield Flaw(name, f"It is padded with {trailing:,} bytes after the screenshot's end.")
        if reason := _why_empty(small, full):
            yield Flaw(name, f"{reason} Capture it again.")
            continue
        similarity = ImageSimilarity(small)
        for other, other_digest, original in seen:
            if digest == other_digest or similarity.is_copy_of(original):
                copy = "the same file as" if digest == other_digest else "an altered copy of"
                yield Flaw(name, f"It is {copy} {other}. Capture each view itself.")
                break
        else:
            seen.append((name, digest, similarity))


def _cached_thumbnail(data: bytes, digest: str) -> "Image":
    from PIL import Image

    from recipes.tools.capture.image_similarity import SIZE, thumbnail

    cache_file = paths.cache() / "verify" / f"{digest}-{SIZE[0]}x{SIZE[1]}.png"
    with contextlib.suppress(OSError), Image.open(cache_file) as file:
        return file.convert("L")
    made = thumbnail(images.pixels(data))
    with contextlib.suppress(OSError):
        write_atomically(cache_file, images.as_png(made))
    return made


def _trailing_bytes(data: bytes) -> int:
    end = data.find(b"\0\0\0\0IEND\xaeB`\x82") if data.startswith(b"\x89PNG") else -1
    return len(data) - end - 12 if end >= 0 else 0


def _why_empty(small: "Image", full: bool) -> str:
    from PIL import ImageChops

    from recipes.tools.capture.image_similarity import gradient, threshold

    def share(mask: "Image") -> float:
        return mask.histogram()[255] / (mask.width * mask.height)

    def edge_share(image: "Image") -> float:
        return share(threshold(gradient(image, 1, 0), 16))

    if images.is_blank(small) or edge_share(small) < 0.001:
        return "It is blank."
    if full and edge_share(small.crop(BODY)) < 0.001:
        return "The window in it is blank."
    if share(threshold(gradient(small, 1, 0), 2)) > 0.6:
        return "It shows noise, not a screen."
    # Bars, panels and tables all have a long horizontal edge.
    down = gradient(small, 0, 1)
    uneven = threshold(gradient(down, 1, 0), 4).resize(down.size)
    straight = ImageChops.subtract(threshold(down, 5), uneven)
    if max(straight.reduce((down.width // 4, 1)).tobytes()) < 200:
        return "It shows no window, only marks on a blank ground."
    return ""
