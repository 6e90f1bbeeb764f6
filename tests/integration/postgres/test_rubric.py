import json
import os

import pytest
from click.testing import CliRunner

from console.main import opsconsole
from recipes.postgres import deliverables as task
from recipes.postgres.rubric.table import CAPS
from tests.conftest import needs_shared
from tests.support import reference
from tests.support.postgres import folders
from tests.support.running import Command


def check(root, verdicts=None):
    arguments = ["check", "postgres", "-w", str(root), "--json"]
    if verdicts is not None:
        (root / "verdicts.json").write_text(json.dumps(verdicts))
        arguments += ["--verdicts", str(root / "verdicts.json")]
    return json.loads(CliRunner().invoke(opsconsole, arguments, catch_exceptions=False).stdout)


def generated(tmp_path):
    for seed in range(folders.COUNT):
        (root := tmp_path / str(seed)).mkdir()
        yield root, folders.make(seed, root)


def test_every_key_equals_the_table_and_every_cap_holds_a_score_down(tmp_path):
    reached = set()
    for (root, verdicts), expected in zip(generated(tmp_path), folders.expected(), strict=True):
        card = check(root, verdicts)
        assert card["scores"].keys() == expected.keys(), root
        # From Python 3.12 on, the grader's own `sum` rounds differently in the last digit.
        assert card["scores"] == pytest.approx(expected, abs=1e-12), root
        assert card["overall_score"] == card["scores"]["overall_score"]
        assert all(each["reason"] for each in card["criteria"]), root
        reached |= {cap["reason"] for cap in card["caps"] if cap["limit"] == card["overall_score"]}
    assert reached == {cap.reason for cap in CAPS}


@needs_shared
def test_every_key_equals_the_reference_grader_exactly(tmp_path):
    for root, verdicts in generated(tmp_path):
        assert check(root, verdicts)["scores"] == reference.grade("postgres", root, verdicts), root


@pytest.mark.parametrize(
    ("name", "change", "criterion", "cause"),
    [
        (task.BASELINE.times, lambda data: b"\xef\xbb\xbf" + data, 3, "byte-order mark"),
        (task.BASELINE.times, lambda data: data.replace(b",", b";"), 3, "not separated by commas"),
        (task.BASELINE.times, lambda data: b"Times\n" + data, 3, "first line"),
        (task.TABLE_STATS, lambda data: data.decode().encode("utf-16"), 6, "UTF-16"),
        (task.INDEX_DDL, lambda data: data.replace(b"INDEX", b"UNIQUE INDEX"), 8, "UNIQUE"),
        (task.REPORT, lambda data: data.replace(b"before", b"speedup"), 13, '"speedup" alone'),
        (task.PLAN_Q1, lambda data: folders.picture(heavy=False), 4, "under 20,000"),
    ],
)
def test_the_reason_names_the_cause(tmp_path, name, change, criterion, cause):
    folders.make(0, tmp_path)
    path = tmp_path / "results" / name
    path.write_bytes(change(path.read_bytes()))
    assert cause in check(tmp_path)["criteria"][criterion - 1]["reason"]


@pytest.mark.parametrize("put", [os.mkfifo, os.mkdir, lambda path: os.symlink("absent", path)])
def test_something_else_in_place_of_every_file_does_not_hang(tmp_path, put):
    for name in folders.sound():
        (tmp_path / "results" / name).parent.mkdir(parents=True, exist_ok=True)
        put(tmp_path / "results" / name)
    card = check(tmp_path)
    assert [each["status"] for each in card["criteria"]].count("pass") <= 1


def test_without_tesseract_the_score_is_the_graders_and_the_cause_is_named(tmp_path):
    folders.make(0, tmp_path)
    card = Command(PATH="").json("check", "postgres", "-w", tmp_path)
    assert card["overall_score"] == 0.5
    assert "tesseract" in card["criteria"][3]["reason"]


def test_check_only_reads_and_its_status_follows_the_criteria(tmp_path):
    folders.make(0, tmp_path)
    before = sorted(tmp_path.rglob("*"))
    assert Command().run("check", "postgres", "-w", tmp_path).returncode == 0
    assert sorted(tmp_path.rglob("*")) == before
    (tmp_path / "results" / task.REPORT).unlink()
    done = Command().run("check", "postgres", "-w", tmp_path)
    assert done.returncode == 1
    assert "Held at 0.50" in done.stdout
