"""From a read-only login on a live server to a migration, with no harm done."""

import contextlib
import json
import threading

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from tests.support.postgres.advisor import run, wait_for
from tests.support.postgres.production import EXPOSURES, load_observatory, primary, reader
from tests.support.running import Command

APPLICATION = {
    "SELECT * FROM sightings WHERE star = %s ORDER BY night DESC LIMIT %s": lambda n: (n, 5),
    "SELECT id, seen FROM ONLY sky.alerts WHERE code = md5(%s::text)": lambda n: (n,),
    f'SELECT "Id" FROM {EXPOSURES} WHERE "größe" = %s AND band = %s': lambda n: (n, "radio"),
    "SELECT * FROM sky.stars WHERE loud_label = %s": lambda n: (f"HD {n}%",),
}
CATALOG = """SELECT
    (SELECT array_agg((oid, xmin)::text ORDER BY oid) FROM pg_class),
    (SELECT array_agg((indexrelid, xmin)::text ORDER BY indexrelid) FROM pg_index),
    (SELECT array_agg(xmin::text ORDER BY starelid, staattnum, stainherit) FROM pg_statistic),
    (SELECT count(*) FROM pg_proc), (SELECT count(*) FROM pg_type),
    (SELECT array_agg(analyze_count + vacuum_count ORDER BY relid) FROM pg_stat_user_tables)"""


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with primary(tmp_path_factory.mktemp("primary")) as server:
        run(server.dsn, "ALTER SYSTEM SET autovacuum = off")
        run(server.dsn, "SELECT pg_reload_conf()")
        load_observatory(server.dsn)
        run(server.dsn, "CREATE EXTENSION pg_stat_statements")
        yield server, reader(server.dsn)


def use_the_application(dsn):
    with psycopg.connect(dsn, autocommit=True) as connection:
        connection.execute("SELECT pg_stat_statements_reset()")
        for number in range(1, 11):
            for sql, values in APPLICATION.items():
                connection.execute(sql.replace("100%", "100%%"), values(number))


@contextlib.contextmanager
def writer(dsn):
    """It fails if it ever has to wait for a lock, however busy the machine is."""
    done, outcomes = threading.Event(), []

    def write():
        impatient = make_conninfo(dsn, options="-c lock_timeout=500")
        with psycopg.connect(impatient, autocommit=True) as connection:
            while not done.wait(0.05):
                try:
                    connection.execute("UPDATE sky.alerts SET seen = seen + 1 WHERE id = 5")
                    with connection.transaction():
                        connection.execute(f"LOCK sky.stars, {EXPOSURES} IN ROW EXCLUSIVE MODE")
                    outcomes.append("written")
                except psycopg.Error as error:
                    outcomes.append(str(error))

    thread = threading.Thread(target=write)
    thread.start()
    try:
        wait_for(lambda: outcomes)
        yield outcomes
    finally:
        done.set()
        thread.join()


def advise(dsn, *more):
    command = Command()
    done = command.run("advise", "--dsn", dsn, "--top", 10, "--copy", "--yes", *more)
    assert (done.returncode, command.living()) == (0, []), done.stderr
    assert "will be copied from" in done.stderr.splitlines()[0]
    return done.stdout


def assert_the_application_is_faster(advice):
    reads = [query for query in advice["queries"] if "UPDATE" not in query["title"]]
    assert len(reads) == len(APPLICATION)
    for query in reads:
        assert (query["basis"], query["parameters"]) == ("measured", "values"), query
        assert query["before_ms"] > 5 * query["after_ms"], query
    assert all(isinstance(index["write_cost_percent"], int | float) for index in advice["indexes"])
    assert [index["ddl"].split()[-1] for index in advice["drop"]] == ["sky.alerts_id_again;"]


def test_a_reader_beside_a_writer(live):
    server, login = live
    use_the_application(server.dsn)
    before = run(server.dsn, CATALOG)
    with writer(server.dsn) as writes:
        advice = json.loads(advise(login, "--json"))
    assert (set(writes), run(server.dsn, CATALOG)) == ({"written"}, before)
    assert_the_application_is_faster(advice)
    assert "sky.salaries" not in advice["copy"]["tables"]
    with psycopg.connect(server.dsn) as connection, connection.transaction(force_rollback=True):
        for index in advice["indexes"]:  # each name is free, though its table was not copied
            connection.execute(index["ddl"].replace(" CONCURRENTLY", ""))


@pytest.mark.matrix
def test_a_replica_as_the_source(live, tmp_path):
    server, login = live
    with primary(tmp_path, copy_of=server) as replica:
        assert run(replica.dsn, "SELECT pg_is_in_recovery()") == [(True,)]
        use_the_application(replica.dsn)
        with writer(server.dsn):
            advice = json.loads(advise(make_conninfo(login, port=replica.port), "--json"))
    assert_the_application_is_faster(advice)
