"""A peer for workloads that no public advisor has seen: plain b-trees, by the planner's costs.

It follows the idea of Extend (Schlosser, Kossmann and Boissier, 2019): at each step, add the
column, as a new index or at the end of a chosen one, that saves the most cost for its size.
"""

import re
from functools import cache

import psycopg

WIDEST = 3
LEAST_GAIN = 0.003
COLUMNS = """SELECT attrelid::regclass::text, attname::text FROM pg_attribute
    JOIN pg_class c ON c.oid = attrelid
    WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND attnum > 0 AND relpages > 8
    ORDER BY 1, 2"""


def ddl(index):
    return f"CREATE INDEX ON {index[0]} ({', '.join(index[1:])})"


def propose(dsn, queries):
    with psycopg.connect(dsn, prepare_threshold=None) as connection:
        connection.execute("CREATE EXTENSION IF NOT EXISTS hypopg")
        connection.execute("SET max_parallel_workers_per_gather = 0; SET jit = off")
        chosen = _extend(connection, queries)
        connection.rollback()
    return [ddl(index) for index in sorted(chosen)]


def _extend(connection, queries):
    words = {sql: set(re.findall(r"\w+", sql.lower())) for sql in queries}
    columns = [
        each
        for each in connection.execute(COLUMNS).fetchall()
        if any(set(each) <= used for used in words.values())
    ]

    def imagine(indexes):
        connection.execute("SELECT hypopg_reset()")
        sql = "SELECT hypopg_relation_size(indexrelid) FROM hypopg_create_index(%s)"
        return sum(connection.execute(sql, [ddl(index)]).fetchone()[0] for index in indexes)

    @cache
    def size(index):
        return imagine([index])

    @cache
    def cost(sql, indexes):
        imagine(indexes)
        plan = connection.execute(f"EXPLAIN (FORMAT JSON) {sql}").fetchone()[0]
        return plan[0]["Plan"]["Total Cost"]

    def total(indexes):
        return sum(
            cost(sql, frozenset(each for each in indexes if set(each[:2]) <= used))
            for sql, used in words.items()
        )

    chosen = frozenset()
    while True:
        options = [chosen | {column} for column in columns]
        options += [
            chosen - {index} | {(*index, name)}
            for index in chosen
            for table, name in columns
            if table == index[0] and name not in index[1:] and len(index) <= WIDEST
        ]
        now, taken = total(chosen), sum(map(size, chosen))
        rates = {
            option: gain / max(sum(map(size, option)) - taken, 8192)
            for option in options
            if (gain := now - total(option)) > LEAST_GAIN * now
        }
        if not rates:
            return chosen
        chosen = max(rates, key=rates.get)
