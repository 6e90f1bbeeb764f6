"""Names, lists and quotations for a finding's sentence."""

from __future__ import annotations

from .formats.documents import REPLY


def named(name: str) -> str:
    return "the reply" if name == REPLY else name


def listed(names: list[str], most: int = 3) -> str:
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(text: str, room: int = 60) -> str:
    line = " ".join(text.split())
    return f"`{line if len(line) <= room else line[: room - 1] + '…'}`"
