"""Real pgAdmin in real Chromium. They are slow to start, so the tests share them."""

import asyncio
import os
from io import BytesIO
from types import SimpleNamespace

import httpx
import psutil
import psycopg
import pytesseract
import pytest
import pytest_asyncio
from PIL import Image

from recipes.core.system.problems import Problem
from recipes.core.system.processes import Processes
from recipes.postgres.pgadmin.server import PgAdmin
from recipes.postgres.pgadmin.views import PgAdminViews
from recipes.tools.capture.browser import Browser
from recipes.tools.capture.desktop import Desktop

pytestmark = pytest.mark.asyncio(loop_scope="module")

PASSWORD = "a:b\\c 'd"
ODD = 'Odd <b>&"name"'
SCHEMA = """
CREATE TABLE loans (id int PRIMARY KEY, book int, days int);
INSERT INTO loans SELECT g, g % 50, g % 30 FROM generate_series(1, 5000) g;
CREATE INDEX loans_by_days ON loans (days);
CREATE TABLE books (id int PRIMARY KEY);
INSERT INTO books SELECT generate_series(0, 49);
CREATE TABLE bare (id int);
CREATE SCHEMA "My Shelf";
CREATE TABLE "My Shelf"."Odd <b>&""name\"\"" (id int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF "My Shelf"."Odd <b>&""name\"\"" FOR VALUES FROM (0) TO (9);
CREATE INDEX "<i>&odd" ON "My Shelf"."Odd <b>&""name\"\"" (id);
ANALYZE;
"""
QUERY = """-- Q1: a blank line; 100% of a 'quote
SELECT b.id, (SELECT sum(days) FROM loans l WHERE l.book = b.id AND 'é;%s' <> '')

FROM books b ORDER BY 2; -- the end"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def session(cluster, tmp_path_factory):
    home = tmp_path_factory.mktemp("views")
    with psycopg.connect(cluster.dsn, autocommit=True) as admin:
        quoted = psycopg.sql.quote(PASSWORD)
        admin.execute(f"CREATE ROLE librarian LOGIN PASSWORD {quoted}")
        admin.execute("CREATE DATABASE library OWNER librarian")
    services = home / "services"
    services.write_text(
        f"[library]\nhost=127.0.0.1\nport={cluster.port}\nuser=librarian\ndbname=library\n"
        f"password={PASSWORD}\nsslmode=disable\n"
    )
    processes = Processes(home / "processes.json")
    desktop = Desktop(home, processes)
    browser = Browser(home, processes, desktop)
    pgadmin = PgAdmin(home, processes, "service=library")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PGSERVICEFILE", str(services))
        patch.setenv("OMP_THREAD_LIMIT", "1")
        with psycopg.connect(pgadmin.dsn, autocommit=True) as database:
            database.execute(SCHEMA)
            try:
                views = PgAdminViews(browser, pgadmin)
                await views.open()
                yield SimpleNamespace(
                    views=views, browser=browser, desktop=desktop, pgadmin=pgadmin, db=database
                )
            finally:
                await browser.stop()
                await desktop.stop()
                processes.stop_all()
    with psycopg.connect(cluster.dsn, autocommit=True) as admin:  # a worker may come back to it
        admin.execute("DROP DATABASE library WITH (FORCE)")
        admin.execute("DROP ROLE librarian")


async def words(session, name):
    png = session.desktop.grab(await session.browser.region())
    (session.pgadmin.log.parent / f"{name}.png").write_bytes(png)
    return pytesseract.image_to_string(Image.open(BytesIO(png))).lower()


async def selected(session):
    return await session.browser.page.locator("#id-properties input[name=name]").input_value()


def sessions(session, condition):
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    query = f"SELECT count(*) FROM pg_stat_activity WHERE {others} AND {condition}"
    return session.db.execute(query).fetchone()[0]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


async def test_only_the_key_lets_in_and_no_secret_shows(session):
    address, _, key = session.pgadmin.url.partition("?key=")
    assert httpx.get(address + "browser/", trust_env=False).status_code == 401
    shown = session.pgadmin.log.read_text()
    for process in psutil.Process(os.getpid()).children(recursive=True):
        shown += " ".join(process.as_dict(["cmdline"])["cmdline"] or [])
    assert key not in shown
    assert PASSWORD not in shown


async def test_a_new_index_is_shown_with_its_definition(session):
    await session.views.show_indexes("public", "loans")
    assert await selected(session) == "loans_by_days"
    session.db.execute("CREATE INDEX loans_with_book ON loans (id, book)")
    await session.views.show_indexes("public", "loans", ["absent", "loans_with_book"])
    assert await selected(session) == "loans_with_book"
    seen = await words(session, "indexes")
    assert [word for word in ("indexes", "properties", "definition") if word not in seen] == []


@pytest.mark.parametrize(
    ("schema", "table", "shown"),
    [
        ("public", "books", "books_pkey"),
        ("public", "low", "low_id_idx"),
        ("My Shelf", ODD, "<i>&odd"),
        pytest.param("public", "bare", "bare", marks=pytest.mark.matrix),
    ],
)
async def test_unusual_tables(session, schema, table, shown):
    await session.views.show_indexes(schema, table)
    assert await selected(session) == shown


async def test_a_missing_table_is_named(session):
    with pytest.raises(Problem, match=r"no table public\.absent"):
        await session.views.show_indexes("public", "absent")


async def test_a_plan_its_node_and_its_statistics(session):
    await session.views.show_plan(QUERY)
    seen = await words(session, "plan")
    assert [word for word in ("explain", "graphical") if word not in seen] == []
    await session.views.show_node("Seq Scan", "loans", "l")
    seen = await words(session, "node")
    assert [
        word for word in ("seq scan", "loans", "actual rows", "shared hit") if word not in seen
    ] == []
    await session.views.show_statistics()
    assert "per node type" in await words(session, "statistics")


async def test_a_query_that_writes_is_rolled_back(session):
    await session.views.show_plan("DELETE FROM loans")
    with pytest.raises(Problem, match="one statement"):
        await session.views.show_plan("DELETE FROM loans; COMMIT")
    assert session.db.execute("SELECT count(*) FROM loans").fetchone() == (5000,)
    assert not sessions(session, "state LIKE 'idle in transaction%'")


async def test_the_dashboard(session):
    with psycopg.connect(session.pgadmin.dsn) as reader:
        reader.execute("SELECT FROM books LIMIT 1")
        await session.views.open_dashboard()
        await session.views.show_activity()
        seen = await words(session, "activity")
        assert [word for word in ("dashboard", "transactions", "tuples") if word not in seen] == []
        await session.views.show_locks()
        seen = await words(session, "locks")
        assert [word for word in ("sessions", "locks", "books") if word not in seen] == []


async def test_cancelling_reaches_the_database_and_a_failure_gives_its_cause(session):
    showing = asyncio.create_task(session.views.show_plan("SELECT pg_sleep(600)"))
    await until(lambda: sessions(session, "wait_event = 'PgSleep'"))
    showing.cancel()
    with pytest.raises(asyncio.CancelledError):
        await showing
    await until(lambda: not sessions(session, "query LIKE '%pg_sleep%'"))
    with pytest.raises(Problem, match='relation "absent" does not exist'):
        await session.views.show_plan("SELECT * FROM absent")


@pytest.mark.matrix
@pytest.mark.parametrize("victim", ["pgAdmin", "browser", "display", "session"])
async def test_a_death_in_mid_query_is_told_and_a_retry_succeeds(session, victim):
    showing = asyncio.create_task(session.views.show_plan("SELECT pg_sleep(600)"))
    await until(lambda: sessions(session, "wait_event = 'PgSleep'"))
    if victim == "pgAdmin":
        session.pgadmin._child.process.kill()
    elif victim == "browser":
        session.browser._driver.children()[0].kill()
    elif victim == "display":
        session.desktop._xvfb.process.kill()
    else:
        session.db.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE usename = current_user AND pid <> pg_backend_pid()"
        )
    with pytest.raises(Problem, match=r"stopped|crashed|could not explain"):
        await asyncio.wait_for(showing, 30)
    await session.views.show_plan("SELECT * FROM books")
    await until(lambda: not sessions(session, "wait_event = 'PgSleep'"))
