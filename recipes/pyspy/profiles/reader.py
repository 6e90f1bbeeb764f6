"""Reading a profile, whichever format it is in."""

import gc
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from recipes.core.system.files import MB, decode, read_input_text, read_text
from recipes.core.system.problems import BadInput
from recipes.pyspy.profiles.formats.builder import Unreadable
from recipes.pyspy.profiles.formats.collapsed import parse_collapsed
from recipes.pyspy.profiles.formats.speedscope import parse_speedscope
from recipes.pyspy.profiles.model import Profile, printable

SIZE_LIMIT = 256 * MB
STDIN = "Standard input"

# A collapsed stack may start with a brace too, as PHP's `{main}` does.
_JSON_OBJECT = re.compile(r'\s*+\{\s*+(["}]|\Z)')


def parse_profile(data: bytes, name: str = "The profile") -> Profile:
    """Raises `BadInput`, with `name` in it, unless `data` is a profile that has samples."""
    if len(data) > SIZE_LIMIT:
        raise BadInput(f"{name} is larger than the limit of {SIZE_LIMIT // MB} MB.")
    return _parse(decode(data, name), name)


def read_profile(path: Path) -> Profile:
    """The profile in a regular file."""
    return replace(_parse(read_text(path, SIZE_LIMIT), str(path)), saved_at=path.stat().st_mtime)


def read_profile_argument(name: str) -> Profile:
    """The profile that a command line names: a file, a pipe, or `-`."""
    if name != "-" and os.path.isfile(name):
        return read_profile(Path(name))
    return _parse(read_input_text(name, SIZE_LIMIT), STDIN if name == "-" else name)


def _parse(text: str, name: str) -> Profile:
    with reading(name):
        if not text or text.isspace():
            source = "that feeds the pipe" if name == STDIN else "that wrote it"
            raise Unreadable("is empty", f"Check the command {source}: it gave no output.")
        return parse_speedscope(text) if _JSON_OBJECT.match(text) else parse_collapsed(text)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn parse errors into `BadInput` that names the file."""
    # The collector would walk millions of new objects again and again, and free none.
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    except Unreadable as error:
        raise BadInput(printable(f"{name} {error.cause}."), error.fix) from error
    except MemoryError as error:
        raise BadInput(f"{name} doesn't fit in memory.", "Record a shorter run.") from error
    finally:
        if collecting:
            if not gc.get_freeze_count():
                # This moves them to the oldest generation, which the next collection skips.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
