import json

from recipes.pyspy.dependencies import SPEEDSCOPE
from recipes.pyspy.profiles.reader import parse_profile
from recipes.pyspy.speedscope.framing import frame
from tests.support.pyspy.profiles import sampled, shares, speedscope

HOT = ["main;parse:1", "main;parse:2", "main;parse:3", "main;merge", "main;merge", "main;write"]


def shown(threads):
    document = json.loads(frame(parse_profile(speedscope(threads))).document)
    return document["profiles"][document["activeProfileIndex"]]["name"]


def test_it_opens_on_the_busy_thread_or_else_on_all():
    assert shown({"idle": ["wait"], "busy": HOT * 9}) == "busy"
    assert shown({"a": ["parse"] * 3, "b": ["merge"] * 2, "c": ["write"]}) == "All threads"


def test_it_gets_the_same_samples_with_each_function_whole():
    profile = sampled(*HOT)
    document = frame(profile).document
    assert shares(parse_profile(document)) == shares(profile)
    assert document.count(b'"parse"') == 1


def test_a_process_frame_is_no_hotspot():
    stacks = 'process 7:"python job.py" 5\nprocess 7:"python job.py";work (job.py:3) 1\n'
    assert [each.name for each in parse_profile(stacks.encode()).top(3)] == ["work"]


def test_the_speedscope_on_path_comes_first_unless_it_has_no_viewer(tmp_path, monkeypatch):
    for name in ("package/bin/cli.mjs", "package/dist/release/index.html"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch(0o755)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/speedscope").symlink_to(tmp_path / "package/bin/cli.mjs")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert SPEEDSCOPE.find() == tmp_path / "package/dist/release/index.html"
    SPEEDSCOPE.find().unlink()
    assert SPEEDSCOPE.find() is None


def test_deep_hotspots_are_scrolled_into_view():
    callers = "".join(f"caller{n};" for n in range(20))
    framing = frame(sampled(*(callers + stack for stack in HOT)))
    assert (framing.view, framing.hidden_rows) == ("left-heavy", 7)  # 22 rows, of which 15 fit
    assert frame(sampled(*HOT)).hidden_rows == 0
