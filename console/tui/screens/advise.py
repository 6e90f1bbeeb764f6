"""The advisor's screen: consent, progress, the advice, the user's own indexes, and applying."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Input

from console.tui.dialog import Dialog, confirm
from console.tui.viewers.plan import PlanScreen
from recipes.core.engine import events
from recipes.core.engine.questions import Option
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import (
    Advice,
    Candidate,
    Options,
    Progress,
    QueryAdvice,
    Review,
    with_unique_names,
)
from recipes.postgres.advisor.apply import apply
from recipes.postgres.advisor.consent import search_risks
from recipes.postgres.advisor.target import Target
from recipes.postgres.advisor.user_indexes import evaluate_indexes
from recipes.postgres.diagnosis.model import Trial
from recipes.postgres.plans.units import counted, printable
from recipes.postgres.sql.index import TableName, quote
from recipes.postgres.sql.workload import Query
from widgets.advice.attempts import AttemptTable, explanation
from widgets.advice.review import review_text
from widgets.advice.view import AdviceView
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock
from widgets.plan.tree import PlanTree
from widgets.steps.progress_line import ProgressLine


def _search_hint() -> str:
    return f"{key_name('advise.search')} searches again."


class OwnIndexInput(Input):
    BINDINGS = bindings("OwnIndexInput")

    def action_close(self) -> None:
        self.display = False
        self.screen.query_one("QueryList").focus()


class AttemptsScreen(Screen[None]):
    """Every index of the user's own, on every query that it was tried on."""

    BINDINGS = bindings("AttemptsScreen")
    DEFAULT_CSS = """
    AttemptsScreen {
        & > #title { padding: 0 1; background: $panel; text-style: bold; }
        & > AttemptTable.-textual-compact { max-height: 60%; border: round $primary !important; }
        & > VerticalScroll { height: 1fr; padding: 0 1; scrollbar-size-vertical: 1; }
    }
    """

    def __init__(self, trials: Sequence[Trial]) -> None:
        super().__init__()
        self._trials = trials
        self._table, self._details = AttemptTable(show_query=True), TextBlock()

    def compose(self) -> ComposeResult:
        yield TextBlock("Your attempts", id="title")
        yield from (self._table, VerticalScroll(self._details, can_focus=False), KeyLine())

    def on_mount(self) -> None:
        self._table.show(self._trials)

    def on_attempt_table_highlighted(self, event: AttemptTable.Highlighted) -> None:
        self._details.update(explanation(event.trial))

    def on_attempt_table_chosen(self, event: AttemptTable.Chosen) -> None:
        trial = event.trial
        title = f"{trial.query} before"
        self.app.push_screen(PlanScreen(trial.plan_before, title, trial.plan, "with your index"))

    def action_plans(self) -> None:
        self._table.action_select()


class ReviewScreen(Screen[None]):
    """What could be dropped, and the foreign keys without an index. It changes nothing."""

    AUTO_FOCUS = "VerticalScroll"
    BINDINGS = bindings("ReviewScreen")
    DEFAULT_CSS = """
    ReviewScreen {
        & > #title { padding: 0 1; background: $panel; text-style: bold; }
        & > VerticalScroll { height: 1fr; padding: 1 1 0 1; scrollbar-size-vertical: 1; }
    }
    """

    def __init__(self, review: Review) -> None:
        super().__init__()
        self._review = review

    def compose(self) -> ComposeResult:
        yield TextBlock("Existing indexes", id="title")
        yield from (VerticalScroll(TextBlock(review_text(self._review))), KeyLine())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "copy" or bool(self._review.drop)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard("\n".join(each.ddl for each in self._review.drop))
        self.notify(f"Copied the statements that drop {report.indexes(len(self._review.drop))}.")


