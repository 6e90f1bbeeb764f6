"""Figures and names, short and safe enough for a line of a tree."""


def duration(ms: float) -> str:
    if ms >= 600_000:
        return f"{count(ms / 60_000)} min"
    if ms >= 10_000:
        return f"{ms / 1000:.1f} s"
    if ms >= 100 or ms == 0:
        return f"{ms:,.0f} ms"
    return f"{ms:.{1 if ms >= 1 else 3}f} ms"


def count(amount: float) -> str:
    if amount < 9_999.5:
        return f"{amount:,.0f}"
    for suffix in "kMGT":
        amount /= 1000
        if amount < 999.5:
            return f"{amount:.{1 if amount < 99.95 else 0}f}".removesuffix(".0") + suffix
    return f"{amount * 1e12:.0e}"


def counted(amount: float, noun: str) -> str:
    return f"{count(amount)} {noun}{'' if round(amount) == 1 else 's'}"


def size(kilobytes: float) -> str:
    if kilobytes < 1024:
        return f"{kilobytes:,.0f} kB"
    megabytes = kilobytes / 1024
    return f"{megabytes:,.1f} MB" if megabytes < 1024 else f"{megabytes / 1024:,.1f} GB"


def printable(text: str) -> str:
    """Names and expressions come from the user's file, and may hold terminal control codes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)
