"""The debrief's objections, and which questions are still to be asked."""

import json

import pytest

from recipes.core.system import paths
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres import saved_results
from recipes.postgres.diagnosis.model import Cause, Diagnosis, Trial, Verdict
from recipes.postgres.plans.reader import parse_plan
from recipes.postgres.recipe import RECIPE
from recipes.postgres.sql.workload import Query
from recipes.postgres.steps.support import learning
from recipes.postgres.steps.support.bottleneck_question import Case, entry
from recipes.postgres.steps.support.comparison import Change
from recipes.postgres.steps.support.debrief import Debrief, QueryDebrief
from recipes.postgres.teaching.hints import Hint
from recipes.postgres.teaching.predictions import Answer, Topic
from recipes.postgres.teaching.record import Proposal

PLAN = parse_plan(
    "Sort  (cost=0..9 rows=2 width=4) (actual time=99.0..100.0 rows=9 loops=1)\n"
    "  ->  Seq Scan on loan  (cost=0..9 rows=2 width=4) (actual time=0.1..98.0 rows=9 loops=1)\n"
    "Execution Time: 100.0 ms"
)
INDEX = "CREATE INDEX ON loan (reader)"


def done(ddl=INDEX, verdict=Verdict.HELPS, cause=None, *, id="Q1", node=None, after=None, **more):
    query = Query(id, "", "SELECT 1")
    trial = Trial(ddl, id, Diagnosis(verdict, cause, "Why.", ""), True, 100, 1, 8192, PLAN, PLAN)
    written = entry(Case(query, PLAN), node or PLAN.bottleneck, "", ddl, None)
    case = Case(query, PLAN, written, trials=(trial,) if ddl else (), **more)
    return QueryDebrief(case, (), after and Change(query, PLAN, after))


@pytest.mark.parametrize(
    ("work", "objection", "warns"),
    [
        ({}, None, False),
        ({"ddl": ""}, None, False),
        ({"verdict": Verdict.SLOWER}, "Q1 has an index that did not help. Why.", True),
        ({"after": PLAN}, "Q1 did not gain from the indexes", True),
        ({"ddl": "", "proposal": Proposal(INDEX, "", 100, 1)}, "Q1 says that no index", True),
        ({"cause": Cause.NOT_LEADING}, "Q1's index helps, but has a fault. Why.", False),
        ({"node": PLAN.root}, "Q1 names Sort as slow, but that has 2% of the time.", False),
    ],
)
def test_objections(work, objection, warns):
    debrief = Debrief((done(**work),))
    found = [text[: len(objection or text)] for text in debrief.objections()]
    assert found == ([objection] if objection else [])
    assert ("Q1" in debrief.warning) is warns


@pytest.mark.parametrize(
    ("other", "is_objected_to"),
    [
        ("loan (reader, due)", True),
        ("loan (reader)", False),
        ("loan (due, reader)", False),
        ("fine (reader, due)", False),
        ("loan (reader, due) WHERE open", False),
        ("loan USING gin (reader, due)", False),
    ],
)
def test_an_index_that_is_the_start_of_another(other, is_objected_to):
    debrief = Debrief((done(), done(f"CREATE INDEX ON {other}", id="Q2")))
    found = ["loan (reader) is the start" in text for text in debrief.objections()]
    assert found == ([True] if is_objected_to else [])


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("OPSCONSOLE_QUESTIONS", raising=False)
    queries = tmp_path / "work" / task.QUERY_FILE
    queries.parent.mkdir(parents=True)
    queries.write_text("SELECT 1; SELECT 2; SELECT 3;")
    return Workspace.at(tmp_path / "work")


def test_the_workspace_overrides_the_environment_and_that_the_settings(workspace, monkeypatch):
    assert learning.questions_on(workspace)
    paths.settings_file().parent.mkdir(parents=True)
    paths.settings_file().write_text("[postgres]\nquestions = false\n")
    assert not learning.questions_on(workspace)
    assert not RECIPE.spoiler(workspace, task.NODE_DETAIL)
    monkeypatch.setenv("OPSCONSOLE_QUESTIONS", "1")
    assert learning.questions_on(workspace)
    learning.switch_questions(workspace, False)
    assert not learning.questions_on(workspace)


def test_a_file_is_a_spoiler_until_its_node_is_known_and_again_after_a_reset(workspace):
    plans = [task.BASELINE.plan(id) for id in ("Q1", "Q2", "Q3")]

    def warned():
        names = (task.NODE_DETAIL, task.STATISTICS, task.PLAN_Q1, task.SCHEMA_LOG, *plans)
        return [name for name in names if RECIPE.spoiler(workspace, name)]

    first, second, _ = (learning.record(workspace, q) for q in saved_results.queries(workspace))
    first.add(Answer(Topic.NODE, "Sort", False, ""))
    second.add(Hint(1, ""))
    assert warned() == [task.NODE_DETAIL, task.STATISTICS, *plans]
    first.add(Answer(Topic.NODE, "Seq Scan", True, ""))
    second.add(Hint(2, ""))
    workspace.results.mkdir(exist_ok=True)
    entries = json.dumps({"queries": [{"query_id": "Q3"}]})
    (workspace.results / task.OPTIMIZATION_PLAN).write_text(entries)
    assert warned() == []
    learning.start_over(workspace)
    assert warned() == [task.NODE_DETAIL, task.STATISTICS, *plans[:2]]
