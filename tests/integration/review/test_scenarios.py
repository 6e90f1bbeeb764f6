"""Every stop, change and scenario of both demos, against scores that the reference grader gave."""

import csv
import re
from contextlib import ExitStack, closing
from pathlib import Path
from unittest import mock

import pytesseract
import pytest

from console import demos
from recipes.review.demo import narration
from recipes.review.demo.sandbox import Sandbox
from tests.conftest import BUILT_IN, needs_shared
from tests.support import reference

TABLE = Path(__file__).with_name("expected_scenarios.csv")
UNNOTICED = {
    "postgres": {
        "all-junk", "empty-logs", "null-fields", "commented-ddl", "not-json", "one-picture-thrice",
        "four-regressions", "primary-key-scan", "missing-evidence",
    },
    "pyspy": {"junk-profile", "all-junk", "beyond-tolerance", "class-method"},
}  # fmt: skip


def everything(demo):
    return [*demo.tour, *demo.sandbox, *demo.scenarios]


def expected(name):
    with TABLE.open() as file:
        rows = [row for row in csv.DictReader(file) if row["recipe"] == name]
    return {row["id"]: float(row["overall_score"]) for row in rows}


def reference_scores(sandbox, change):
    given = sandbox.job.verdicts
    verdicts = given and {**given.answers, "judge_method": given.method}
    with ExitStack() as machine:
        if not sandbox.preview([change]).has_ocr:
            missing = mock.Mock(side_effect=pytesseract.TesseractNotFoundError)
            machine.enter_context(mock.patch.object(reference, "_read_once", missing))
        return reference.grade(sandbox.demo.recipe.name, sandbox.workspace.root, verdicts)


@pytest.fixture(params=BUILT_IN)
def sandbox(request):
    with closing(Sandbox(demos.find(request.param))) as made:
        yield made


@pytest.mark.parametrize("tesseract", [True, False], ids=["tesseract", "no programs"])
def test_each_scores_as_the_table_says(sandbox, tesseract, monkeypatch):
    if not tesseract:
        monkeypatch.setenv("PATH", "")
    played = {
        change.id: sandbox.play([change], change.against).card.overall_score
        for change in everything(sandbox.demo)
    }
    assert played == pytest.approx(expected(sandbox.demo.recipe.name), abs=1e-6)


@needs_shared
def test_the_reference_grader_gives_the_same_scores_to_the_same_files(sandbox):
    for change in everything(sandbox.demo):
        card = sandbox.play([change], ()).card
        theirs = reference_scores(sandbox, change)
        ours = {key: card.scores.get(key) for key in theirs if not key.startswith("audit_")}
        assert theirs | ours == theirs, change.id


def test_junk_really_changes_files_and_keeps_every_sub_score(sandbox):
    results = {each.id: sandbox.play([each], each.against) for each in sandbox.demo.scenarios}
    unnoticed = {
        id for id, result in results.items() if "notices nothing" in narration.verdict(result)
    }
    assert unnoticed == UNNOTICED[sandbox.demo.recipe.name]
    assert all(results[id].file_changes for id in unnoticed)
    assert results["all-junk"].warnings


def test_the_tour_adds_every_file_once_and_never_loses_points(sandbox):
    everything_recorded = sandbox.names
    results = [sandbox.play([stop], stop.against) for stop in sandbox.demo.tour]
    added = [
        changed.name
        for result in results
        for changed in result.file_changes
        if changed.how == "added"
    ]
    assert sorted(added) == everything_recorded
    assert all(result.file_changes for result in results[2:-1])
    figures = [result.card.overall_score for result in results]
    assert figures == sorted(figures)
    covered = sorted(id for stop in sandbox.demo.tour for id in stop.criteria)
    assert covered == [criterion.id for criterion in sandbox.demo.rubric.criteria]


def test_every_verdict_is_labelled_as_simulated(sandbox):
    for change in everything(sandbox.demo):
        card = sandbox.play([change], ()).card
        assert ("simulated" in card.figure) == ("judge_method" in card.scores), change.id


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_words_quote_only_real_caps_and_scores(name):
    demo, scores = demos.find(name), expected(name)
    for change in everything(demo):
        quoted = {float(figure) for figure in re.findall(r"\b0\.\d+", change.text)}
        assert quoted <= {scores[change.id], *(cap.limit for cap in demo.rubric.caps)}, change.id
