"""A whole Postgres run beside its floor: python -m tests.benchmarks.hands_free"""

import contextlib
import subprocess
import time

import psycopg

from recipes.core.system.files import load_state
from recipes.core.workspace.workspace import Workspace
from recipes.postgres.server.cluster import Cluster
from recipes.postgres.steps.support.screenshots import WINDOW_S
from tests.benchmarks.scratch import scratch
from tests.support.running import Command

# Work that overlaps the dashboard's load is not counted, since the windows already are.
WORKING = """
SELECT bool_or(state = 'active') AND NOT bool_or(application_name = 'opsconsole load')
FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
"""


def seconds_at_work(home, run):
    """For how long Postgres had a statement running, by looking 20 times a second."""
    worked = 0.0
    while run.poll() is None:
        time.sleep(0.2)
        if not load_state(home / "cluster.json"):
            continue
        with (
            contextlib.suppress(psycopg.OperationalError),
            psycopg.connect(Cluster(home, None).dsn, dbname="postgres", autocommit=True) as watcher,
        ):
            while True:
                start = time.perf_counter()
                working = watcher.execute(WORKING).fetchone()[0]
                time.sleep(0.05)
                worked += (time.perf_counter() - start) * bool(working)
    return worked


def main():
    with scratch() as folder:
        workspace = Workspace.at(folder / "work")
        Command().run("check", "postgres", "-w", workspace.root)
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        run = Command().start("run", "postgres", "-w", workspace.root, "--yes", **quiet)
        worked = seconds_at_work(workspace.private_dir, run)
        took, floor = time.perf_counter() - start, 2 * WINDOW_S + worked
    assert run.returncode == 0
    print(
        f"Hands-free: {took:.0f} s, {took / floor:.2f}x its floor of {2 * WINDOW_S} s "
        f"+ {worked:.0f} s of Postgres's work (target 1.5)"
    )


if __name__ == "__main__":
    main()
