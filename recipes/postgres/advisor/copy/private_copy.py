"""A copy from its plan to its removal."""

import asyncio
import contextlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace

import psutil
import psycopg

from recipes.core.system.files import MB
from recipes.core.system.problems import Problem
from recipes.postgres.advisor.advice import Advice, CopyFacts, Options, Progress
from recipes.postgres.advisor.copy import folder
from recipes.postgres.advisor.copy.database import create_database
from recipes.postgres.advisor.copy.model import Schema, Table
from recipes.postgres.advisor.copy.objects import Builder
from recipes.postgres.advisor.copy.plan import CopyPlan
from recipes.postgres.advisor.copy.rows import Transfer
from recipes.postgres.advisor.copy.sample import Sample
from recipes.postgres.advisor.copy.schema import read_schema
from recipes.postgres.advisor.copy.source import snapshot
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.server.connection import connect, reason
from recipes.postgres.sql.workload import Query

STEPS, ROWS_START, ROWS_END, INDEXES_END = 100, 5, 65, 90
SPARE_BYTES = 32 * MB
MAX_NOTES = 12

Report = Callable[[Progress], None]


class PrivateCopy:
    """Nothing is copied until `open`. Whoever opens it must call `remove`."""

    def __init__(self, dsn: str, queries: Sequence[Query], options: Options) -> None:
        self._source_dsn, self._queries, self._options = dsn, queries, options
        self._home = folder.new_home()
        self._cleanup = contextlib.ExitStack()
        self._report: Report = lambda progress: None
        self._opened: tuple[str, Options] | None = None
        self._facts: CopyFacts | None = None
        self._notes: list[str] = []

    def remove(self) -> None:
        self._opened = None
        self._cleanup.close()

    async def describe(self, database: str) -> str:
        """How much will be copied and where. Raise if the disk is too small."""
        async with snapshot(self._source_dsn, self._options) as source:
            plan = await self._plan(source)
        notes = _first([*plan.version_notes(), *plan.schema.notes], 3)
        return "\n".join([plan.summary(database), *(f"! {note}" for note in notes)])

    async def open(self, report: Report) -> tuple[str, Options]:
        """Make the copy, the first time. Return its DSN, and the options to search it with."""
        if not self._opened:
            self._report = report
            try:
                self._opened = await self._make()
            except BaseException:
                await asyncio.to_thread(self._cleanup.close)
                raise
        return self._opened

    def labelled(self, advice: Advice) -> Advice:
        """Advice from the copy, with how the copy differs from the source."""
        warnings = (*_first(self._notes, MAX_NOTES), *advice.warnings)
        return replace(advice, copy=self._facts, warnings=warnings)

    async def _plan(self, source: Session) -> CopyPlan:
        schema = await read_schema(source, self._queries)
        sample = Sample(schema.roots, schema.joins, self._options.copy_mb * MB)
        plan = CopyPlan(schema, sample, folder.data_folder(self._home))
        plan.check_disk()
        return plan

    async def _make(self) -> tuple[str, Options]:
        self._publish("Starting a private server", 0)
        server = self._cleanup.enter_context(folder.private_server(self._home))
        async with contextlib.AsyncExitStack() as connections:
            async with snapshot(self._source_dsn, self._options) as source:
                plan = await self._plan(source)
                schema = plan.schema
                notes = [*plan.version_notes(), *schema.notes]
                server.shared_buffers_kb = _shared_buffers_kb(schema)
                await server.start()
                dsn, admin_dsn = await create_database(server, schema.database, notes)
                owner = await connections.enter_async_context(connect(dsn))
                admin = await connections.enter_async_context(connect(admin_dsn))
                builder = Builder(owner, admin, notes)
                await builder.create_before_rows(schema)
                tables = await self._copy_rows(source, builder, plan)

            def building(done: int) -> None:
                share = done / len(schema.after_rows)
                step = ROWS_END + share * (INDEXES_END - ROWS_END)
                self._publish("Building the copy's indexes", step)

            await builder.create_after_rows(schema.after_rows, building)
            self._publish("Analyzing the copy", INDEXES_END)
            for table in tables:
                await owner.execute(f"VACUUM (FREEZE, ANALYZE) {table.name}")
        return dsn, self._finish(plan, tables, notes)

    async def _copy_rows(self, source: Session, builder: Builder, plan: CopyPlan) -> list[Table]:
        """Return the tables that were filled. Queries must fail on the others, not seem quick."""
        copied = 0

        def on_bytes(table: Table, count: int) -> None:
            nonlocal copied
            if copied // MB != (copied := copied + count) // MB or not count:
                if shutil.disk_usage(plan.folder).free < SPARE_BYTES:
                    raise Problem(
                        f"The disk of {plan.folder.parent} is nearly full. The copy was removed.",
                        "Free some space, or copy a smaller sample with --copy-mb.",
                    )
                share = min(1, copied / max(plan.sample.size_bytes, 1))
                self._publish(f"Copying {table.name}", ROWS_START + share * (ROWS_END - ROWS_START))

        transfer = Transfer(source, builder.owner, plan.schema.database.encoding, on_bytes)
        filled = []
        for table in [each for each in plan.schema.roots if await builder.has(each)]:
            on_bytes(table, 0)
            try:
                await transfer.load(table, plan.sample.select(table))
                filled.append(table)
            except psycopg.Error as error:
                # These are of the servers, such as a lock, a cancel or a full disk.
                if not error.sqlstate or error.sqlstate.startswith(("08", "40", "53", "55P", "57")):
                    raise
                builder.notes.append(f"The rows of {table.name} can't be copied: {reason(error)}.")
                await builder.owner.execute(f"DROP TABLE {table.name} CASCADE")
        for join in await transfer.complete_joins(plan.sample, filled):
            builder.notes.append(
                f"Some sampled rows of {join.child.name} may lack their row in {join.parent.name}: "
                "the chain of references is too long to follow."
            )
        return filled

    def _finish(self, plan: CopyPlan, tables: list[Table], notes: list[str]) -> Options:
        sample, budget_mb = plan.sample, self._options.budget_mb
        if sample.sampled:
            notes.insert(0, plan.sample_note())
            if budget_mb is not None:
                budget_mb *= sample.share
                notes.insert(1, "The budget is scaled down to the sample too.")
        self._notes = list(dict.fromkeys(notes))
        self._facts = CopyFacts(
            tuple(table.name for table in tables),
            sample.source_bytes,
            tuple(table.name for table in sample.sampled),
            100 * sample.share,
        )
        return replace(
            self._options, source_dsn=self._source_dsn, allow_writes=True, budget_mb=budget_mb
        )

    def _publish(self, message: str, done: float) -> None:
        self._report(Progress(message, int(done), STEPS))


def _shared_buffers_kb(schema: Schema) -> int:
    """The source's, as far as this machine has memory to spare."""
    there = 8 * int(schema.database.settings["shared_buffers"])
    return max(16 * 1024, min(there, int(psutil.virtual_memory().available) // 8 // 1024))


def _first(notes: list[str], most: int) -> list[str]:
    if len(notes) <= most + 1:
        return notes
    return [*notes[:most], f"The copy differs from the source in {len(notes) - most} more ways."]
