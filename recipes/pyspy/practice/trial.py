"""The target of an exercise, and the measuring of an answer against it.

The speed-up asked for is far below the reference fix's, so that a busy machine can't decide.
"""

import math
from dataclasses import dataclass

from recipes.core.system.problems import Problem
from recipes.pyspy.practice.runner import Failed, Runner, Timed, TimedOut
from recipes.pyspy.teaching.outputs import difference
from recipes.review.practice.model import Outcome

SPEEDUPS = (2, 3, 5)
REFERENCE_RUNS = 2
MORE_ROUNDS = 3
NOISE_FACTOR = 2
"""A speed-up within this factor of the target is measured again."""


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


@dataclass(frozen=True)
class Trial:
    runner: Runner
    original: Timed
    reference_seconds: float

    @classmethod
    async def prepare(cls, runner: Runner) -> "Trial":
        try:
            original = await runner.time(runner.case.program)
            runs = [await runner.time(runner.case.solution) for _ in range(REFERENCE_RUNS)]
        except Failed as failure:
            raise Problem(
                f"The exercise's own program failed. {failure}",
                "The machine may be short of memory or disk, or too busy.",
            ) from failure
        return cls(runner, original, min(run.seconds for run in runs))

    @property
    def target(self) -> int:
        """At most halfway between the original and the reference fix, on a logarithmic scale."""
        halfway = math.sqrt(self.original.seconds / self.reference_seconds)
        return max((step for step in SPEEDUPS if step <= halfway), default=SPEEDUPS[0])

    async def judge(self, answer: str) -> Outcome:
        try:
            return await self._judge(answer)
        except TimedOut as failure:
            return Outcome("timeout", "Your program did not end.", (str(failure),))
        except Failed as failure:
            return Outcome("error", "Your program failed.", (str(failure),), judged=False)

    async def _judge(self, answer: str) -> Outcome:
        runs = [await self.runner.time(answer)]
        before, after = self.original.seconds, runs[0].seconds
        while True:
            if differs := difference(self.original.output, runs[-1].output):
                return Outcome("output_differs", "Your program prints something else.", (differs,))
            in_doubt = self.target / NOISE_FACTOR < before / after < self.target * NOISE_FACTOR
            if not in_doubt or len(runs) > MORE_ROUNDS:
                break
            before = min(before, (await self.runner.time(self.runner.case.program)).seconds)
            runs.append(await self.runner.time(answer))
            after = min(after, runs[-1].seconds)

        speedup, change = before / after, f"{duration(before)} → {duration(after)}"
        figures = {"before_ms": before * 1e3, "after_ms": after * 1e3, "speedup": round(speedup, 2)}
        if speedup < self.target:
            gain = (
                f"Only {math.floor(speedup * 10) / 10}× faster"
                if speedup > 1.5
                else "No clear gain"
            )
            headline = f"{gain} ({change}), and the target is {self.target}×."
            return Outcome("too_slow", headline, figures=figures)
        if differs := await self._difference_on_other_data(answer):
            return Outcome(
                "hard_coded",
                "Your program is right only for this input.",
                (f"It was also run on other data. {differs}",),
            )
        return Outcome(
            None,
            f"Solved: {speedup:,.0f}× faster, with the same output. {change}.",
            (f"The reference fix: {duration(self.reference_seconds)}.",),
            figures=figures,
        )

    async def _difference_on_other_data(self, answer: str) -> str | None:
        wanted = await self.runner.time(self.runner.case.program, other_data=True)
        try:
            found = await self.runner.time(answer, other_data=True)
        except Failed as failure:
            return str(failure)
        return difference(wanted.output, found.output)
