"""The clock, the order of sets and one comparison, which a run may be given differently."""

from __future__ import annotations

import datetime
import time
from typing import Any


class Conditions:
    def __init__(self, turn: int = 0, seconds: float = 0.0, switched: int = 0) -> None:
        self.turn = turn
        """How far each set's members are rotated. With 0 they keep Python's order."""
        self.seconds = seconds
        """How far the clock is ahead."""
        self.switched = switched
        """The site of a comparison that is made to go the other way."""

    def sleep(self, seconds: float) -> None:
        """Moves the clock, and takes no time."""
        self.seconds += seconds

    def ordered(self, members: set[Any]) -> list[Any]:
        listed = sorted(members, key=repr)
        start = self.turn % len(listed)
        return listed[start:] + listed[:start]

    def clock(self, name: str, function: Any, arguments: tuple[Any, ...]) -> Any:
        """What a call that reads the time gives. None if the call is of something else."""
        owner = getattr(function, "__self__", None)
        if owner is time:
            moment = time.time() + self.seconds
            if name in ("localtime", "gmtime"):
                return None if arguments else function(moment)
            if name == "strftime":
                return None if arguments[1:] else function(*arguments, time.localtime(moment))
            return function() + (int(self.seconds * 1e9) if name == "time_ns" else self.seconds)
        if not (isinstance(owner, type) and issubclass(owner, datetime.date)):
            return None
        ahead = datetime.timedelta(seconds=self.seconds)
        if issubclass(owner, datetime.datetime):
            return function(*arguments) + ahead
        return (datetime.datetime.now() + ahead).date()
