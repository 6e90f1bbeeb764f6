"""Measuring a fix beside the original query, and the target that it must reach.

Times swing on a busy machine, so the two run alternately, the best run of each counts, and the
speed-up asked for is far below the reference fix's. The pages or rows read don't swing at all,
and keep a lucky time from passing.
"""

import math
from dataclasses import dataclass
from typing import Literal

from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.units import duration, size
from recipes.postgres.practice.database import TIMEOUT_S
from recipes.postgres.server.connection import Connection, explain

Unit = Literal["pages", "rows"]

ROUNDS = 3
MAX_ROUNDS = 9
VERY_SLOW_MS = 5000  # one such run is enough
SPEEDUPS = (2, 3, 5, 10)
CLEAR_GAIN = 10  # in pages; a reference fix that saves fewer is judged by rows
SIZE_MARGIN = 4


@dataclass(frozen=True)
class Comparison:
    """The best run of the original query, and the best with a fix."""

    before: Plan
    after: Plan
    index_bytes: int = 0

    @property
    def speedup(self) -> float:
        return time_ms(self.before) / time_ms(self.after)


@dataclass(frozen=True)
class Target:
    speedup: int
    work: int
    unit: Unit
    index_bytes: int | None = None

    def __str__(self) -> str:
        text = f"{self.speedup}× faster, reading at most {self.work:,} {self.unit}"
        if self.index_bytes:
            text += f", in {size(self.index_bytes / 1024)} of index"
        return text

    def reads_little(self, plan: Plan) -> bool:
        return work(plan, self.unit) <= self.work

    def is_fast(self, comparison: Comparison) -> bool:
        return self.reads_little(comparison.after) and comparison.speedup >= self.speedup

    def is_small(self, comparison: Comparison) -> bool:
        return self.index_bytes is None or comparison.index_bytes <= self.index_bytes

    def describe(self, plan: Plan) -> str:
        return f"{duration(time_ms(plan))}, {work(plan, self.unit):,} {self.unit}"


def time_ms(plan: Plan) -> float:
    return max(plan.execution_time_ms or 0, 0.001)


def work(plan: Plan, unit: Unit) -> int:
    if unit == "pages":
        return plan.root.buffers or 0
    return sum((node.rows_kept or 0) + node.rows_discarded for node in plan.nodes)


def target_from(reference: Comparison, *, limit_size: bool) -> Target:
    """Halfway between the original and the reference fix, on a logarithmic scale."""
    before, after = reference.before, reference.after
    unit: Unit = "pages" if work(before, "pages") >= CLEAR_GAIN * work(after, "pages") else "rows"
    halfway = math.sqrt(reference.speedup)
    return Target(
        max((step for step in SPEEDUPS if step <= halfway), default=SPEEDUPS[0]),
        _two_digits(math.sqrt(work(before, unit) * work(after, unit))),
        unit,
        SIZE_MARGIN * reference.index_bytes if limit_size else None,
    )


def usual_target(before: Plan) -> Target:
    """For a query with no reference fix, a target like that of the others."""
    return Target(SPEEDUPS[-1], _two_digits(work(before, "pages") / CLEAR_GAIN), "pages")


async def measure(
    original: tuple[Connection, str], fixed: tuple[Connection, str], target: Target | None
) -> Comparison:
    """Run the two alternately. A fix that misses only the time gets more rounds."""
    befores, afters = [], []
    for rounds in range(1, MAX_ROUNDS + 1):
        befores.append(await explain(*original, timeout_s=TIMEOUT_S))
        afters.append(await explain(*fixed, timeout_s=TIMEOUT_S))
        best = Comparison(min(befores, key=time_ms), min(afters, key=time_ms))
        in_doubt = target and target.reads_little(best.after) and not target.is_fast(best)
        if not in_doubt and (rounds >= ROUNDS or time_ms(best.after) > VERY_SLOW_MS):
            break
    return best


def _two_digits(amount: float) -> int:
    return math.ceil(float(f"{amount:.2g}"))
