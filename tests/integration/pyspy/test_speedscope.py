import json
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from recipes.pyspy.dependencies import SPEEDSCOPE
from recipes.pyspy.profiles.reader import parse_profile
from recipes.pyspy.speedscope.framing import frame
from recipes.pyspy.speedscope.server import Speedscope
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


def test_names_that_no_box_can_hold_are_shown_in_the_table(bench):
    stacks = [f"main;caller{n};{name}" for n in range(40) for name in ("parse", "merge", "write")]
    assert frame(sampled(*stacks)).view == "sandwich"
    bench.write("")
    bench.workspace.results.mkdir()
    (bench.workspace.results / "profile.json").write_bytes(speedscope({"main": stacks}))
    assert bench.run("shoot") is None
    assert "not good yet" not in bench.output
    assert (bench.workspace.results / "flame.png").stat().st_size >= 30 * 1024


def test_a_process_frame_is_no_hotspot():
    stacks = 'process 7:"python job.py" 5\nprocess 7:"python job.py";work (job.py:3) 1\n'
    assert [each.name for each in parse_profile(stacks.encode()).top(3)] == ["work"]


async def test_the_server_answers_only_behind_its_secret():
    server = Speedscope(SPEEDSCOPE.require())
    server.framing = frame(sampled(*HOT))
    await server.start()
    fetch, base = build_opener(ProxyHandler({})).open, server.url.partition("/index.html")[0]
    try:
        assert b"speedscope" in fetch(server.url).read()
        assert fetch(f"{base}/profile.json").read() == server.framing.document
        plain = f"http://127.0.0.1:{server.port}"
        for url in (f"{plain}/profile.json", f"{base}x/index.html", f"{base}/../../package.json"):
            with pytest.raises(HTTPError, match="404"):
                fetch(url)
    finally:
        await server.stop()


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
