"""Setting an exercise up, and judging answers to it."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, replace

import psycopg

from recipes.core.system.problems import Problem
from recipes.postgres.diagnosis.existing import diagnose_existing
from recipes.postgres.diagnosis.model import Diagnosis
from recipes.postgres.practice import database, outcomes
from recipes.postgres.practice.fix import Fix, InvalidFix, read_fix, says_no_index_helps
from recipes.postgres.practice.rows import difference, fetch_rows, is_ordered
from recipes.postgres.practice.target import (
    Comparison,
    Target,
    measure,
    target_from,
    time_ms,
    usual_target,
    work,
)
from recipes.postgres.practice.templates import Case, make_case
from recipes.postgres.server.connection import Connection, connect, failure, reason
from recipes.postgres.sql.workload import Query
from recipes.review.practice.model import Exercise, Outcome, Topic

Serving = Callable[[], AbstractAsyncContextManager[None]]


@asynccontextmanager
async def open_exercise(
    dsn: str, topic: Topic, seed: int, serving: Serving = nullcontext
) -> AsyncIterator["QueryChecker"]:
    """Load the exercise in place of all that the database holds, and measure its target."""
    async with connect(dsn) as connection:
        case = make_case(topic, seed, await database.language_collation(connection))
    dsn = database.with_settings(dsn, case)
    async with connect(dsn) as connection:
        await database.load(connection, case)
        tables = await database.describe_tables(connection)
        explained = await connection.execute(f"EXPLAIN (ANALYZE, BUFFERS) {case.query}")
        plan_text = "\n".join(line for (line,) in await explained.fetchall())
    has_fix = not says_no_index_helps(case.solution)
    async with _trial(dsn, case, read_fix(case.solution) if has_fix else Fix()) as trial:
        reference = await trial.measure(None)
    before = reference.before
    target = target_from(reference, limit_size=case.limit_size) if has_fix else usual_target(before)
    exercise = Exercise(
        topic,
        seed,
        story=case.story,
        code=case.query,
        background=tables,
        target=f"{target}. Now: {target.describe(before)}.",
        hints=case.hints,
        solution=case.solution,
        lesson=case.lesson,
        figures={
            "before_ms": time_ms(before),
            f"before_{target.unit}": work(before, target.unit),
            "target_speedup": target.speedup,
            f"target_{target.unit}": target.work,
            "target_index_bytes": target.index_bytes,
        },
        evidence=before,
        evidence_text=plan_text,
    )
    yield QueryChecker(exercise, dsn, case, target, reference if has_fix else None, serving)


@dataclass(frozen=True)
class QueryChecker:
    exercise: Exercise
    dsn: str
    case: Case
    target: Target
    reference: Comparison | None
    """None where no index helps."""
    serving: Serving = nullcontext
    """Entered for each check."""

    async def check(self, answer: str) -> Outcome:
        if says_no_index_helps(answer):
            return outcomes.no_index_claimed(self.target, self.reference)
        try:
            async with self.serving():
                return await self._judge(read_fix(answer))
        except InvalidFix as invalid:
            return Outcome(invalid.reason, invalid.headline, invalid.details, judged=False)

    async def _judge(self, fix: Fix) -> Outcome:
        async with _trial(self.dsn, self.case, fix) as trial:
            if fix.query and (differs := await trial.row_difference()):
                return Outcome("rows_differ", "Your query returns other rows.", (differs,))
            measured = await trial.measure(self.target)
            if not self.target.is_fast(measured):
                missed = outcomes.too_slow(self.target, measured, await trial.diagnose())
                return replace(missed, judged=fix != Fix())
        if not self.target.is_small(measured):
            return outcomes.too_large(self.target, measured)
        if fix.query and (differs := await self._difference_on_other_data(fix.query)):
            return outcomes.hard_coded(differs)
        return outcomes.passed(self.target, measured, self.reference, trial.new_indexes)

    async def _difference_on_other_data(self, query: str) -> str | None:
        async with _trial(self.dsn, self.case, Fix(query=query)) as trial:
            await database.load_other_data(trial.fixed, self.case)
            return await trial.row_difference()


@dataclass(frozen=True)
class _Trial:
    """A fix in an open transaction. The other connection still sees the tables without it."""

    case: Case
    original: Connection
    fixed: Connection
    query: str
    new_indexes: dict[str, int]
    """Their sizes, by name."""

    async def measure(self, target: Target | None) -> Comparison:
        runs = await measure((self.original, self.case.query), (self.fixed, self.query), target)
        return replace(runs, index_bytes=sum(self.new_indexes.values()))

    async def diagnose(self) -> Diagnosis | None:
        if not self.new_indexes:
            return None
        query = Query("Q1", "The query", self.query)
        try:
            tried = await diagnose_existing(self.fixed, query, list(self.new_indexes))
        except Problem:  # the measured verdict stands without its cause
            return None
        return tried.diagnosis

    async def row_difference(self) -> str | None:
        found = await fetch_rows(self.fixed, self.query)
        wanted = await fetch_rows(self.fixed, self.case.query)
        return difference(wanted, found, ordered=is_ordered(self.case.query))


@asynccontextmanager
async def _trial(dsn: str, case: Case, fix: Fix) -> AsyncIterator[_Trial]:
    """New connections each time, so that nothing carries over from one attempt to the next."""
    async with connect(dsn) as original, connect(dsn) as fixed:
        await database.vacuum(original)
        try:
            async with fixed.transaction(force_rollback=True):
                existing = await database.index_sizes(fixed)
                for statement in fix.statements:
                    await fixed.execute(statement)
                sizes = await database.index_sizes(fixed)
                new = {name: size for name, size in sizes.items() if name not in existing}
                yield _Trial(case, original, fixed, fix.query or case.query, new)
        except psycopg.Error as error:
            raise _explained(error, fixed) from error


def _explained(error: psycopg.Error, connection: Connection) -> InvalidFix | Problem:
    if connection.broken:
        return failure(error, database.TIMEOUT_S)
    if isinstance(error, psycopg.errors.QueryCanceled):
        return InvalidFix("error", f"Your fix was stopped after {database.TIMEOUT_S} s.")
    notes = [error.diag.message_detail, error.diag.message_hint]
    if isinstance(error, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn):
        notes.append("Compare the name with the exercise's tables and their columns.")
    return InvalidFix("error", f"Postgres says: {reason(error)}.", *filter(None, notes))