class AdviseScreen(Screen[None]):
    AUTO_FOCUS = "QueryList"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (40, "-tall")]
    BINDINGS = bindings("AdviseScreen")
    DEFAULT_CSS = """
    AdviseScreen {
        & > #title { padding: 0 1; background: $panel; text-wrap: nowrap; text-overflow: ellipsis; }
        & > #status, & > ProgressLine { padding: 0 1; }
        & > #status { max-height: 3; }
        & > OwnIndexInput { display: none; margin: 0 1; background: $boost; }
    }
    """

    def __init__(
        self, dsn: str, database: str, queries: Sequence[Query], options: Options, *, agreed: bool
    ) -> None:
        super().__init__()
        self._dsn, self._database, self._queries, self._options = dsn, database, queries, options
        self._agreed = agreed or (options.estimate and not options.copy)
        self._target = Target(dsn, queries, options)
        self.advice: Advice | None = None
        self.problem: Problem | None = None
        self.created: dict[Candidate, str] = {}
        """The name that each created index was given."""
        waiting = (QueryAdvice(q.id, q.title, q.sql, "measured", source=q) for q in queries)
        self._so_far = Advice((), tuple(waiting))
        self._own: dict[Candidate, Sequence[Trial]] = {}
        self._trials: list[Trial] = []
        self._picked: list[Candidate] = []
        self._work: asyncio.Task[None] | None = None
        self._view, self._progress = AdviceView(), ProgressLine()
        self._heading, self._status = TextBlock(id="title"), TextBlock(id="status")

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._view)
        yield OwnIndexInput(placeholder="CREATE INDEX ON …", compact=True, select_on_focus=False)
        yield from (self._status, self._progress, KeyLine())

    def on_mount(self) -> None:
        self._draw()
        self.action_search()

    async def on_unmount(self) -> None:
        """Wait for cancelled work: an interrupted build has an invalid index to remove."""
        if work := self._work:
            self._work = None
            work.cancel()
            await asyncio.wait([work])
        await asyncio.to_thread(self._target.close)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("search", "own", "apply"):
            return not self._work
        if action == "existing":
            return bool(self.advice and self.advice.review)
        if action == "attempts":
            return bool(self._trials)
        return action != "stop" or bool(self._work)

    @property
    def ticked(self) -> list[Candidate]:
        """The ticked indexes, with the names that they will be created under."""
        return with_unique_names(self._picked, [*self.created.values()])

    def _draw(self) -> None:
        about = report.headline(self.advice) if self.advice else "Index advisor"
        if self._options.estimate:
            about = f"Estimates: {about}"
        where = f"a copy of {self._database}" if self._target.copying else self._database
        self._heading.update(Content.assemble((about, "bold"), (f"  {where}", "dim")))
        self._view.show(self.advice or self._so_far, self._own, self._picked, self.created)

    def _show_status(self, text: str, style: str = "") -> None:
        self._status.update(Content.styled(printable(text), style))
        self._status.display = bool(text)

    def _show_progress(self, label: str, done: float = 0, total: float | None = None) -> None:
        self._progress.show(events.Progress(label, done, total))

    def _start(self, work: Callable[[], Awaitable[str]]) -> None:
        async def run() -> None:
            try:
                message = await work(), ""
            except asyncio.CancelledError:
                message = (
                    f"Stopped, and the trials are rolled back. {_search_hint()}",
                    "$text-warning",
                )
            except Exception as error:
                self.problem = as_problem(error)
                message = f"✗ {self.problem}", "$text-error"
            if self._work:
                self._work = None
                self._progress.show(None)
                self._show_status(*message)
                self._draw()
                self.refresh_bindings()

        self.problem = None
        self._show_status("")
        self._show_progress("Connecting")
        self._work = asyncio.create_task(run())
        self.refresh_bindings()

    def _with_consent(self, work: Callable[[], Awaitable[str]]) -> None:
        def answered(choice: str | None) -> None:
            self._agreed = choice == "yes"
            if self._agreed:
                self._start(work)
            elif choice == "copy":
                self._target.copying = True
                self._with_consent(work)
            else:
                self._target.copying = self._options.copy
                again = key_name("advise.search")
                self._show_status(
                    f"Nothing was tried. {again} asks again; --estimate builds nothing."
                )
            self._draw()

        async def ask_to_copy() -> str:
            plan = await self._target.copy.describe(self._database)
            options = [Option("no", "Not now"), Option("yes", "Copy", "and search there")]
            self.app.push_screen(Dialog("A private copy", plan, options), answered)
            return ""

        if self._agreed:
            self._start(work)
        elif self._target.copying:
            self._start(ask_to_copy)
        else:
            options = [
                Option("no", "Not now"),
                Option("yes", "Try indexes", "and roll them back"),
                Option("copy", "Use a private copy", "only reads the database, as --copy does"),
            ]
            question = search_risks(self._database, self._options)
            self.app.push_screen(Dialog("Trials block writes", question, options), answered)

    def action_stop(self) -> None:
        if self._work and not self._work.cancelling():
            self._show_progress("Stopping")
            self._work.cancel()

    def action_search(self) -> None:
        self._with_consent(self._search)

    async def _search(self) -> str:
        def follow(progress: Progress) -> None:
            self._show_progress(progress.message, progress.done, progress.total)
            if progress.so_far and not self.advice:
                self._so_far = progress.so_far
                self._draw()

        self.advice = await self._target.advise(follow)
        self._picked = list(self.advice.indexes)
        if not self._picked:
            own = key_name("advise.your_index")
            return f"Each query says why. {own} tries an index of your own.{self._review_hint()}"
        applies, prints = key_name("advise.apply"), key_name("app.quit")
        next_step = f"{applies} applies the ticked indexes; {prints} prints them."
        if self.advice.read_only:
            next_step = f"{prints} prints the migration."
        return f"The database is as it was. {next_step}{self._review_hint()}"

    def _review_hint(self) -> str:
        review = (self.advice and self.advice.review) or Review()
        found = [f"{report.indexes(len(review.drop))} to drop"] if review.drop else []
        if keys := review.foreign_keys:
            found.append(f"{counted(len(keys), 'foreign key')} without an index")
        return f" {key_name('advise.existing')} lists {' and '.join(found)}." if found else ""

    def action_existing(self) -> None:
        if self.advice and self.advice.review:
            self.app.push_screen(ReviewScreen(self.advice.review))

    def action_own(self) -> None:
        field, query = self.query_one(OwnIndexInput), self._view.selected_query
        if candidate := self._view.selected_candidate:
            field.value = f"CREATE INDEX ON {quote(candidate.schema)}.{candidate.summary}"
        elif not field.value and query and query.fault and (table := query.fault.table):
            schema = query.fault.schema
            field.value = (
                f"CREATE INDEX ON {TableName(schema, table) if schema else quote(table)} ()"
            )
        field.display = True
        field.cursor_position = len(field.value)
        if field.value.endswith("()"):
            field.cursor_position -= 1
        self.set_focus(field)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not self._work:
            self._with_consent(partial(self._try_own, event.value))

    async def _try_own(self, ddl: str) -> str:
        dsn, options = await self._target.open(
            lambda progress: self._show_progress(progress.message, progress.done, progress.total)
        )
        tried = await evaluate_indexes(dsn, self._queries, ddl, options, self._show_progress)
        again = {candidate.summary for candidate in tried}
        older = {old: trials for old, trials in self._own.items() if old.summary not in again}
        self._own = {candidate: attempt.trials for candidate, attempt in tried.items()} | older
        self._trials += [trial for attempt in tried.values() for trial in attempt.trials]
        self._picked = [each for each in self._picked if each in self._offered()]
        field = self.query_one(OwnIndexInput)
        field.value, field.display = "", False
        self._draw()
        self._view.select_own()
        ticks, lists = key_name("advise.pick"), key_name("advise.attempts")
        return f"Your index was tried, and rolled back. {ticks} ticks it; {lists} lists attempts."

    def action_attempts(self) -> None:
        self.app.push_screen(AttemptsScreen(self._trials))

    def _offered(self) -> list[Candidate]:
        return [*self._own, *(self.advice.indexes + self.advice.rejected if self.advice else ())]

    def on_advice_view_picked(self, event: AdviceView.Picked) -> None:
        if event.candidate in self._picked:
            self._picked.remove(event.candidate)
        elif self._work:
            self.notify("Indexes can be ticked when the running work is done.")
        elif event.candidate in self._offered() and event.candidate not in self.created:
            self._picked.append(event.candidate)
        self._draw()

    def action_apply(self) -> None:
        if self.advice and self.advice.read_only:
            self.notify(
                f"This login is read-only. {key_name('app.quit')} prints the migration, "
                "for the tables' owner to run."
            )
            return
        if not (picked := list(self._picked)):
            self.notify(
                f"No index is ticked. {key_name('advise.pick')} ticks the one under the cursor."
            )
            return

        question = report.apply_question(self._database, picked, self.advice)
        start = partial(self._start, partial(self._apply, picked))
        confirm(self.app, "Apply", question, "Not now", "Create them, with no rollback", start)

    async def _apply(self, picked: list[Candidate]) -> str:
        indexes = with_unique_names(picked, [*self.created.values()])

        def started(index: Candidate) -> None:
            self._show_progress(f"Creating {index.summary}", indexes.index(index), len(indexes))

        def created(index: Candidate) -> None:
            offered = picked[indexes.index(index)]
            self.created[offered] = index.name or index.summary
            self._picked = [each for each in self._picked if each != offered]
            self._draw()

        try:
            await apply(self._dsn, indexes, started, created)
        except asyncio.CancelledError:
            return f"Stopped. Created indexes stay; {key_name('advise.apply')} applies the rest."
        return f"✓ Created {report.indexes(len(indexes))}. {_search_hint()}"

    def action_copy(self) -> None:
        selected = self._view.selected_candidate
        if chosen := [selected] if selected else self.ticked:
            self.app.copy_to_clipboard("\n".join(report.statements(chosen)))
            self.notify(f"Copied the DDL of {report.indexes(len(chosen))}.")
        else:
            self.notify("No index is ticked.")

    def action_sql(self) -> None:
        if query := self._view.selected_query:
            text = "\n\n".join(filter(None, (query.sql, "\n".join(report.values(query)))))
            self.app.push_screen(Dialog(report.identity(query), text, [Option("close", "Close")]))

    def on_plan_tree_selected(self, event: PlanTree.Selected) -> None:
        if (query := self._view.selected_query) and query.plan_before:
            after = query.plan_after if query.indexes else None
            title = f"{query.id} before"
            self.app.push_screen(
                PlanScreen(query.plan_before, title, after, "after" if after else "")
            )
