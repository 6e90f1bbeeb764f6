"""Each kind of migration is applied and reversed by its own tool, where that is installed."""

import asyncio

import pytest

from recipes.core.system.problems import Problem
from recipes.postgres.advisor import report
from recipes.postgres.advisor.advice import Advice, Options
from recipes.postgres.advisor.apply import apply
from recipes.postgres.advisor.explanations import candidate_of
from recipes.postgres.advisor.measure.trial_indexes import Built
from recipes.postgres.advisor.migrations import Style
from recipes.postgres.advisor.user_indexes import evaluate_indexes
from recipes.postgres.sql.workload import parse_queries
from tests.support.postgres.advisor import advice_for, indexes_in, load, run
from tests.support.postgres.migrations import RUNNERS
from tests.support.postgres.production import reader

AWKWARD = """(lower(note)) WHERE note <> ' :name 100%s #{x} \\d "q" é'::text"""
DEFINITIONS = """SELECT indexdef FROM pg_indexes WHERE tablename IN ('Odd one', 'parted')"""


@pytest.mark.parametrize("format", RUNNERS)
def test_it_applies_and_reverses(dsn, tmp_path, format):
    run(
        dsn, 'CREATE TABLE "Odd one" (note text); CREATE TABLE parted (k int) PARTITION BY HASH (k)'
    )
    built = Built("A b", [], [], 0, schema="public", table="Odd one", definition=AWKWARD)
    parted = built._replace(name="k", table="parted", definition="(k)", partitioned=True)
    chosen = [candidate_of(built._replace(on_expressions=True)), candidate_of(parted)]
    up, down = RUNNERS[format](
        report.migration(Advice((), ()), chosen, Style(format)), dsn, tmp_path
    )
    up()
    definitions = sorted(run(dsn, DEFINITIONS))
    assert len(definitions) == 2
    assert AWKWARD.partition("<> ")[2] in definitions[0][0]
    down()
    assert run(dsn, DEFINITIONS) == []


EARLIER = {
    "django": (
        "shop.0001_earlier",
        "from django.db import migrations\n"
        "class Migration(migrations.Migration):\n"
        "    operations = [migrations.RunSQL('CREATE TABLE t (k int)', 'DROP TABLE t')]\n",
    ),
    "alembic": (
        "1a2b",
        "from alembic import op\n"
        "revision, down_revision = '1a2b', None\n"
        "def upgrade(): op.execute('CREATE TABLE t (k int)')\n"
        "def downgrade(): op.execute('DROP TABLE t')\n",
    ),
}
ON_T = candidate_of(Built("t_k", [], [], 0, schema="public", table="t", definition="(k)"))


@pytest.mark.parametrize("format", EARLIER)
def test_it_follows_the_migration_that_after_names(dsn, tmp_path, format):
    after, earlier = EARLIER[format]
    text = report.migration(Advice((), ()), [ON_T], Style(format, after))
    up, down = RUNNERS[format](text, dsn, tmp_path, earlier)
    up()
    assert indexes_in(dsn)["t_k"]
    down()
    assert "t_k" not in indexes_in(dsn)
    assert run(dsn, "TABLE t") == []


LONG = "a_partition_whose_name_leaves_no_room_for_that_of_its_index"
EVENTS = f"""CREATE TABLE events (id int, k int, note text) PARTITION BY RANGE (id);
CREATE SCHEMA old;
CREATE TABLE old."Early" PARTITION OF events FOR VALUES FROM (0) TO (9000);
CREATE TABLE late PARTITION OF events DEFAULT PARTITION BY HASH (id);
CREATE TABLE {LONG}_0 PARTITION OF late FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE {LONG}_1 PARTITION OF late FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO events SELECT i, i * 7 % 5003, md5(i::text) FROM generate_series(1, 30000) i"""
BY_K = "SELECT * FROM events WHERE k = 7"
ON_LEAVES = """SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid
    WHERE relkind = 'i' AND relispartition AND indisvalid"""


def test_partitions_are_indexed_concurrently_and_then_only_attached(dsn, tmp_path):
    load(dsn, EVENTS)
    advice = advice_for(dsn, BY_K)
    (index,) = advice.indexes
    parts = index.partition_indexes
    assert [each.concurrent for each in parts] == [True] * 3
    up, down = RUNNERS["sql"](report.migration(advice), dsn, tmp_path)
    for create in (up, lambda: asyncio.run(apply(dsn, [index]))):
        create()
        assert sorted(run(dsn, ON_LEAVES)) == sorted((each.name,) for each in parts)
        assert indexes_in(dsn)[index.name]
        down()
        assert (indexes_in(dsn), run(dsn, ON_LEAVES)) == ({}, [])
    ddl = "CREATE UNIQUE INDEX ON events (k, id)"
    (own,) = asyncio.run(evaluate_indexes(dsn, parse_queries(BY_K), ddl, Options()))
    asyncio.run(apply(dsn, [own]))
    assert sorted(run(dsn, ON_LEAVES)) == sorted((each.name,) for each in own.partition_indexes)


def test_a_reader_who_applies_is_sent_to_the_owner(dsn):
    run(dsn, "CREATE TABLE t (k int)")
    with pytest.raises(Problem, match="as the table's owner") as raised:
        asyncio.run(apply(reader(dsn), [ON_T]))
    assert "were created" not in str(raised.value)
