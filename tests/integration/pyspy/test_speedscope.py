from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from recipes.pyspy.dependencies import SPEEDSCOPE
from recipes.pyspy.speedscope.framing import frame
from recipes.pyspy.speedscope.server import Speedscope
from tests.support.pyspy.profiles import sampled, speedscope

HOT = ["main;parse:1", "main;parse:2", "main;parse:3", "main;merge", "main;merge", "main;write"]


def test_names_that_no_box_can_hold_are_shown_in_the_table(runner):
    stacks = [f"main;caller{n};{name}" for n in range(40) for name in ("parse", "merge", "write")]
    assert frame(sampled(*stacks)).view == "sandwich"
    runner.write("")
    runner.workspace.results.mkdir()
    (runner.workspace.results / "profile.json").write_bytes(speedscope({"main": stacks}))
    assert runner.run("shoot") is None
    assert "not good yet" not in runner.output
    assert (runner.workspace.results / "flame.png").stat().st_size >= 30 * 1024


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
