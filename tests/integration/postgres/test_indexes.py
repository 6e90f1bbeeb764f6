"""create_indexes.sql against a real server."""

import asyncio
from types import SimpleNamespace

import psycopg
import pytest

from recipes.core.engine.questions import Consent
from recipes.core.engine.recipe import Job
from recipes.core.engine.run import Run
from recipes.core.system.problems import Problem
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.deliverables import BASELINE, INDEX_DDL, QUERY_FILE, SCHEMA_FILE
from recipes.postgres.recipe import RECIPE
from recipes.postgres.server import schema
from recipes.postgres.server.indexes import with_indexes, without_indexes
from recipes.postgres.server.service import ExternalServer
from recipes.postgres.steps import indexes as step
from recipes.postgres.steps.support.measure import measure
from tests.support.postgres.production import owner_of, pgbouncer

SCHEMA = """
CREATE TABLE housing (a int, b varchar(9), "Email" text);
CREATE UNIQUE INDEX theirs ON housing ("Email");
CREATE TABLE parts (a int) PARTITION BY RANGE (a);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (9);
"""
INDEXES = """SELECT relname, oid FROM pg_class
WHERE relkind IN ('i', 'I') AND relnamespace = 'public'::regnamespace"""


class Site:
    """A workspace on the test's database, and an operator whose every answer is `agrees`."""

    hands_free = True

    def __init__(self, root, connection, server, processes):
        self.sql = connection.execute
        self.server = server
        self.said = []
        self.asked = []
        self.agrees = True
        self.on_output = lambda text: None
        services = SimpleNamespace(running=lambda name: server, in_use=set(), died=list)
        job = Job(RECIPE, Workspace.at(root))
        self.run = Run(job, RECIPE.step("indexes"), self, processes, services)

    def tell(self, event):
        self.said.append(getattr(event, "text", ""))
        self.on_output(self.said[-1])

    async def ask(self, question):
        self.asked.append(question)
        return self.agrees

    def write(self, script):
        (self.run.workspace.results / INDEX_DDL).write_text(script)

    def write_input(self, name, text):
        path = self.run.workspace.root / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)

    async def apply(self, script):
        self.write(script)
        await step.perform(self.run)

    def indexes(self):
        return dict(self.sql(INDEXES).fetchall())

    def definition(self, name):
        return self.sql("SELECT pg_get_indexdef(%s::regclass)", [name]).fetchone()[0]


@pytest.fixture
def site(tmp_path, dsn, processes):
    server = ExternalServer(dsn)
    with psycopg.connect(dsn, autocommit=True) as connection:
        connection.execute(SCHEMA)
        site = Site(tmp_path, connection, server, processes)
        with site.run.workspace.lock("postgres"):
            site.run.workspace.results.mkdir(exist_ok=True)
            yield site


@pytest.mark.parametrize(
    "script",
    [
        'CREATE INDEX ON housing ("Email")',
        'CREATE UNIQUE INDEX ON housing ("Email")',
        'CREATE UNIQUE INDEX theirs ON housing ("Email")',
        "CREATE INDEX IF NOT EXISTS theirs ON housing (a)",
        "DROP INDEX theirs; CREATE INDEX ON housing (a)",
    ],
)
async def test_a_users_index_is_never_dropped(site, script):
    before = site.indexes()
    await site.apply(script)
    after = site.indexes().keys()
    async with without_indexes(site.run):
        assert site.indexes() == before
    assert site.indexes().keys() == after
    await site.apply("CREATE INDEX other ON housing (b)")
    assert site.indexes().keys() == {"theirs", "other"}
    assert site.indexes()["theirs"] == before["theirs"]


async def test_a_users_index_is_not_replaced_by_name(site):
    before = site.indexes()
    with pytest.raises(Problem, match="Another index is named theirs"):
        await site.apply("DROP INDEX theirs; CREATE INDEX theirs ON housing (a)")
    assert site.indexes() == before


async def test_an_index_that_the_user_made_again_is_theirs(site):
    await site.apply("CREATE INDEX mine ON housing (a)")
    site.sql("DROP INDEX mine; CREATE INDEX mine ON housing (a)")
    async with without_indexes(site.run):
        assert "mine" in site.indexes()
    assert any("mine stays in place" in line for line in site.said)


@pytest.mark.parametrize("private", [True, False])
async def test_the_journal_of_0_1_0_is_proof_only_on_the_private_cluster(
    site, monkeypatch, private
):
    async def loaded(run):
        return SimpleNamespace(dsn=site.server.dsn) if private else site.server

    monkeypatch.setattr(schema, "loaded", loaded)
    ddl = "CREATE INDEX old ON housing (a)"
    site.write(ddl)
    site.run.ran(ddl)
    site.sql(ddl)
    async with without_indexes(site.run):
        assert ("old" in site.indexes()) != private
    assert "old" in site.indexes()


@pytest.mark.parametrize(
    "target",
    [
        "housing (a ASC NULLS LAST)",
        "housing (a) WHERE b IN ('x', 'y')",
        "public.housing USING btree (lower(housing.b))",
        "parts (a)",
    ],
)
@pytest.mark.parametrize("create", ["CREATE INDEX", "create unique index"])
async def test_no_duplicate_is_built(site, create, target):
    await site.apply(f"{create} ON {target}")
    built = site.indexes()
    assert len(built) > 1
    await site.apply(f"{create} ON {target}; {create} ON {target}")
    await with_indexes(site.run)
    assert site.indexes() == built


