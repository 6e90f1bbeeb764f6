"""What a grader was seen to do in one run."""

from __future__ import annotations

import re
import traceback
from pathlib import PurePath
from types import ModuleType
from typing import Any

from .rewrite import FILE

Place = tuple[str, tuple[Any, ...]]
"""A file of the work, and the keys and indexes that lead to a value in it."""

PLAIN_TYPES = (str, int, float, list, dict, type(None))


class Needle:
    """Text or a pattern that was sought and not found."""

    def __init__(self, site: int, sought: str | re.Pattern[str], haystack: str) -> None:
        self.site, self.sought, self.haystack = site, sought, haystack


class Raised:
    def __init__(self, error: BaseException) -> None:
        frames = list(traceback.walk_tb(error.__traceback__))
        lines = [line for frame, line in frames if frame.f_code.co_filename == FILE]
        self.name, self.message = type(error).__name__, str(error)[:200]
        self.line = lines[-1] if lines else 0
        self.module = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
        self.needs_machine = isinstance(error, (ImportError, ConnectionError)) or any(
            frame.f_code.co_name in ("_execute_child", "urlopen", "create_connection")
            for frame, _ in frames
        )
        """It comes from a module, a program or a server that this machine lacks."""
        in_grader = bool(frames) and frames[-1][0].f_code.co_filename == FILE
        self.is_code_fault = in_grader and _is_misspelt(error)
        """No work could have avoided it, once the line is reached."""


def _is_misspelt(error: BaseException) -> bool:
    if type(error) is NameError:
        return True
    name, owner = getattr(error, "name", None), getattr(error, "obj", None)
    if not isinstance(error, AttributeError) or not name:
        return False
    if isinstance(owner, ModuleType):
        return "python3" in str(getattr(owner, "__file__", "python3"))
    if isinstance(owner, PurePath):
        return True
    is_data = owner is not None and type(owner) in PLAIN_TYPES
    return is_data and not any(hasattr(kind, name) for kind in (*PLAIN_TYPES, set, re.Match))


class Observation:
    def __init__(self) -> None:
        self.coverage: dict[tuple[Any, ...], int] = {}
        """How often each test went each way."""
        self.fields: dict[tuple[Place, str], tuple[bool, int]] = {}
        """Each name looked up in the work: whether it was there, and the line."""
        self.needles: list[Needle] = []
        self.pairs: list[tuple[Any, Any]] = []
        """Values that were compared, and differ."""
        self.lengths: list[tuple[int, int]] = []
        self.sought: dict[str, int] = {}
        """The line that first looked for each path, or glob, in the workspace."""
        self.folders: set[str] = set()
        self.read: set[str] = set()
        self.wrote: set[str] = set()
        self.caught: list[Raised] = []
        self.varies: set[str] = set()
        """`order` if it went through a set, and `clock` if it read the time."""
        self.programs = 0
        self.may_have_written = False
        self.parsed_json = False

    @property
    def steps(self) -> int:
        """A grader that gets further with the work makes more tests."""
        return sum(self.coverage.values())
