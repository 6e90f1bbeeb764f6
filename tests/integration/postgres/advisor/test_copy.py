"""The private copy is like its source, costs the source nothing, and is gone afterwards."""

import asyncio
import contextlib
import shutil
import stat
from dataclasses import replace
from types import SimpleNamespace

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from recipes.core.system import paths
from recipes.core.system.problems import Problem
from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Advice, Options
from recipes.postgres.advisor.copy import folder, private_copy, source
from recipes.postgres.advisor.copy.private_copy import PrivateCopy
from recipes.postgres.sql.workload import parse_queries
from tests.support.postgres.advisor import BY_CUSTOMER, ORDERS, load, run, wait_for
from tests.support.postgres.production import EXPOSURES, load_observatory, login, reader

WORKLOAD = [
    "SELECT * FROM sightings WHERE star = 7 ORDER BY night",
    "SELECT * FROM sky.stars WHERE brightness < sky.faintest() ORDER BY label",
    "SELECT sky.product(id), max(name) FROM sky.telescopes WHERE id OPERATOR(sky.~~~) 3",
    "SELECT name, covers FROM telescopes WHERE name OPERATOR(ext.=) 'DOME 7'",
    f"SELECT md5(string_agg(e::text, '' ORDER BY \"Id\")), max(band) FROM {EXPOSURES} e",
    "SELECT count(*) FROM sky.late WHERE to_tsvector('sky.remarks', remark) @@ 'cloud'",
    "SELECT tableoid::regclass::text, count(*) FROM sky.alerts GROUP BY 1 ORDER BY 1",
    "SELECT * FROM sky.nights ORDER BY 1",
    "SELECT id FROM sky.proposals ORDER BY 1",
]
DEFINITIONS = """
WITH copied AS (
    SELECT oid FROM pg_class WHERE relname <> 'salaries' AND relkind IN ('r', 'p', 'm', 'v')
    AND relnamespace::regnamespace::text IN ('sky', '"Night Log"'))
SELECT pg_get_indexdef(indexrelid) || indisvalid FROM pg_index WHERE indrelid IN (TABLE copied)
UNION ALL SELECT replace(conrelid::regclass || pg_get_constraintdef(oid), ' NOT VALID', '')
    FROM pg_constraint WHERE conrelid IN (TABLE copied)
UNION ALL SELECT concat_ws(' ', attrelid::regclass, attname, format_type(atttypid, atttypmod),
    attcollation::regcollation, attnotnull, attgenerated, nullif(attstattarget, -1))
    FROM pg_attribute WHERE attrelid IN (TABLE copied) AND attnum > 0 AND NOT attisdropped
UNION ALL SELECT oid::regclass || pg_get_expr(relpartbound, oid) FROM pg_class
    WHERE relpartbound IS NOT NULL
UNION ALL SELECT pg_get_statisticsobjdef(oid) FROM pg_statistic_ext
UNION ALL SELECT enum_range(NULL::sky.band)::text
ORDER BY 1"""


@pytest.fixture(scope="module")
def observatory(cluster):
    run(cluster.dsn, "CREATE DATABASE observatory")
    dsn = make_conninfo(cluster.dsn, dbname="observatory")
    load_observatory(dsn)
    for setting in ("random_page_cost = 1.25", "work_mem = '7MB'", "app.site = 'north'"):
        run(dsn, f"ALTER DATABASE observatory SET {setting}")
    run(dsn, "ALTER DATABASE observatory SET search_path = public, sky")
    yield reader(dsn)
    run(cluster.dsn, "DROP DATABASE observatory WITH (FORCE)")


@contextlib.contextmanager
def copied(dsn, sql, on_progress=lambda progress: None, **options):
    copy = PrivateCopy(dsn, parse_queries(sql), Options(**options))
    try:
        copy_dsn, copy_options = asyncio.run(copy.open(on_progress))
        advice = copy.labelled(Advice((), ()))
        notes = "\n".join(advice.warnings)
        yield SimpleNamespace(dsn=copy_dsn, options=copy_options, advice=advice, notes=notes)
    finally:
        copy.remove()


def homes():
    return list((paths.cache() / "copies").glob("*"))


