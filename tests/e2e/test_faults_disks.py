"""Every command on a full disk and on a read-only one: it works, or it names that cause."""

import shutil

import pytest

import assets
from recipes.postgres.server.cluster import ROOT_CLUSTERS
from tests.support.disks import small_disk
from tests.support.postgres.transit_workspace import TRANSIT
from tests.support.running import Command
from tests.support.taskfile.task_files import task_file

pytestmark = pytest.mark.matrix

CAUSES = {"fill": "No space left on device", "protect": "Read-only file system"}
GRADER = "def grade(transcript, workspace_path): return {'free': 1.0}"
READERS = [
    "check pyspy -w done", "verify pyspy -w done", "flame done/results/profile.json",
    "plan plan.json", "practice --list",
]  # fmt: skip
WRITERS = [
    "new other", "export pyspy -w done -o page.html", "run pyspy -w fresh --yes",
    "run postgres -w done --yes", "run task.md -w fresh --yes", "check task.md -w done --yes",
    "audit task.md --yes -o page.html", "audit task.md --yes --save found",
    "practice postgres --seed 1", "demo pyspy",
]  # fmt: skip


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def home(tmp_path):
    """A disk that holds the work, and the user's state, cache and temporary files."""
    with small_disk(tmp_path / "home", "8m") as disk:
        shutil.copytree(assets.path("demo/pyspy"), disk.path / "done")
        plan = assets.path("demo/postgres/results/baseline_plans/q1.json")
        shutil.copy(plan, disk.path / "plan.json")
        task_file(disk.path, GRADER)
        (disk.path / "page.html").write_text("the earlier page")
        yield disk


def command_in(folder):
    return Command(XDG_STATE_HOME=f"{folder}/state", XDG_CACHE_HOME=f"{folder}/cache")


@pytest.mark.parametrize("line", READERS + WRITERS)
@pytest.mark.parametrize("fault", CAUSES)
def test_the_cause_is_named_and_no_file_is_harmed(home, fault, line):
    command, before = command_in(home.path), files(home.path)
    getattr(home, fault)()
    done = command.run(*line.split(), cwd=home.path)
    assert "Unexpected" not in done.stderr and "Exception" not in done.stderr, done.stderr
    if line in READERS:
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
    elif done.returncode:
        assert CAUSES[fault] in done.stderr, done.stderr + done.stdout
        assert fault != "fill" or "Free some space" in done.stderr
    after = files(home.path)
    assert {path: after.get(path) for path in before} == before
    assert not [path for path in after if path.suffix == ".tmp"]
    assert command.living() == []


@pytest.mark.parametrize("line", ["check pyspy -w done --json", "plan plan.json", "--help"])
def test_output_to_a_full_disk(home, line):
    with (home.path / "output").open("w") as output:
        home.fill()
        done = Command().run(*line.split(), cwd=home.path, stdout=output)
    assert done.returncode == 1
    assert done.stderr == "opsconsole: No space left on device.\nFree some space and retry.\n"


@pytest.mark.parametrize("size", ["10m", "64m"], ids=["initdb", "loading"])
def test_a_database_that_fills_its_disk(tmp_path, size):
    work = shutil.copytree(TRANSIT, tmp_path / "work")
    (work / "exec/slow_ecommerce_schema.sql").write_text(
        "CREATE TABLE big AS SELECT repeat('x', 1000) FROM generate_series(1, 200000);"
    )
    with small_disk(tmp_path / "state", size), small_disk(ROOT_CLUSTERS, size):
        command = Command(XDG_STATE_HOME=str(tmp_path / "state"))
        done = command.run("run", "postgres", "-w", work, "--yes", "--until", "schema")
        assert "Free some space" in done.stderr.partition(" failed. ")[2], done.stderr
        assert command.living() == []
