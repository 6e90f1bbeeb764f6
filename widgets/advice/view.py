"""Advice in three panes: the queries, the plan of one, and the indexes that were tried on it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList

from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Advice, Candidate, QueryAdvice
from recipes.postgres.diagnosis.model import Trial
from recipes.postgres.plans.units import printable
from widgets.advice.attempts import explanation
from widgets.advice.lists import CandidateList, QueryList, effect_on
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock
from widgets.plan.tree import PlanTree


class AdviceView(Container):
    BINDINGS = bindings("AdviceView")
    SCOPED_CSS = False  # the wide layout depends on a class of the screen
    DEFAULT_CSS = """
    AdviceView {
        layout: grid; grid-size: 1 4; grid-rows: 6fr 7fr 5fr 3;
        & > Rows.-textual-compact, & > PlanTree {
            height: 100%; max-height: 100%; padding: 0;
            border: round $foreground 25% !important; border-title-color: $text-muted;
        }
        & > Rows.-textual-compact:focus, & > PlanTree:focus {
            border: round $primary !important;
            border-title-color: $text-primary; border-title-style: bold;
        }
        & > VerticalScroll { padding: 0 1; scrollbar-size-vertical: 1; }
        &.-diagnosis { grid-rows: 4fr 4fr 5fr 7; }
    }
    .-tall AdviceView {
        grid-rows: 6fr 7fr 5fr 5;
        &.-diagnosis { grid-rows: 6fr 7fr 5fr 7; }
    }
    .-wide.-short AdviceView {
        grid-size: 2 3; grid-columns: 4fr 5fr; grid-rows: 3fr 2fr 5;
        & > CandidateList, & > VerticalScroll { column-span: 2; }
        &.-diagnosis { grid-rows: 3fr 2fr 5; }
    }
    """

    @dataclass
    class Picked(Message):
        candidate: Candidate

    def __init__(self) -> None:
        super().__init__()
        self._advice = Advice((), ())
        self._own: Mapping[Candidate, Sequence[Trial]] = {}
        self._picked: Collection[Candidate] = ()
        self._created: Collection[Candidate] = ()
        self._after = self._all_queries = False
        self._queries, self._tree, self._candidates = QueryList(), PlanTree(), CandidateList()
        self._details = TextBlock()

    def compose(self) -> ComposeResult:
        self._queries.border_title = "Queries, most time first"
        yield from (self._queries, self._tree, self._candidates)
        yield VerticalScroll(self._details, can_focus=False)

    @property
    def selected_query(self) -> QueryAdvice | None:
        return self._queries.selected

    @property
    def selected_candidate(self) -> Candidate | None:
        return self._candidates.selected if self._candidates.has_focus else None

    def show(
        self,
        advice: Advice,
        own: Mapping[Candidate, Sequence[Trial]],
        picked: Collection[Candidate] = (),
        created: Collection[Candidate] = (),
    ) -> None:
        self._advice, self._own, self._picked, self._created = advice, own, picked, created
        self._queries.show(report.ranked(advice))
        self._show_selected_query()

    def select_own(self) -> None:
        """Move to the operator's latest index, which is first in the list."""
        self._candidates.highlighted = 0
        self.screen.set_focus(self._candidates)
        self._describe()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()
        if event.option_list is self._queries:
            self._show_selected_query()
        else:
            self._describe()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        if event.option_list is self._queries:
            self._tree.focus()
        else:  # the cursor may have moved on since
            for candidate in self._candidates.listed[event.option_index :][:1]:
                self.post_message(self.Picked(candidate))

    def on_descendant_focus(self) -> None:
        self._describe()

    def action_flip_plan(self) -> None:
        self._after = not self._after
        self._show_selected_query()

    def action_widen(self) -> None:
        self._all_queries = not self._all_queries
        self._show_selected_query()

    def _show_selected_query(self) -> None:
        if not (query := self.selected_query):
            return
        after = query.plan_after if self._after else None
        if (plan := after or query.plan_before) is not self._tree.plan:
            self._tree.show(plan, select=None if after else query.fault)
        self._tree.visible = plan is not None
        self._tree.border_title = f"Plan of {query.id}, {'after' if after else 'before'}"
        id = None if self._all_queries else query.id
        advised = [each for each in self._advice.indexes if not id or effect_on(each, id)]
        others = [each for each in self._advice.rejected if not id or effect_on(each, id)]
        others.sort(key=lambda each: -effect.speedup if (effect := effect_on(each, id)) else 0)
        tags = dict.fromkeys(advised, "advised") | dict.fromkeys(self._own, "yours")
        tags |= dict.fromkeys(self._created, "created")
        shown = [*self._own, *advised, *others]
        trials = {each: self._trial_of(each) for each in self._own}
        self._candidates.show(shown, [*self._picked, *self._created], tags, id, trials)
        title = f"Indexes that change {id}" if id else "All indexes, each with its best effect"
        self._candidates.border_title = title if shown else f"{title}: none"
        self._describe()

    def _trial_of(self, own: Candidate) -> Trial:
        """On the selected query if it was tried on that, or else on the one that gains most."""
        selected = self.selected_query.id if self.selected_query and not self._all_queries else ""
        by_query = {trial.query: trial for trial in self._own[own]}
        wanted = [selected, *(effect.query for effect in own.effects), *by_query]
        return next(by_query[id] for id in wanted if id in by_query)

    def _describe(self) -> None:
        lines: list[tuple[str, str]] = []
        candidate = self.selected_candidate
        self.set_class(candidate in self._own, "-diagnosis")
        if candidate and candidate in self._own:
            several = len(self._own[candidate]) > 1 and candidate.effects
            overall = f"\n{candidate.verdict}" if several else ""
            self._details.update(explanation(self._trial_of(candidate)) + Content(overall))
            return
        if candidate:
            effects = "; ".join(map(report.change, candidate.effects))
            parts = filter(None, (candidate.verdict, effects))
            lines = [
                (" ".join(parts), ""),
                (candidate.caution and f"! {candidate.caution}", "$text-warning"),
                (report.write_cost(candidate), ""),
                (candidate.ddl, "$text-muted"),
            ]
        elif query := self.selected_query:
            failed, calls = query.basis == "failed", report.recorded(query)
            lines = [
                (report.fault(query), ""),
                (report.fixed_by(query), "$text-success"),
                (query.note, "$text-error" if failed else ""),
                (" ".join(report.values(query)), "$text-muted"),
                (calls and f"{report.identity(query)}: {calls}.", "$text-muted"),
                *((f"! {warning}", "$text-warning") for warning in self._advice.warnings),
            ]
        self._details.update(
            Content("\n").join(Content.styled(printable(text), s) for text, s in lines if text)
        )