@pytest.mark.parametrize("create", ["CREATE INDEX", "CREATE INDEX CONCURRENTLY IF NOT EXISTS"])
async def test_an_edited_definition_is_rebuilt(site, create):
    await site.apply(f"{create} mine ON housing (a)")
    site.write(f"{create} mine ON housing (a DESC)")
    await with_indexes(site.run)
    assert site.definition("mine").endswith("(a DESC)")
    with pytest.raises(Problem, match="absent"):
        await site.apply(f"DROP INDEX mine; {create} mine ON housing (absent)")
    assert site.indexes().keys() == {"theirs", "mine"}


async def test_an_ordinary_script(site):
    script = """\\timing on
        BEGIN; CREATE EXTENSION pg_trgm; DROP INDEX IF EXISTS words;
        CREATE INDEX words ON housing USING gin (b gin_trgm_ops);
        CREATE INDEX brief ON housing (a); DROP INDEX brief;
        ANALYZE housing; TRUNCATE housing; COMMIT;"""
    site.sql("INSERT INTO housing VALUES (1)")
    site.write(script)
    async with without_indexes(site.run):
        assert site.indexes().keys() == {"theirs"}
    for _ in range(2):
        await site.apply(script)
        assert site.indexes().keys() == {"theirs", "words"}
    assert site.sql("SELECT count(*) FROM pg_stats WHERE tablename = 'housing'").fetchone() == (3,)
    assert site.sql("SELECT count(*) FROM housing").fetchone() == (1,)
    for named in ("`\\timing on`", "`TRUNCATE housing`", "DROP INDEX brief"):
        assert any(line.startswith(f"Not run: {named}") for line in site.said)


async def test_a_broken_script_does_not_stop_the_baseline(site):
    site.write("CREATE INDEX ON; SET nonsense = 1; CREATE INDEX ON housing (absent)")
    async with without_indexes(site.run) as dsn:
        assert dsn == site.server.dsn
    with pytest.raises(Problem, match="can't read `CREATE INDEX ON`"):
        await with_indexes(site.run)


@pytest.mark.parametrize("moment", ["DROP INDEX", "measuring", "CREATE INDEX"])
async def test_a_cancel_leaves_the_indexes_in_place(site, moment):
    await site.apply("CREATE INDEX one ON housing (a); CREATE INDEX two ON parts (a)")
    names = site.indexes().keys()

    async def measure():
        async with without_indexes(site.run):
            site.run.say("measuring")
            await asyncio.sleep(0)

    task = asyncio.create_task(measure())
    site.on_output = lambda text: text.startswith(moment) and task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert site.indexes().keys() == names


async def test_nothing_is_built_on_a_users_server_without_consent(site):
    await site.server.start()
    before, site.agrees = site.indexes(), False
    with pytest.raises(Problem, match="Nothing was changed") as refusal:
        await site.apply("CREATE INDEX mine ON housing (a)")
    assert site.indexes() == before
    assert "--private" in refusal.value.fix
    [question] = site.asked
    database = site.sql("SELECT current_database()").fetchone()[0]
    assert isinstance(question, Consent)
    assert f"in database {database} on " in question.prompt
    assert "Writes to each table wait" in question.prompt


async def test_nothing_is_dropped_from_a_users_server_without_consent(site):
    await site.apply("CREATE INDEX mine ON housing (a)")
    before, site.agrees = site.indexes(), False
    with pytest.raises(Problem, match="Nothing was changed"):
        async with without_indexes(site.run):
            pass
    assert site.indexes() == before
    assert "mine" in site.asked[-1].prompt


async def test_no_schema_is_loaded_on_a_users_server_without_consent(site):
    site.write_input(SCHEMA_FILE, "CREATE TABLE loaded (a int);")
    site.sql("DROP TABLE housing, parts")
    site.agrees = False
    with pytest.raises(Problem, match="Nothing was changed"):
        await schema.load(site.run)
    assert site.sql("SELECT to_regclass('loaded')").fetchone() == (None,)
    assert "may drop tables" in site.asked[-1].prompt


def settings_of_next_client(pooled):
    with psycopg.connect(pooled) as client:
        changed = "SELECT name FROM pg_settings WHERE source = 'session' AND name !~ 'application'"
        return {name for (name,) in client.execute(changed)}


@pytest.fixture
def pooled(site, dsn, processes):
    """The site's server, behind a pooler with one connection, which every client therefore gets."""
    with pgbouncer(owner_of(dsn, "housing"), processes, size=1) as site.server.dsn:
        yield site.server.dsn


async def test_no_setting_reaches_a_poolers_other_clients(site, pooled):
    before = settings_of_next_client(pooled)
    site.write_input(QUERY_FILE, "SET search_path = public; TABLE housing;")
    await site.apply(
        "CREATE INDEX one ON housing (a); CREATE INDEX CONCURRENTLY two ON housing (b)"
    )
    async with without_indexes(site.run) as dsn:
        assert site.indexes().keys() == {"theirs"}
        await measure(site.run, dsn, BASELINE)
    assert site.indexes().keys() == {"theirs", "one", "two"}
    with pytest.raises(Problem, match="through a pooler"):
        await site.apply("SET work_mem = '9MB'; CREATE INDEX three ON housing (a, b)")
    assert "three" not in site.indexes()
    assert settings_of_next_client(pooled) == before


async def test_a_build_behind_a_pooler_stops_waiting_for_a_lock(site, pooled, dsn, monkeypatch):
    monkeypatch.setattr("recipes.postgres.server.index_catalog.LOCK_TIMEOUT", "50ms")
    with psycopg.connect(dsn) as writer:
        writer.execute("INSERT INTO housing (a) VALUES (1)")
        with pytest.raises(Problem, match="lock timeout"):
            await site.apply("CREATE INDEX mine ON housing (a)")
