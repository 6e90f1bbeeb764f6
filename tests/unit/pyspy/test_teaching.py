import pytest

from recipes.core.system.problems import Problem
from recipes.core.workspace.workspace import Workspace
from recipes.pyspy.practice.templates import make_case, topics
from recipes.pyspy.profiles.reader import parse_profile
from recipes.pyspy.recording.target import Target
from recipes.pyspy.teaching import program_copy
from recipes.pyspy.teaching.outputs import difference
from recipes.pyspy.teaching.program_copy import ProgramCopy
from recipes.pyspy.teaching.wrong_picks import first_wrong
from tests.support.pyspy.profiles import named

PROFILE = parse_profile(
    b"main;load 30\nmain;load;split 5\nmain;a;pack 20\nmain;b;pack 20\nmain;save 15\nmain;log 5\n"
    b"main 5\n"
)


@pytest.mark.parametrize(
    ("picks", "reason"),
    [
        ("main", "100.0% in total, but 5.0% in its own lines. Its call to load has 35.0%."),
        ("pack split", "Its caller load has more in its own lines, 30.0%"),
        ("load", "1 function not yet picked has more, by up to 10.0 points. The hottest is called"),
        ("pack save load", "save has 15.0% of self time. 1 function not yet picked has more"),
    ],
)
def test_a_wrong_pick_gets_its_reason_from_the_profile(picks, reason):
    assert reason in first_wrong(PROFILE, [named(PROFILE, name) for name in picks.split()])


def test_right_picks_and_ties_get_no_reason():
    for last in ("log", "split"):
        picks = [named(PROFILE, name) for name in ("pack", "load", "save", last)]
        assert first_wrong(PROFILE, picks) == ""


@pytest.mark.parametrize(
    ("found", "told"),
    [
        ("a\nb\n", None),
        ("a\n\x1bc\n", "Line 2 is “�c”, and was “b”."),
        ("", "It prints nothing, and the original goes on with “a”."),
        ("a\nb\nc\n", "Line 3 is extra: “c”."),
        ("a\nb", "The lines are the same, but their line ends are not."),
    ],
)
def test_the_first_difference_in_the_output_is_told(found, told):
    assert difference("a\nb\n", found) == told


def test_a_long_line_is_shown_where_it_differs():
    assert "x1”" in difference("x" * 500 + "0", "x" * 500 + "1")


@pytest.mark.parametrize("topic", topics(), ids=lambda topic: topic.id)
def test_a_seed_always_gives_the_same_program_and_another_seed_another(topic):
    first, again, other = (make_case(topic, seed) for seed in (1, 1, 2))
    assert first == again
    assert first.program != other.program and first.data != other.data
    for program in (first.program, first.solution, first.mistake):
        compile(program, "job.py", "exec")


def test_a_copy_links_no_file_and_its_command_stays_inside_it(tmp_path, monkeypatch):
    own, place = tmp_path / "own", tmp_path / "copy"
    for name in ("job.py", "gt/answers", "results/report.md", "env/pyvenv.cfg", "../shared.txt"):
        (own / name).parent.mkdir(parents=True, exist_ok=True)
        (own / name).write_text("old")
    (own / "link.txt").symlink_to(tmp_path / "shared.txt")
    profile = parse_profile(f"work ({own}/job.py:1) 5\n".encode())
    arguments = Workspace.at(own), Target(f"python {own}/job.py {own}2"), profile
    assert ProgramCopy.of(*arguments).lay_out(place, "new") == f"python {place}/job.py {own}2"
    found = {each.name: each.is_symlink() for each in place.iterdir()}
    assert found == {"job.py": False, "link.txt": False, "env": True}
    assert ((place / "job.py").read_text(), (own / "job.py").read_text()) == ("new", "old")
    monkeypatch.setattr(program_copy, "MAX_FILES", 2)
    with pytest.raises(Problem, match="too large to copy"):
        ProgramCopy.of(*arguments)
