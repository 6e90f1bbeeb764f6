import asyncio
import json
import shutil
import subprocess
import sys

import psycopg
import pytest

from console.main import main
from recipes.postgres.advisor.sources.top_queries import top_queries
from recipes.postgres.server.cluster import Cluster
from tests.support.postgres.advisor import BY_CUSTOMER, ORDERS, indexes_in, load, run


@pytest.fixture
def advise(monkeypatch, capsys, tmp_path):
    def call(*arguments, sql=BY_CUSTOMER):
        if sql:
            (tmp_path / "slow.sql").write_text(sql)
            arguments += ("--queries", str(tmp_path / "slow.sql"))
        monkeypatch.setattr(sys, "argv", ["opsconsole", "advise", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return call


def test_json_through_a_service_file(advise, dsn, tmp_path, monkeypatch):
    load(dsn, ORDERS)
    lines = [f"{key}={value}" for key, value in psycopg.conninfo.conninfo_to_dict(dsn).items()]
    (tmp_path / "services").write_text("\n".join(["[shop]", *lines, ""]))
    monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
    sql = "SELECT * FROM orders WHERE customer = $1"
    status, out, _ = advise("--dsn", "service=shop", "-y", "--json", "--values", "q1=7", sql=sql)
    answer = json.loads(out)
    (index,), (query,) = answer["indexes"], answer["queries"]
    assert (status, answer["schema"], index["helps"], query["id"]) == (0, 1, ["Q1"], "Q1")
    assert index["ddl"].startswith("CREATE INDEX CONCURRENTLY orders_customer_idx ON public.orders")
    assert index["size_bytes"] > 0
    assert query["after_ms"] < query["before_ms"]
    assert query["fault"]["relation"] == "orders"


def test_the_report_is_a_migration_and_a_failed_query_is_exit_1(advise, dsn):
    load(dsn, ORDERS)
    status, out, err = advise("--dsn", dsn, "-y", sql=f'{BY_CUSTOMER} TABLE "a\nDROP TABLE orders"')
    assert status == 1
    assert "! Q2: It failed" in err
    assert "At fault: Seq Scan on orders" in out
    subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=1", dsn], input=out.encode(), check=True)
    assert set(indexes_in(dsn)) == {"orders_pkey", "orders_customer_idx"}


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "block writes"),
        ([], 2, "--yes"),
        (["--estimate"], 1, "needs the hypopg extension"),
    ],
)
def test_refusals(advise, cluster, arguments, status, words):
    code, out, err = advise("--dsn", cluster.dsn, *arguments)
    assert (code, out) == (status, "")
    assert words in err


def test_the_top_of_pg_stat_statements(advise, tmp_path, processes):
    server = Cluster(tmp_path, processes)
    try:
        asyncio.run(server.start())
        assert "does not have pg_stat_statements" in advise("--dsn", server.dsn, sql="")[2]
        run(server.dsn, "ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements")
        asyncio.run(server.stop())
        asyncio.run(server.start())
        load(server.dsn, f"{ORDERS}; CREATE TABLE old (id int)")
        # As after an upgrade of the server: this version has total_time, not total_exec_time.
        run(server.dsn, "CREATE EXTENSION pg_stat_statements VERSION '1.7'")
        run(server.dsn, "SELECT pg_stat_statements_reset(); SELECT * FROM orders WHERE id = 1")
        # Sleeping makes it the costliest by far, however busy the machine is.
        slow = "SELECT now() - interval '1 day', pg_sleep(0.005) FROM orders WHERE customer = 7;"
        run(server.dsn, slow * 20)
        run(server.dsn, "INSERT INTO old SELECT id FROM orders WHERE code = 7")
        run(server.dsn, "INSERT INTO old VALUES (1), (2)")
        queries, traffic = asyncio.run(top_queries(server.dsn, 9))
        inserts = [each.sql for each in queries if each.writes]
        assert inserts == ["INSERT INTO old SELECT id FROM orders WHERE code = $1"]
        assert sum(write.rows for write in traffic.writes) == 3
        values = f"{queries[0].queryid}=1 day,0,9"
        status, out, _ = advise(
            "--dsn", server.dsn, "--values", values, "--top", "1", "-y", "--json", sql=""
        )
        again = asyncio.run(top_queries(server.dsn, 99)).queries
        assert {each.sql for each in again} == {each.sql for each in queries}  # none of its own
    finally:
        processes.stop_all()
        shutil.rmtree(server.folder)
    (query,) = json.loads(out)["queries"]
    assert (status, query["parameters"]) == (0, "values")
    assert (query["queryid"], query["values"]) == (queries[0].queryid, ["1 day", "0", "9"])
    assert query["title"].startswith("20 calls")
    assert query["indexes"] == ["orders_customer_idx"]


