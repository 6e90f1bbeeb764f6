"""Refusing text whose characters would be lost."""

from pathlib import Path

from recipes.core.system.files import decode
from recipes.core.system.problems import BadInput


def utf8_text(data: bytes, name: str | Path) -> str:
    text = decode(data)
    if "\ufffd" in text and "\ufffd".encode() not in data:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise BadInput(f"Line {line} of {name} is not UTF-8 text.", "Save the file as UTF-8.")
    return text
