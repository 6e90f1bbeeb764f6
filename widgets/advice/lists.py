"""The advisor's two lists: queries by their time, and indexes by what they did."""

from collections.abc import Collection, Mapping, Sequence

from textual.content import Content

from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Candidate, Effect, QueryAdvice
from recipes.postgres.diagnosis.model import Trial, Verdict
from recipes.postgres.plans.units import counted, printable
from widgets.common.keys import bindings
from widgets.common.marks import mark
from widgets.common.rows import Rows

UNMARKED = Content.styled("·", "dim")


class QueryList(Rows):
    _queries: Sequence[QueryAdvice] = ()

    @property
    def selected(self) -> QueryAdvice | None:
        return None if self.highlighted is None else self._queries[self.highlighted]

    def show(self, queries: Sequence[QueryAdvice]) -> None:
        """The cursor stays on its query when the ranking changes, unless it is at the top."""
        kept = self.selected.id if self.selected and self.highlighted else None
        self._queries = queries
        width = max((len(query.id) for query in queries), default=0)
        self.show_rows([(_query_row(query, width), "") for query in queries])
        self.highlighted = next((at for at, each in enumerate(queries) if each.id == kept), 0)


def _query_row(query: QueryAdvice, id_width: int) -> Content:
    before, after, gain = report.figures(query)
    symbol = mark("pass") if query.indexes else UNMARKED
    if query.basis == "failed":
        symbol, before = mark("fail"), "failed"
    return Content.assemble(
        symbol,
        (f" {query.id:<{id_width}}", "bold"),
        f" {before:>9} {'→' if after else ' '} {after:>8} ",
        (f"{gain:>8}", "bold $text-success"),
        "  ",
        _query_title(query),
    )


def _query_title(query: QueryAdvice) -> Content:
    if not report.recorded(query) or not query.source:
        return Content(printable(query.title))
    sql = " ".join(query.sql[:400].split())
    return Content.assemble((f"{counted(query.source.calls, 'call'):>10} ", "dim"), printable(sql))


class CandidateList(Rows):
    BINDINGS = bindings("CandidateList")

    listed: Sequence[Candidate] = ()

    @property
    def selected(self) -> Candidate | None:
        return None if self.highlighted is None else self.listed[self.highlighted]

    def show(
        self,
        candidates: Sequence[Candidate],
        picked: Collection[Candidate],
        tags: dict[Candidate, str],
        query: str | None,
        trials: Mapping[Candidate, Trial],
    ) -> None:
        """With each one's effect on `query`, or else its largest. A trial's verdict comes first."""
        kept = self.selected.summary if self.selected and self.highlighted else None
        self.listed = candidates
        costs = any(each.write_cost for each in candidates)
        self.show_rows(
            [
                (_candidate_row(c, c in picked, query, trials.get(c), costs), tags.get(c, ""))
                for c in candidates
            ]
        )
        found = (at for at, each in enumerate(candidates) if each.summary == kept)
        self.highlighted = next(found, 0) if candidates else None


def effect_on(candidate: Candidate, query: str | None) -> Effect | None:
    return next((each for each in candidate.effects if query in (None, each.query)), None)


def _candidate_row(
    candidate: Candidate, picked: bool, query: str | None, trial: Trial | None, costs: bool
) -> Content:
    words, style = "", ""
    if trial and trial.diagnosis.verdict in (Verdict.IGNORED, Verdict.NO_GAIN):
        words, style = trial.diagnosis.verdict.label, "dim"
    elif effect := effect_on(candidate, query):
        sign = "" if effect.measured else "~"
        words, style = sign + report.factor(effect.speedup), "$text-success"
        if effect.speedup < 0.95:
            words, style = f"{sign}{1 / effect.speedup:.1f}× slower", "$text-error"
        elif effect.speedup < 1.15:
            words, style = "no gain", "dim"
    cost = candidate.write_cost
    return Content.assemble(
        mark("pass") if picked else UNMARKED,
        (f" {words:>11}", style),
        f" {report.megabytes(candidate.size_bytes):>9}  ",
        (f"{f'writes +{cost.percent:.0f}%' if cost else '':<12} " if costs else "", "dim"),
        ("! " if candidate.caution else "", "$text-warning"),
        (printable(candidate.summary), "bold" if picked else ""),
    )