def test_the_copy_answers_as_the_source_does_and_is_private(observatory):
    with copied(observatory, ";".join(WORKLOAD)) as copy:
        for sql in [*WORKLOAD, DEFINITIONS, "SHOW random_page_cost", "SHOW work_mem"]:
            assert run(copy.dsn, sql) == run(observatory, sql) != [], sql
        assert run(copy.dsn, "SHOW app.site") == [("north",)]
        assert run(copy.dsn, "SELECT to_regclass('sky.salaries')") == [(None,)]
        (note,) = copy.advice.warnings
        assert note.startswith("sky.proposals has row security: the copy has only the rows")
        added = "INSERT INTO sky.telescopes (name) VALUES ('new') RETURNING id"
        assert run(copy.dsn, added) == [(21,)]
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            run(copy.dsn, "SELECT pg_read_file('PG_VERSION')")
        with pytest.raises(psycopg.OperationalError, match="password"):
            run(make_conninfo(copy.dsn, password="guess"), "SELECT 1")
        (home,) = homes()
        data = folder.data_folder(home)
        assert [stat.S_IMODE(each.stat().st_mode) for each in (home, data)] == [0o700, 0o700]
        assert folder.remove_leftovers() == 0  # it is in use
        assert run(copy.dsn, "SELECT 1")
    assert (homes(), data.exists()) == ([], False)
    with pytest.raises(psycopg.OperationalError):
        run(copy.dsn, "SELECT 1")


def test_a_sample_keeps_joins_whole_and_is_labelled(observatory):
    joined = "SELECT * FROM ONLY sky.alerts a JOIN sky.stars s ON s.id = a.star"  # no foreign key
    with copied(observatory, f"TABLE sightings; {joined}", copy_mb=2, budget_mb=10) as copy:
        ((exposures, sightings, alerts, with_star, stars, lonely, telescopes),) = run(
            copy.dsn,
            f"""SELECT (SELECT count(*) FROM {EXPOSURES}), (SELECT count(*) FROM sightings),
            (SELECT count(*) FROM ONLY sky.alerts), (SELECT count(*) FROM ({joined}) j),
            (SELECT count(*) FROM sky.stars),
            (SELECT count(*) FROM sky.stars WHERE companion NOT IN (SELECT id FROM sky.stars)),
            (SELECT count(*) FROM sky.telescopes)""",
        )
        assert 4000 < exposures == sightings < 20000
        assert 2500 < alerts == with_star < 14000
        assert (stars < 8000, lonely, telescopes) == (True, 0, 20)
        per_star = f"SELECT DISTINCT count(*) FROM {EXPOSURES} GROUP BY star"
        assert run(copy.dsn, per_star) == run(observatory, per_star) == [(3,)]
        assert "those of a sample" in copy.advice.warnings[0]
        assert "on a sample of" in report.on_sample(copy.advice)
        assert copy.options.budget_mb == pytest.approx(copy.advice.copy.sample_percent / 10)


def test_rows_come_from_one_snapshot_and_what_is_missing_is_named(dsn, monkeypatch):
    load(
        dsn,
        """CREATE EXTENSION hstore; CREATE EXTENSION dblink;
        CREATE TABLE debits (n int, tags hstore); CREATE INDEX ON debits USING gin (tags);
        CREATE TABLE credits (n int); CREATE TABLE closed (n int);
        CREATE TABLE tenants AS SELECT 1 AS n; ALTER TABLE tenants ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON tenants USING (n = current_setting('app.tenant')::int);
        INSERT INTO debits VALUES (1, 'a=>b'); INSERT INTO credits VALUES (1)""",
    )
    limited = login(dsn, "GRANT SELECT ON debits, credits, tenants TO {role}", read_only=True)
    read_schema = private_copy.read_schema

    async def as_on_another_server(*arguments):
        schema = await read_schema(*arguments)
        schema.database.extensions[0][0] = "not_installed_here"
        schema.database.settings["server_version_num"] = "90624"
        return schema

    def write(progress):
        run(dsn, "SET lock_timeout = 1; INSERT INTO debits VALUES (2); DELETE FROM credits")

    monkeypatch.setattr(private_copy, "read_schema", as_on_another_server)
    for name, value in {"PGOPTIONS": "-c transaction_read_only=on", "PGPASSWORD": "x"}.items():
        monkeypatch.setenv(name, value)  # meant for the source
    dsn = make_conninfo(dsn, options="", password="")
    sql = "TABLE debits; TABLE credits; TABLE closed; TABLE tenants; TABLE nowhere"
    with copied(limited, sql, lambda p: p.message.startswith("Copying") and write(p)) as copy:
        assert run(copy.dsn, "TABLE debits") == [(1, '"a"=>"b"')]
        assert run(copy.dsn, "TABLE credits") == [(1,)] != run(dsn, "TABLE credits")
        assert copy.advice.copy.tables == ("public.debits", "public.credits")
    for words in (
        "The source runs Postgres 9 and the copy",
        "The extension not_installed_here is not installed",
        "The extension dblink is not copied",
        "public.debits.tags is copied as text",
        "The copy lacks index public.debits_tags_idx",
        "may not read public.closed",
        "The rows of public.tenants can't be copied",
    ):
        assert words in copy.notes


