"""The steps through the command line, as far as they go without a browser."""

import json
import os
import socket
import subprocess

import psycopg
import pytest

from recipes.core.engine.engine import Engine
from recipes.core.engine.recipe import Job
from recipes.core.engine.step_status import step_statuses
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres.recipe import RECIPE
from recipes.postgres.server.cluster import Cluster
from tests.support.running import Command


@pytest.fixture
def opsconsole(tmp_path):
    command = Command(XDG_DATA_HOME=str(tmp_path / "no tools"))  # so that no pgAdmin is warmed
    yield command
    assert command.living() == []


def run(opsconsole, root, until, *more):
    return opsconsole.run("run", "postgres", "-w", root, "--until", until, *more)


def test_a_failing_sql_file_names_the_line_and_a_retry_succeeds(opsconsole, transit):
    schema = transit / task.SCHEMA_FILE
    sound = schema.read_text()
    schema.write_text(sound + "CREATE TABLE broken (id no_such_type);\n")
    done = run(opsconsole, transit, "schema")
    assert done.returncode == 1
    assert f"sql:{len(sound.splitlines()) + 1}: ERROR: type" in done.stderr
    assert f"Correct {task.SCHEMA_FILE}" in done.stderr
    schema.write_text(sound)
    run(opsconsole, transit, "schema")
    assert "Loading 60000 trips" in (transit / "results" / task.SCHEMA_LOG).read_text()


def test_a_failing_or_slow_query_does_not_stop_the_others(opsconsole, transit):
    queries = "SELECT 1; SELECT * FROM absent; SELECT pg_sleep(60); DELETE FROM repair; "
    (transit / task.QUERY_FILE).write_text(queries + "SELECT * FROM repair")
    done = run(opsconsole, transit, "baseline", "--timeout", "3")
    assert 'Q2: Postgres refused the query: relation "absent" does not exist' in done.stderr
    assert "Q3: The query did not finish within 3 s" in done.stderr
    after_the_delete = json.loads((transit / "results" / task.BASELINE.plan("Q5")).read_text())
    assert after_the_delete[0]["Plan"]["Actual Rows"] == 40_000


def test_a_busy_port(opsconsole, transit):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run(opsconsole, transit, "start", "--port", port)
    assert done.returncode == 1
    assert f"Port {port} is in use" in done.stderr
    assert "leave out --port" in done.stderr


def test_a_wrong_dsn_gives_the_cause_and_not_the_password(opsconsole, transit, cluster):
    dsn = f"postgresql://pguser:hunter2@127.0.0.1:{cluster.port}/pgbench"
    done = run(opsconsole, transit, "start", "--dsn", dsn)
    assert done.returncode == 1
    assert "password authentication failed" in done.stderr
    assert ".pgpass" in done.stderr
    written = [file.read_text() for file in transit.rglob("*") if file.is_file()]
    assert not any("hunter2" in text for text in [done.stderr, done.stdout, *written])


def test_a_missing_program_names_the_way_out(opsconsole, transit, tmp_path):
    opsconsole.env |= {"OPSCONSOLE_POSTGRES_BIN": str(tmp_path), "PATH": ""}
    done = run(opsconsole, transit, "start")
    assert done.returncode == 1
    assert "Postgres server is not installed" in done.stderr
    assert "opsconsole doctor --fix" in done.stderr


def test_half_of_the_inputs_is_an_error(opsconsole, transit):
    (transit / task.QUERY_FILE).unlink()
    done = run(opsconsole, transit, "start")
    assert done.returncode == 2
    assert f"{task.QUERY_FILE} is missing" in done.stderr


def test_another_server_is_loaded_only_with_consent(opsconsole, transit, dsn):
    def tables():
        with psycopg.connect(dsn) as connection:
            return connection.execute("SELECT count(*) FROM pg_stat_user_tables").fetchone()[0]

    done = run(opsconsole, transit, "schema", "--dsn", dsn)
    assert (done.returncode, tables()) == (2, 0)
    assert "--yes" in done.stderr
    run(opsconsole, transit, "schema", "--yes")  # the workspace remembers its server
    assert tables() == 3


def test_the_commands_work_as_pasted_and_the_steps_tick(transit, processes):
    job = Job(RECIPE, Workspace.at(transit))
    engine = Engine(job, type("Nobody", (), {"hands_free": True})())
    with job.workspace.lock("postgres"):
        cluster = Cluster(job.workspace.private_dir, processes)
        entry = {"query_id": "Q2", "proposed_index_ddl": "CREATE INDEX ON repair (bike)"}
        (transit / "results" / task.OPTIMIZATION_PLAN).write_text(json.dumps({"queries": [entry]}))
        pasted = ("start", "schema", "baseline", "statistics", "indexes", "recapture")
        group = processes.group("pasted")
        for id in pasted:
            commands = engine.shell(RECIPE.step(id))
            assert cluster.passfile.read_text().strip().rpartition(":")[2] not in commands
            env = os.environ | group.environment
            subprocess.run(["bash", "-e", "-c", commands], check=True, env=env, cwd="/")
    assert tuple(each.step.id for each in step_statuses(job) if each.done) == pasted
    scores = Command().json("check", "postgres", "-w", transit)["scores"]
    assert (scores["baseline_plans"], scores["baseline_times"], scores["table_stats"]) == (1, 1, 1)
    assert scores["optimized_index_scan"] == 0.2
