"""Every figure that a report can derive from the plans."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from statistics import fmean, geometric_mean, median
from typing import Literal

from recipes.postgres.verify.figures import Figure, format_number
from recipes.postgres.verify.plan_summary import PlanSummary

Role = Literal["before", "after", "time", "gain", "unknown"]
MEAN = "the mean"
DIGITS = (3, 2, 1, 0)  # a speed-up is often worked out from rounded times


@dataclass
class Measurement:
    name: str
    times: list[tuple[float, float]]
    """Before and after, at each rounding."""
    other_times: list[float] = field(default_factory=list)
    percents: list[float] = field(default_factory=list)
    factors: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        for before, after in self.times:
            if before and after:
                self.factors += [before / after, before / after - 1]
                self.percents += [100 * (before / after - 1), 100 * after / before]
            if before:
                self.percents.append(100 * (1 - after / before))

    def __str__(self) -> str:
        before, after = self.times[0]
        gain = f", {1 - after / before:.2%} less" if before > after else ""
        return f"it went from {format_number(before)} ms to {format_number(after)} ms{gain}"

    def allows(self, figure: Figure, role: Role, scale: float | None) -> bool:
        """`scale` is the unit that the figure's column gives, if it has none of its own."""
        if figure.kind == "percent":
            return figure.matches_any(self.percents)
        if figure.kind == "factor":
            return figure.matches_any(self.factors)
        before, after = zip(*self.times, strict=True)
        saved = [old - new for old, new in self.times]
        by_role = {"before": before, "after": after, "gain": saved}
        times = by_role.get(role) or [*before, *after, *saved, *self.other_times]
        scales = [figure.scale] if figure.kind else [scale] if scale else [1, 1000]
        if any(figure.matches_any(times, each) for each in scales):
            return True
        shares = [*self.percents, *self.factors, *(each / 100 for each in self.percents)]
        return not figure.kind and role in ("gain", "unknown") and figure.matches_any(shares)

    def is_in(self, figures: Iterable[Figure]) -> bool:
        before = self.times[0][0]
        return any(f.matches(before) or (not f.kind and f.matches(before, 1000)) for f in figures)


class Measurements:
    def __init__(self, plans: Mapping[str, tuple[PlanSummary, PlanSummary]]) -> None:
        self.queries = {id: _query(id, *pair) for id, pair in plans.items()}
        rounded = [[each.times[n] for each in self.queries.values()] for n in range(len(DIGITS))]
        self.summaries = []
        for name, total in ((MEAN, fmean), ("the total", sum), ("the median", median)):
            exact = [(total(b for b, _ in each), total(a for _, a in each)) for each in rounded]
            times = [(round(b, n), round(a, n)) for n, (b, a) in product((9, *DIGITS), exact)]
            planning = [total(q.other_times[n] for q in self.queries.values()) for n in (0, 1)]
            self.summaries.append(Measurement(name, list(dict.fromkeys(times)), planning))
        # Some average the speed-ups, where others take the speed-up of the averages.
        for each in rounded:
            if ratios := [before / after for before, after in each if before and after]:
                mean = self.summaries[0]
                mean.factors += [fmean(ratios), median(ratios), geometric_mean(ratios)]
                gains = [100 * (1 - after / before) for before, after in each if before]
                mean.percents += [fmean(gains), median(gains), 100 * fmean(ratios) - 100]

    def about(self, subject: str, or_any: bool) -> list[Measurement]:
        if subject == MEAN:
            return self.summaries
        if subject in self.queries:
            return [self.queries[subject]]
        return list(self.queries.values()) if or_any else []


def _query(id: str, before: PlanSummary, after: PlanSummary) -> Measurement:
    times = [(round(before.execution_ms, n), round(after.execution_ms, n)) for n in DIGITS]
    planning = [plan.planning_ms or 0 for plan in (before, after)]
    nodes = {time for plan in (before, after) for node in plan.nodes for time in node.times}
    whole = [plan.execution_ms + (plan.planning_ms or 0) for plan in (before, after)]
    return Measurement(id, times, [*planning, *whole, *nodes])
