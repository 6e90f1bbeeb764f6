import json
import re
import shutil

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from console.main import opsconsole
from recipes.pyspy.hotspots import hotspots_line
from recipes.pyspy.rubric.table import CAPS, VISION
from tests.conftest import needs_shared
from tests.support.pyspy import folders
from tests.support.pyspy.profiles import speedscope
from tests.support.recorded import Recorded

WORDS = "\n\n" + "Three bars of nearly the same width sit side by side under main. " * 2
LINE = "top_hotspots: parse=32%, merge=27%, write=22%"
YES = dict.fromkeys(VISION.questions, 1)


def check(root, verdicts=None):
    arguments = ["check", "pyspy", "-w", str(root), "--json"]
    if verdicts is not None:
        (root / "verdicts.json").write_text(json.dumps(verdicts))
        arguments += ["--verdicts", str(root / "verdicts.json")]
    return json.loads(CliRunner().invoke(opsconsole, arguments, catch_exceptions=False).stdout)


def generated(tmp_path):
    for seed in range(folders.COUNT):
        (root := tmp_path / str(seed)).mkdir()
        yield root, folders.make(seed, root)


@pytest.fixture
def solved(tmp_path):
    shares = {"parse": 32, "merge": 27, "write": 22, "other": 19}
    stacks = [f"main;{name}" for name, share in shares.items() for _ in range(share)] * 10
    (tmp_path / "gt").mkdir()
    (tmp_path / "gt/expected_hot.txt").write_text("parse\nmerge\nwrite\n")
    (tmp_path / "results").mkdir()
    (tmp_path / "results/profile.json").write_bytes(speedscope({"main": stacks}))
    (tmp_path / "results/flame.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(31_000))
    (tmp_path / "results/report.md").write_text(LINE + WORDS)
    return tmp_path


def test_every_key_equals_the_table_and_every_cap_holds_a_score_down(tmp_path):
    reached = set()
    for (root, verdicts), expected in zip(generated(tmp_path), folders.expected(), strict=True):
        card = check(root, verdicts)
        assert card["scores"] == expected, root
        assert all(each["reason"] for each in card["criteria"]), root
        reached |= {cap["reason"] for cap in card["caps"] if cap["limit"] == card["overall_score"]}
    assert reached == {cap.reason for cap in CAPS}


@needs_shared
def test_every_key_equals_the_reference_grader(tmp_path):
    for root, verdicts in generated(tmp_path):
        assert check(root, verdicts)["scores"] == folders.graded(root, verdicts), root


@given(st.lists(st.sampled_from(["a", "_B", "1", "2.5", ".", "=", " ", "%", ",", "é", "٣", "`"])))
def test_the_line_is_read_as_by_the_graders_slower_pattern(pieces):
    line = "x " + "".join(pieces)
    pairs = re.findall(r"([A-Za-z_][A-Za-z0-9_]*)\s*=\s*(\d+(?:\.\d+)?)\s*%?", line)
    claims = hotspots_line.claims(f"top_hotspots: {line}")
    assert [(each.name, each.percent) for each in claims] == [(n, float(f)) for n, f in pairs]


def test_perfect_work_has_no_warning_and_waits_for_a_judge(tmp_path):
    solved = Recorded("pyspy", tmp_path).root
    shutil.rmtree(solved / ".opsconsole")
    card = check(solved)
    assert (card["overall_score"], card["warnings"]) == (0.6, [])
    assert [each["status"] for each in card["criteria"]] == ["pass"] * 6 + ["unjudged"] * 2
    assert "outside" in card["criteria"][6]["reason"]
    assert check(solved, YES)["overall_score"] == 1


@pytest.mark.parametrize(
    ("old", "new", "criterion", "cause"),
    [
        ("parse", "`parse`", 4, "backticks or bold"),
        ("parse", "**parse**", 4, "backticks or bold"),
        ("32%", "**32%**", 4, "backticks or bold"),
        ("parse", "load.<locals>.<listcomp>", 4, "Write it as listcomp"),
        ("parse", "größe", 4, "only ASCII"),
        ("parse", "parse.inner", 4, "Class.method as method"),
        ("top_hotspots", "**top_hotspots**", 4, "can't find the line"),
        (", write", "\nwrite", 6, "2 of 3 hotspots"),
        ("32%, merge=27%, write=22%", "27.2%, merge=27%, write=26.8%", 5, "round to the same"),
        ("32%", "9" * 400, 5, "20% to 35%"),
        ("\n\n", " ", 1, "rest of that line"),
    ],
)
def test_a_quirk_is_named_with_its_fix(solved, old, new, criterion, cause):
    (solved / "results/report.md").write_text((LINE + WORDS).replace(old, new, 1))
    outcome = check(solved)["criteria"][criterion - 1]
    assert outcome["status"] != "pass"
    assert cause in outcome["reason"]


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("report.md", (LINE.replace("22%", "34%") + WORDS).encode(), "more than 5 points"),
        ("profile.json", b'{"profiles": [' + b" " * 9000, "truncated"),
        ("flame.png", bytes(31_000), "not a PNG"),
    ],
    ids=["figure", "profile", "picture"],
)
def test_what_the_grader_misses_is_a_warning_and_leaves_the_score(solved, name, content, warning):
    (solved / "results" / name).write_bytes(content)
    card = check(solved)
    assert card["overall_score"] == 0.6
    assert sum(warning in each for each in card["warnings"]) == 1


def test_a_verdict_hides_wrong_names_and_the_right_ones_stay_secret(solved):
    (solved / "results/report.md").write_text("top_hotspots: a=32%, b=27%, c=22%" + WORDS)
    card = check(solved, YES)
    assert card["overall_score"] == 0.79
    assert any("A verdict replaces" in each for each in card["warnings"])
    assert not re.search(r"\b(parse|merge)\b", json.dumps(card))


def test_without_answers_names_and_order_are_unjudged_and_the_score_is_the_graders(solved):
    (solved / "gt/expected_hot.txt").unlink()
    card = check(solved)
    assert card["overall_score"] == 0.45
    for outcome in (card["criteria"][3], card["criteria"][5]):
        assert outcome["status"] == "unjudged"
        assert "no gt/expected_hot.txt" in outcome["reason"]


def test_a_huge_word_on_the_line_is_read(solved):
    (solved / "results/report.md").write_text(f"{LINE}, {'a' * 5_000_000}{WORDS}")
    assert check(solved)["overall_score"] == 0.6
