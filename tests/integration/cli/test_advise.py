import asyncio
import json
import shutil
import subprocess
import sys

import psycopg
import pytest

from console.main import main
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
        load(server.dsn, f"{ORDERS}; CREATE EXTENSION pg_stat_statements")
        run(server.dsn, "SELECT pg_stat_statements_reset(); SELECT * FROM orders WHERE id = 1")
        # Sleeping makes it the costliest by far, however busy the machine is.
        slow = "SELECT now() - interval '1 day', pg_sleep(0.005) FROM orders WHERE customer = 7;"
        run(server.dsn, slow * 20)
        status, out, _ = advise("--dsn", server.dsn, "--top", "1", "-y", "--json", sql="")
    finally:
        processes.stop_all()
        shutil.rmtree(server.folder)
    (query,) = json.loads(out)["queries"]
    assert (status, query["parameters"]) == (0, "generic")
    assert query["title"].startswith("20 calls")
    assert query["indexes"] == ["orders_customer_idx"]
