"""Reading files within a size limit, and writing them atomically."""

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import Any, BinaryIO

from recipes.core.system.problems import BadInput

MB = 1024 * 1024


def read_bytes(path: Path, limit: int) -> bytes:
    """The content of a regular file. A pipe or a device in its place is refused at once."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise BadInput(f"{path} is not a regular file.", "Put a file in its place.")
    return _read_file(path, limit)


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit), path)


def read_input_text(name: str | Path, limit: int) -> str:
    return decode(read_input(name, limit), "standard input" if str(name) == "-" else name)


def read_input(name: str | Path, limit: int) -> bytes:
    """The content of a file named on the command line, which may be a pipe, or `-` for stdin."""
    if str(name) == "-":
        if sys.stdin is None:
            raise BadInput("Standard input is closed.", "Name a file, or pipe its content in.")
        try:
            return _read_limited(sys.stdin.buffer, "Standard input", limit)
        except OSError as error:
            raise BadInput(f"Can't read standard input: {error.strerror}.") from error
    return _read_file(name, limit)


def _read_file(name: str | Path, limit: int) -> bytes:
    try:
        with open(name, "rb") as file:
            return _read_limited(file, str(name), limit)
    except OSError as error:
        raise BadInput(f"Can't read {name}: {error.strerror}.") from error


def _read_limited(file: BinaryIO, name: str, limit: int) -> bytes:
    if os.fstat(file.fileno()).st_size <= limit and len(data := file.read(limit + 1)) <= limit:
        return data
    raise BadInput(f"{name} is larger than the limit of {limit / MB:g} MB.")


def decode(data: bytes, name: str | Path = "the text") -> str:
    """UTF-8, or the Unicode encoding that a byte-order mark names. Anything else is refused."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = 1 + error.object[: error.start].decode(error.encoding, "replace").count("\n")
        raise BadInput(
            f"Line {line} of {name} is not {error.encoding.upper()} text.",
            "Save the file as UTF-8. If it is Latin-1, `iconv -f latin1 -t utf-8` converts it.",
        ) from None


def decode_for_display(data: bytes) -> str:
    """For bytes that are only shown, and may be cut short or no text at all. Bad ones become �."""
    return data.decode(json.detect_encoding(data), errors="replace")


def unix_line_ends(text: str) -> str:
    """CR CR LF, which Windows makes of a CRLF that is written as text, is one line end too."""
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """Replace `path` in one move, so that a crash leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    mode = 0o600 if private else 0o666
    try:
        handle = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        with open(handle, "wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        temporary.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        with contextlib.suppress(OSError):  # on a read-only disk this would hide the first error
            temporary.unlink()


def load_state(path: Path, version: int = 1) -> dict[str, Any]:
    """A file written by `save_state`; empty when it is missing or damaged."""
    try:
        state = json.loads(read_bytes(path, 16 * MB))
    except (BadInput, ValueError, RecursionError):
        return {}
    if not isinstance(state, dict) or not isinstance(state.get("version"), int):
        return {}
    if state.pop("version") > version:
        raise BadInput(f"{path} was written by a newer opsconsole.", "Upgrade to open it.")
    return state


def save_state(
    path: Path, state: dict[str, Any], version: int = 1, *, private: bool = False
) -> None:
    write_atomically(path, json.dumps({"version": version, **state}, indent=1), private=private)