@pytest.mark.matrix
def test_a_locale_that_this_machine_lacks_is_not_taken_for_c(dsn, monkeypatch):
    load(dsn, "CREATE TABLE words AS SELECT unnest('{b,B,a,A}'::text[]) AS word")
    read_schema = private_copy.read_schema

    async def as_on_another_server(*arguments):
        schema = await read_schema(*arguments)
        schema.database = replace(schema.database, collate="de_XX.UTF-8", ctype="de_XX.UTF-8")
        return schema

    monkeypatch.setattr(private_copy, "read_schema", as_on_another_server)
    with copied(dsn, "TABLE words") as copy:
        assert run(copy.dsn, "SELECT string_agg(word, '' ORDER BY word) FROM words") == [("aAbB",)]
        assert "lacks the locale de_XX.UTF-8" in copy.notes


def test_it_gives_way_to_a_schema_change_which_writers_would_queue_behind(dsn):
    load(
        dsn,
        """CREATE TABLE slow AS SELECT 1 AS n; ALTER TABLE slow ENABLE ROW LEVEL SECURITY;
        CREATE POLICY stalls ON slow USING (pg_sleep(90) IS NOT NULL)""",
    )
    sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query ^@ 'COPY'"
    copy = PrivateCopy(reader(dsn), parse_queries("TABLE slow"), Options())

    def alter():
        wait_for(lambda: run(dsn, sleeping))
        run(dsn, "SET lock_timeout = '60s'; ALTER TABLE slow ADD m int")

    async def both():
        work = copy.open(lambda progress: None), asyncio.to_thread(alter)
        return await asyncio.gather(*work, return_exceptions=True)

    stopped, altered = asyncio.run(both())
    assert "another session needs slow to itself" in str(stopped)
    assert (altered, homes()) == (None, [])


async def test_a_snapshot_leaves_no_task_to_be_cancelled_in_mid_statement(dsn, monkeypatch):
    monkeypatch.setattr(source, "WATCH_S", 0.001)
    tasks = asyncio.all_tasks()
    watching = """SELECT 1 FROM pg_stat_activity
        WHERE datname = current_database() AND query ^@ '-- A table on which'"""
    async with source.snapshot(dsn, Options()):
        await asyncio.to_thread(wait_for, lambda: run(dsn, watching))
    assert asyncio.all_tasks() == tasks


async def test_it_says_how_much_and_where_and_checks_the_disk_first(dsn, monkeypatch):
    load(dsn, ORDERS)
    copy = PrivateCopy(dsn, parse_queries(BY_CUSTOMER), Options())
    said = await copy.describe("shop")
    ((kilobytes,),) = run(dsn, "SELECT pg_table_size('orders') / 1024.0")
    assert said.startswith(f"1 table ({kilobytes / 1024:.1f} MB) will be copied from shop to")
    assert str(folder.data_folder(folder.new_home()).parents[1]) in said
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=50 * 2**20))
    with pytest.raises(Problem, match=r"and 50\.0 MB is free"):
        await copy.describe("shop")
    assert homes() == []
