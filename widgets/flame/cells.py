"""Fitting text and bars to an exact number of terminal cells."""

from rich.cells import cell_len, set_cell_size


def fit(text: str, width: int) -> str:
    """`text` padded or cut to `width`, with an ellipsis where there is room for one."""
    text = text[: max(width, 0) * 2 + 1]
    if width > 3 and cell_len(text) > width:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def fit_end(text: str, width: int) -> str:
    """Like `fit`, but keeps the end, which is what tells paths apart."""
    if width < 2 or cell_len(text) <= width:
        return fit(text, width)
    return "…" + fit(set_cell_size(text[::-1], width - 1).rstrip()[::-1], width - 1)


def bar(share: float, width: int) -> str:
    full, half = divmod(round(min(share, 1) * width * 2), 2)
    return ("━" * full + "╸" * half).ljust(width)
