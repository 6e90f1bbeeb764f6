"""Dividing the time limit among the stages."""

import time


class OutOfTime(Exception):
    """The time limit cut a statement off, which says nothing about that statement."""


class TimeBudget:
    """Stages end at shares of the time, so what one leaves unused goes to the next."""

    def __init__(self, seconds: float) -> None:
        self.start, self.seconds = time.monotonic(), max(seconds, 0.001)

    def at(self, share: float) -> float:
        return self.start + share * self.seconds

    def left(self, share: float = 1) -> float:
        return self.at(share) - time.monotonic()

    def past(self, share: float) -> bool:
        return self.left(share) < 0

    @property
    def used(self) -> float:
        return 1 - self.left() / self.seconds
