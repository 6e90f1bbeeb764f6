"""Whether one screenshot is a copy of another: re-saved, rescaled, cropped, brightened or edited.

Two honest views of one window share most of their pixels, so no measure of overall similarity
can tell them from a copy. Instead, the two are aligned and their histograms matched. They differ
if the changed pixels do not fit in one small patch.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, product

from PIL import Image, ImageChops, ImageFilter, ImageStat
from PIL.Image import Resampling, Transform

SIZE = (640, 400)
MAX_CROPPED = 0.125  # of the width or height, at each side
MARGIN = 8  # left out all round: window frames and resampling artefacts
CELL = 8
PATCH = 5  # cells each way that may be painted over
# In pixels of a thumbnail, where one new row in a tree changes about 250.
MIN_CHANGES = 80
MIN_AFTER_RESAMPLING = 200
DETAIL = 12  # shades between neighbours

Span = tuple[float, float]


def thumbnail(image: Image.Image) -> Image.Image:
    """A small grey copy, in which each line of text is still visible."""
    return image.convert("L").resize(SIZE, Resampling.HAMMING)


def gradient(image: Image.Image, across: int, down: int) -> Image.Image:
    """How much each pixel differs from its neighbour."""
    width, height = image.size
    first = image.crop((0, 0, width - across, height - down))
    return ImageChops.difference(first, image.crop((across, down, width, height)))


def threshold(image: Image.Image, shade: float) -> Image.Image:
    return image.point([255 if each > shade else 0 for each in range(256)])


class ImageSimilarity:
    def __init__(self, small: Image.Image) -> None:
        self._blurred = small.filter(ImageFilter.GaussianBlur(0.8))

    @cached_property
    def _detail(self) -> Image.Image:
        return threshold(gradient(self._blurred, 0, 1), DETAIL).crop((0, 0, *SIZE))

    @cached_property
    def _edge_profiles(self) -> tuple[Image.Image, Image.Image]:
        """How much changes at each column, and at each row, as two strips."""
        sideways = self._blurred.transpose(Image.Transpose.TRANSPOSE)
        return _edge_profile(self._blurred), _edge_profile(sideways)

    def is_copy_of(self, other: "ImageSimilarity") -> bool:
        difference = ImageChops.difference(self._blurred, other._blurred)
        shades = difference.histogram(self._detail)
        if sum(shades[:2]) > 0.2 * sum(shades) and shades[0] > 2 * shades[1]:
            # Much of the detail is identical, so they are already aligned.
            return _changes(difference, self._detail) < MIN_CHANGES
        if _is_similar(self._blurred, other._blurred, self._detail):
            return True
        (left, right), (top, bottom) = map(_align, self._edge_profiles, other._edge_profiles)
        box = (left, top, right, bottom)
        moved = other._blurred.transform(SIZE, Transform.EXTENT, box, Resampling.BICUBIC)
        (x0, x1), (y0, y1) = _overlap((left, right), SIZE[0]), _overlap((top, bottom), SIZE[1])
        images = (self._blurred, moved, self._detail)
        return _is_similar(*(each.crop((x0, y0, x1, y1)) for each in images))


def _is_similar(one: Image.Image, other: Image.Image, detail: Image.Image) -> bool:
    # Brightening loses the lightest shades, so only one of the two can be matched to the other.
    return any(
        _changes(ImageChops.difference(_match_histogram(source, target), target), detail)
        < MIN_AFTER_RESAMPLING
        for source, target in ((one, other), (other, one))
    )


def _match_histogram(source: Image.Image, target: Image.Image) -> Image.Image:
    """`source` with its histogram matched to that of `target`."""
    wanted = list(accumulate(target.histogram()))
    counts = source.histogram()
    table, shade = [], 0
    for count, darker in zip(counts, accumulate(counts), strict=True):
        while wanted[shade] < darker - count / 2:
            shade += 1
        table.append(shade)
    return source.point(table)


def _changes(difference: Image.Image, detail: Image.Image) -> float:
    """How many pixels clearly differ, outside the patch that has most of them."""
    noise = ImageStat.Stat(difference, detail).median[0]
    inner = (MARGIN, MARGIN, difference.width - MARGIN, difference.height - MARGIN)
    changed = threshold(difference.crop(inner), min(18 + 3 * noise, 36))
    total = changed.histogram()[255]
    if not MIN_CHANGES <= total <= (CELL * PATCH) ** 2 + MIN_AFTER_RESAMPLING:
        return total
    cells = changed.reduce(CELL)
    shares = cells.tobytes()
    rows = [shares[at : at + cells.width] for at in range(0, len(shares), cells.width)]
    patch = max(
        sum(sum(row[x : x + PATCH]) for row in rows[y : y + PATCH])
        for y in range(cells.height)
        if any(rows[y])
        for x in range(cells.width)
    )
    return total - patch / 255 * CELL**2


def _edge_profile(image: Image.Image) -> Image.Image:
    """Square roots keep one strong line from outweighing all the text."""
    roots = [round(16 * max(0, each - 2) ** 0.5) for each in range(256)]
    change = gradient(image, 1, 0).point(roots)
    strip = change.convert("F").resize((change.width, 1), Resampling.BOX)
    scale = 50 / (ImageStat.Stat(change).mean[0] or 1)
    return strip.point(lambda value: value * scale).convert("L").resize((image.width, 1))


def _align(first: Image.Image, second: Image.Image) -> Span:
    """Where the two ends of one strip fall on the other."""
    length = first.width

    def cost_at(coarseness: int) -> Callable[[Span], float]:
        fixed, loose = first.reduce((coarseness, 1)), second.reduce((coarseness, 1))

        def cost(span: Span) -> float:
            box = (span[0] / coarseness, 0, span[1] / coarseness, 1)
            moved = loose.transform(fixed.size, Transform.EXTENT, box, Resampling.BILINEAR)
            start, end = (each // coarseness for each in _overlap(span, length))
            gaps = ImageChops.difference(fixed, moved).tobytes()[start + 1 : end - 1]
            return sum(gaps) / len(gaps)

        return cost

    reach = round(length * MAX_CROPPED / (1 - 2 * MAX_CROPPED) / CELL) * CELL
    shifts = range(-reach, reach + 1, CELL)
    spans: list[Span] = [(start, length + end) for start, end in product(shifts, shifts)]
    rough, fine = cost_at(CELL), cost_at(1)
    starts = sorted(spans, key=rough)[:4]
    near = min((_refine(start, cost_at(2), (4, 2, 1)) for start in starts), key=fine)
    return _refine(near, fine, (1, 0.5, 0.25, 0.125))


def _refine(span: Span, cost: Callable[[Span], float], strides: tuple[float, ...]) -> Span:
    for stride in strides:
        for _ in range(3):
            moves = product((0, -stride, stride), repeat=2)
            best = min(((span[0] + start, span[1] + end) for start, end in moves), key=cost)
            if best == span:
                break
            span = best
    return span


def _overlap(span: Span, length: int) -> tuple[int, int]:
    """The part of one image's side that the other covers, when `span` is stretched over it."""
    scale = length / (span[1] - span[0])
    return max(0, round(-span[0] * scale)), min(length, round((length - span[0]) * scale))
