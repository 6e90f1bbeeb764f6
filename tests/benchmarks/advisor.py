"""`advise` beside a cost-based peer: python -m tests.benchmarks.advisor [FOLDER...]

Each folder has a schema.sql and a queries.sql. The peer's size is the advisor's budget.
"""

import asyncio
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psycopg

from recipes.core.system.processes import Processes
from recipes.postgres.server.cluster import Cluster
from recipes.postgres.server.dependencies import PSQL
from recipes.postgres.sql.workload import read_queries
from tests.benchmarks import cost_peer
from tests.benchmarks.scratch import scratch
from tests.conftest import ROOT, SHARED
from tests.support.running import Command

MEASURE = SHARED / "tools/measure-indexes"


def megabytes(dsn, statements):
    size = "SELECT sum(pg_indexes_size(relid)) FROM pg_stat_user_tables"
    with psycopg.connect(dsn) as connection, connection.transaction(force_rollback=True):
        before = connection.execute(size).fetchone()[0]
        for statement in statements:
            connection.execute(statement)
        return (connection.execute(size).fetchone()[0] - before) / 2**20


def compare(workload, dsn, folder):
    load = [PSQL.require(), dsn, "-Xq", "-v", "ON_ERROR_STOP=1", "-f", workload / "schema.sql"]
    subprocess.run(load, check=True, stdout=subprocess.DEVNULL)
    queries = workload / "queries.sql"
    theirs = cost_peer.propose(dsn, [each.sql for each in read_queries(queries)])
    budget, start = megabytes(dsn, theirs), time.perf_counter()
    advice = Command().json(
        "advise", "--dsn", dsn, "--queries", queries, "--budget-mb", budget, "-y"
    )
    print(f"{workload.name}: advice within {budget:.0f} MB in {time.perf_counter() - start:.0f} s")
    print(json.dumps({key: advice[key] for key in ("speedup", "warnings")}), flush=True)
    sets = {"advise": [each["ddl"] for each in advice["indexes"]], "peer": theirs}
    for name, statements in sets.items():
        (folder / name).write_text("".join(f"{each.rstrip(';')};\n" for each in statements))
    if MEASURE.exists():
        named = [f"{name}={folder / name}" for name in sets]
        subprocess.run([sys.executable, MEASURE, dsn, queries, *named], check=True)
    else:
        print("The independent measuring tool is not here, so that is the advisor's own figure.")


def main():
    for workload in map(Path, sys.argv[1:] or sorted((ROOT / "tests/workloads").iterdir())):
        with scratch() as folder:
            processes = Processes(folder / "processes.json")
            cluster = Cluster(folder, processes)
            try:
                asyncio.run(cluster.start())
                compare(workload, cluster.dsn, folder)
            finally:
                processes.stop_all()
                shutil.rmtree(cluster.folder)


if __name__ == "__main__":
    main()
