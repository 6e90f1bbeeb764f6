"""Creating the source's objects in the copy. What can't be made here is named, not fatal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from recipes.postgres.advisor.copy.database import error_of
from recipes.postgres.advisor.copy.model import Definition, Schema, Table
from recipes.postgres.server.connection import Connection


@dataclass
class Builder:
    owner: Connection
    admin: Connection
    notes: list[str]

    async def create_before_rows(self, schema: Schema) -> None:
        await self.owner.execute("SET check_function_bodies = off")
        await self.owner.execute("SET standard_conforming_strings = on")
        failed = await self._create_all([*schema.before_rows, *schema.tables])
        for table in [each for each in failed if isinstance(each, Table)]:
            await self._simplify(table)
        self._note(await self._create_all(list(failed)))

    async def create_after_rows(
        self, definitions: Sequence[Definition], started: Callable[[int], None]
    ) -> None:
        for done, definition in enumerate(definitions):
            started(done)
            if error := await self._create(definition):
                self._note({definition: error})

    async def has(self, table: Table) -> bool:
        found = await self.owner.execute("SELECT to_regclass(%s) IS NOT NULL", [table.name])
        return await found.fetchone() == (True,)

    async def _create_all(self, pending: list[Definition | Table]) -> dict[Definition | Table, str]:
        """One that needs another fails, and is tried again as long as any other succeeds."""
        while True:
            failed = {each: error for each in pending if (error := await self._create(each))}
            if len(failed) in (0, len(pending)):
                return failed
            pending = list(failed)

    async def _create(self, each: Definition | Table) -> str | None:
        if isinstance(each, Table):
            return await error_of(self.owner, each.ddl)
        errors: list[str] = []
        for statement in each.attempts:
            connection = self.admin if each.privileged else self.owner
            if not (error := await error_of(connection, statement)):
                if errors and each.privileged:
                    self.notes.append(f"In the copy, ICU stands in for {each.description}.")
                return None
            errors.append(error)
        return errors[-1]

    async def _simplify(self, table: Table) -> None:
        """Keep a table that has a column of a type, or an expression, that is missing here."""
        for column in table.columns:
            column.generated = None
            if await error_of(self.owner, f"SELECT NULL::{column.type}"):
                if not table.partition_of:
                    self.notes.append(
                        f"The type {column.type} is missing here, so {table.name}.{column.name} "
                        "is copied as text."
                    )
                column.type, column.collation = "text", None
            elif await error_of(self.owner, f"SELECT ''::text {column.collation or ''}"):
                column.collation = None

    def _note(self, failed: dict[Definition | Table, str]) -> None:
        for each, error in failed.items():
            if what := (f"table {each.name}" if isinstance(each, Table) else each.description):
                self.notes.append(f"The copy lacks {what}: {error}.")
