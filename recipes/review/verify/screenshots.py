"""What gives away a screenshot that shows nothing, or that is another one again."""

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
BODY = (16, 80, 624, 376)  # of a sketch: below a browser's bars, and above a task bar


def screenshot_flaws(evidence: Evidence, names: Sequence[str], *, full: bool) -> Iterator[Flaw]:
    """`full` says that a true picture has something in the body of its window."""
    there = [name for name in names if evidence.data(name) is not None]
    if len(there) > MAX_COMPARED:
        evidence.unchecked.append(f"Only the first {MAX_COMPARED} pictures were looked at.")
    shots = [(name, evidence.digest(name)) for name in there[:MAX_COMPARED]]
    if shots:
        found = evidence.kept([shots, full], lambda: list(_look_over(evidence, shots, full)))
        yield from (Flaw(*each) for each in found)


def _look_over(evidence: Evidence, shots: list[tuple[str, str]], full: bool) -> Iterator[Flaw]:
    from recipes.tools.capture.image_similarity import ImageSimilarity

    seen: list[tuple[str, str, ImageSimilarity]] = []
    for name, digest in shots:
        data = evidence.data(name) or b""
        try:
            sketch = _sketch(data, digest)
        except BadInput as problem:
            yield Flaw(name, str(problem))
            continue
        if (trailing := _trailing(data)) > MAX_TRAILING:
            yield Flaw(name, f"It is padded with {trailing:,} bytes after the picture's end.")
        if emptiness := _emptiness(sketch, full):
            yield Flaw(name, f"{emptiness} Capture it again.")
            continue
        likeness = ImageSimilarity(sketch)
        for other, other_digest, original in seen:
            if digest == other_digest or likeness.is_copy_of(original):
                copy = "the same file as" if digest == other_digest else "an altered copy of"
                yield Flaw(name, f"It is {copy} {other}. Capture each view itself.")
                break
        else:
            seen.append((name, digest, likeness))


def _sketch(data: bytes, digest: str) -> "Image":
    from PIL import Image

    from recipes.tools.capture.image_similarity import SIZE, sketch

    kept = paths.cache() / "verify" / f"{digest}-{SIZE[0]}x{SIZE[1]}.png"
    with contextlib.suppress(OSError), Image.open(kept) as file:
        return file.convert("L")
    made = sketch(images.pixels(data))
    with contextlib.suppress(OSError):
        write_atomically(kept, images.as_png(made))
    return made


def _trailing(data: bytes) -> int:
    end = data.find(b"\0\0\0\0IEND\xaeB`\x82") if data.startswith(b"\x89PNG") else -1
    return len(data) - end - 12 if end >= 0 else 0


def _emptiness(sketch: "Image", full: bool) -> str:
    from PIL import ImageChops

    from recipes.tools.capture.image_similarity import above, steps

    def share(mask: "Image") -> float:
        return mask.histogram()[255] / (mask.width * mask.height)

    def marks(image: "Image") -> float:
        return share(above(steps(image, 1, 0), 16))

    if images.is_blank(sketch) or marks(sketch) < 0.001:
        return "It is blank."
    if full and marks(sketch.crop(BODY)) < 0.001:
        return "The window in it is blank."
    if share(above(steps(sketch, 1, 0), 2)) > 0.6:
        return "It shows noise, not a screen."
    # Bars, panels and tables all have a straight edge that runs a good way across.
    down = steps(sketch, 0, 1)
    straight = ImageChops.subtract(above(down, 5), above(steps(down, 1, 0), 4).resize(down.size))
    if max(straight.reduce((down.width // 4, 1)).tobytes()) < 200:
        return "It shows no window, only marks on a blank ground."
    return ""