def test_try_diagnoses_each_index_on_the_queries_that_read_its_table(advise, dsn):
    load(dsn, f"{ORDERS}; CREATE TABLE notes (n int); CREATE TABLE idle (n int)")
    right, wrong = "CREATE INDEX ON orders (customer)", "create index on orders (code, customer);"
    tries = [f"--try={ddl}" for ddl in (right, wrong, "CREATE INDEX ON idle (n)")]
    status, out, _ = advise("--dsn", dsn, "-y", "--json", *tries, sql=f"{BY_CUSTOMER} TABLE notes")
    answer = json.loads(out)
    assert (status, answer["indexes"], answer["trials"][0]["verdict"]) == (0, [], "helps")
    assert [(each["ddl"], each["query"], each["cause"]) for each in answer["trials"]] == [
        (right, "Q1", None),
        (wrong, "Q1", "not_leading"),
        ("CREATE INDEX ON idle (n)", "Q1", "unrelated"),
        ("CREATE INDEX ON idle (n)", "Q2", "unrelated"),
    ]
    assert list(indexes_in(dsn)) == ["orders_pkey"]


def test_try_gives_the_unrelated_queries_one_line(advise, dsn):
    load(dsn, ORDERS)
    others = "SELECT * FROM orders WHERE code = 1; SELECT * FROM orders WHERE code = 2;"
    tries = [f"--try=CREATE INDEX ON orders ({column})" for column in ("customer", "note")]
    _, out, _ = advise("--dsn", dsn, "-y", *tries, sql=others + BY_CUSTOMER)
    useful, useless = out.strip().split("\n\n")
    assert useful.index("Q3 helps") < useful.index("Q1, Q2 ignored (unrelated)")
    assert "doesn't filter" not in useful
    assert useless.count("The planner ignores") == 1
    assert useless.endswith("Q2, Q3 ignored (unrelated)")


def test_try_only_plans_what_it_cannot_run_and_names_a_failed_query(advise, dsn):
    load(dsn, ORDERS)
    sql = "DELETE FROM orders WHERE code = 5; SELECT * FROM orders WHERE code + 1 = $1; TABLE nope"
    status, out, err = advise("--dsn", dsn, "-y", "--try", "CREATE INDEX ON orders (code)", sql=sql)
    assert status == 1
    assert "Q1 helps" in out
    assert "Planned, not run" in out
    assert "Q2 ignored (expression)" in out
    assert "! Q3: It failed" in err


@pytest.mark.parametrize(
    ("ddl", "flags", "words"),
    [
        ("CREATE INDEX ON orders (code)", [], "block writes"),
        ("CREATE INDEX ON orders (code); DROP TABLE orders", ["-y"], "not a CREATE INDEX"),
        ("CREATE INDEX orders", ["-y"], "Can't read"),
        ("CREATE INDEX ON orders (nope)", ["-y"], '"nope" does not exist'),
    ],
)
def test_try_refuses(advise, dsn, ddl, flags, words):
    load(dsn, "CREATE TABLE orders (customer int, code int)")
    status, out, err = advise("--dsn", dsn, "--try", ddl, *flags)
    assert (status > 0, out) == (True, "")
    assert words in err
    assert run(dsn, "SELECT count(*) FROM orders") == [(0,)]
