"""What release 0.2.0 stored beside the results opens whole. test_releases.py opens those."""

import json
from types import SimpleNamespace

import pytest

from console import catalog
from recipes.core.system import paths
from recipes.core.workspace.journal import Journal
from recipes.core.workspace.workspace import Workspace, recent
from recipes.postgres import saved_results
from recipes.postgres.server.cluster import Cluster
from recipes.postgres.server.index_catalog import IndexCatalog
from recipes.postgres.server.service import configured_server
from recipes.postgres.steps.support import learning
from recipes.postgres.teaching.prompt.sql_history import History
from recipes.pyspy.recording import target
from recipes.pyspy.teaching.record import Record
from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.runner import consent
from recipes.taskfile.runner.limits import Limits
from tests.support.driving import press, until
from tests.support.releases import RELEASES, restore
from tests.support.running import Command
from tests.support.taskfile.console import opened, plain_shell  # noqa: F401


@pytest.fixture
def home(tmp_path, monkeypatch):
    return restore("0.2.0", tmp_path.resolve() / "home", monkeypatch)


def test_every_stored_file_carries_a_version():
    release = RELEASES / "0.2.0"
    files = [*release.glob("state/**/*.json*"), *release.glob("*/.opsconsole/**/*.json*")]
    assert len(files) > 40
    for file in files:
        text = file.read_text()
        for record in map(json.loads, text.splitlines() if file.suffix == ".jsonl" else [text]):
            assert record.get("opsconsole", record)["version"] == 1, file


def test_the_recent_workspaces_and_the_graders_settings(home):
    assert [(each.workspace.root.name, each.recipe) for each in recent()] == [
        ("external", "postgres"),
        ("postgres", "postgres"),
        ("pyspy", "pyspy"),
        ("task", str(home / "task.md")),
    ]
    assert Limits.chosen().memory_mb == 1024


def test_the_postgres_answers_hints_and_attempts(home, monkeypatch):
    workspace = Workspace.at(home / "postgres")
    first, second = (learning.record(workspace, each) for each in saved_results.queries(workspace))
    assert [each.right for each in first.answers()] == [False, True] * 4
    assert [each.level for each in first.hints()] == [4]
    assert [each.diagnosis.verdict for each in first.trials()] == ["ignored", "helps"]
    assert "repair" in second.proposal().ddl
    monkeypatch.setenv("OPSCONSOLE_QUESTIONS", "0")
    assert learning.questions_on(workspace)


def test_the_sql_history_the_servers_and_the_consoles_own_indexes(home, processes):
    workspace = Workspace.at(home / "postgres")
    history = History(workspace.private_dir / "sql-history.json")
    assert history.entries == ["\\d repair", "explain analyze :q1"]
    assert Cluster(workspace.private_dir, processes).port == 21771
    created = IndexCatalog(SimpleNamespace(workspace=workspace), None, "private").created
    assert [ddl for ddl, _ in created.values()] == ['CREATE INDEX ON fleet."Trip" ("user", began)']
    nothing_runs = SimpleNamespace(running=lambda _: None)
    run = SimpleNamespace(
        workspace=Workspace.at(home / "external"), options={}, services=nothing_runs
    )
    assert "port=31567" in configured_server(run).dsn


def test_the_pyspy_program_wrong_picks_and_fixes(home):
    workspace = Workspace.at(home / "pyspy")
    record = Record.of(workspace)
    assert [each.split()[0] for each in record.wrong_picks] == ["main"]
    assert [each.gained for each in record.fixes] == [True]
    assert "range(1)" in (workspace.root / record.edited_file).read_text()
    assert target.chosen(workspace).command == "bash run.sh"


def test_a_tasks_reply_verdicts_and_inputs(home):
    """The grader runs on the stored consent, and the judge's reply is the stored one."""
    card = Command().json("run", home / "task.md", "-w", home / "task")
    assert card["scores"] == {"written": 1, "replied": 1, "judged": 0.25}
    assert (card["judge_rubric"]["score"], card["judge_rubric"]["by"]) == (0.5, "operator")
    assert not (home / "task/notes.txt").exists(), "an input that was deleted came back"
    workspace = catalog.find(str(home / "task.md")).workspace(str(home / "task"))
    assert Journal(workspace).entries()[0].step == "reply"


async def test_a_tasks_screen(home):
    async with opened(home / "task.md", home / "task") as pilot:
        await until(pilot, "0.75")
        await press(
            pilot, "r", lambda: any(a.text == "rain" for a in pilot.app.screen.query("TextArea"))
        )


def test_consent_and_trust(home):
    task = read_task(home / "task.md")
    assert consent.is_trusted(task)
    consent.distrust_file(task)
    assert not consent.is_needed(task)


def test_the_best_score(home):
    (listed,) = [each for each in Command().json("open", home)["tasks"] if each["id"] == "weather"]
    best = (listed["best_score"], listed["best_seconds"], listed["best_is_outdated"])
    assert best == (0.75, 1.2, False)


def test_practice_progress(home):
    topics = Command().json("practice", "--list")["topics"]
    tried = {(each["recipe"], each["id"], each["status"]) for each in topics if each["tried"]}
    assert tried == {("postgres", "filter", "missed"), ("pyspy", "list-search", "missed")}


def test_a_saved_profile(home):
    (file,) = paths.state().glob("profiles/*.json")
    shown = Command().json("flame", file)
    assert [each["name"] for each in shown["own_code"][:3]] == ["fetch", "parse", "save"]
    assert (shown["samples"], shown["exit_status"]) == (182, 0)
    assert shown["waiting_percent"] is not None
