"""The indexes that a database could do without, and its foreign keys that have none."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import assets
from recipes.postgres.advisor.advice import Drop, ForeignKey, Review
from recipes.postgres.advisor.measure.session import Session
from recipes.postgres.plans.units import counted
from recipes.postgres.sql.index import Index, TableName, drop_index, quote

DAY_S = 86_400
MIN_STATISTICS_DAYS = 7
DESCENDING_NULLS_FIRST = 3  # the two bits of pg_index.indoption


@dataclass(frozen=True, eq=False)
class Existing:
    schema: str
    name: str
    table: str
    method: str
    keys: Sequence[Sequence[str]]  # each as its SQL, its operator class and collation, its order
    stored: Sequence[str]
    predicate: str = ""
    valid: bool = True
    needed: bool = False  # unique, behind a constraint, part of another, or still being built
    partitioned: bool = False
    scans: int = 0
    size_bytes: int = 0
    definition: str = ""

    def covers(self, other: "Existing") -> bool:
        """Whether every scan of `other` could use this index in the same way."""
        kinds = {(each.method, each.predicate) for each in (self, other)}
        if not self.valid or len(kinds) > 1 or not set(other.stored) <= set(self.stored):
            return False
        if self.method != "btree":
            return self.keys == other.keys
        backwards = [[*key[:2], str(int(key[2]) ^ DESCENDING_NULLS_FIRST)] for key in other.keys]
        return self.keys[: len(other.keys)] in (other.keys, backwards)

    def serves(self, key: ForeignKey) -> bool:
        return self.valid and _serves([sql for sql, *_ in self.keys], self.predicate, key)


def _serves(columns: Sequence[str], predicate: str, key: ForeignKey) -> bool:
    whole = predicate.strip("()") in ("", *(f"{name} IS NOT NULL" for name in key.columns))
    return whole and set(columns[: len(key.columns)]) == set(key.columns)


async def review(session: Session, advised: Iterable[Index], in_use: Collection[str]) -> Review:
    """Reads only the catalog and statistics. `in_use` names the indexes in the queries' plans."""
    async with session.guarded(transaction_read_only="on", search_path="pg_catalog", jit="off"):
        indexes = [Existing(*row) for row in await session.rows(_sql("existing_indexes"))]
        keys = [ForeignKey(*row) for row in await session.rows(_sql("foreign_keys"))]
        ((age_s, replica),) = await session.rows(_sql("statistics_age"))
    return reviewed(indexes, keys, list(advised), in_use, age_s, replica)


def _sql(name: str) -> str:
    return assets.text(f"sql/advisor/{name}.sql")


def reviewed(
    indexes: Sequence[Existing],
    keys: Sequence[ForeignKey],
    advised: Sequence[Index],
    in_use: Collection[str],
    age_s: float,
    replica: bool,
) -> Review:
    tables: dict[tuple[str, str], list[Existing]] = {}
    for index in indexes:
        tables.setdefault((index.schema, index.table), []).append(index)
    drop: list[Drop] = []
    kept = set(in_use)
    for siblings in tables.values():
        redundant, replacements = _redundant(siblings)
        drop += redundant
        kept |= replacements
    unindexed = []
    for key in keys:
        serving = [each for each in tables.get((key.schema, key.table), []) if each.serves(key)]
        kept |= {each.name for each in serving}
        if not serving and not any(
            index.table == TableName(key.schema, key.table)
            and _serves([each.sql for each in index.keys], " AND ".join(index.where), key)
            for index in advised
        ):
            unindexed.append(key)
    kept |= {each.name for each in drop}
    idle = [each for each in indexes if not (each.scans or each.needed or each.name in kept)]
    age, note = _age(age_s), ""
    number = "1 index has" if len(idle) == 1 else f"{len(idle)} indexes have"
    if idle and replica:
        note = f"{number} no scan on this replica, which can't tell what the primary uses."
    elif idle and age_s < MIN_STATISTICS_DAYS * DAY_S:
        note = (
            f"{number} no scan yet, but the statistics are only {age} old. "
            f"An index is listed as unused after {MIN_STATISTICS_DAYS} days."
        )
    else:
        why = (
            f"No scan has used it since the statistics began, {age} ago. Replicas keep their own "
            "counts, so check each one first, and that the index is not new."
        )
        drop += [_drop(each, "unused", why) for each in idle]
    drop.sort(key=lambda each: -each.size_bytes)
    return Review(tuple(drop), tuple(unindexed), age_s, note)


def _redundant(siblings: Sequence[Existing]) -> tuple[list[Drop], set[str]]:
    """Of one table's indexes, those that add nothing, and the names of those that replace them."""
    found, replacements = [], set()
    kept = [each for each in siblings if each.needed]
    # The widest first, so that whatever replaces an index is itself kept.
    for index in sorted(siblings, key=lambda e: (-len(e.keys), -len(e.stored), -e.scans)):
        if index.needed:
            continue
        if not index.valid:
            why = "It is invalid, left by a build that failed: no query can use it."
            found.append(_drop(index, "invalid", why))
        elif covering := [each for each in kept if each.covers(index)]:
            if same := [each for each in covering if index.covers(each)]:
                found.append(_drop(index, "duplicate", f"It duplicates {quote(same[0].name)}."))
            else:
                why = f"It is covered by {quote(covering[0].name)}, which starts with its keys."
                found.append(_drop(index, "covered", why))
            replacements.add((same or covering)[0].name)
        else:
            kept.append(index)
    return found, replacements


def _drop(index: Existing, kind: str, why: str) -> Drop:
    ddl = drop_index(index.schema, index.name, concurrently=not index.partitioned)
    # The server's spelling of a partitioned index would leave out the partitions.
    swap = (" ON ONLY ", " ON ") if index.partitioned else (" INDEX ", " INDEX CONCURRENTLY ")
    restore = index.definition.replace(*swap, 1) + ";"
    return Drop(index.name, index.table, kind, why, ddl, restore, index.size_bytes)


def _age(seconds: float) -> str:
    for unit, length in (("day", DAY_S), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return counted(seconds // length, unit)
    return counted(seconds, "second")
