from contextlib import asynccontextmanager

from console.tui.app import ConsoleApp
from console.tui.viewers.flame import FlameScreen
from tests.support.pyspy.profiles import clocked, sampled

SOURCE = "def main():\n    load()\n\ndef load():\n    wait('[bold]')\n    return parse()\n"
JOB = {"main:2;load:6;json.loads;json.decoder.scan": 4, "main:2;load:5!": 2, "main:2": 1}


@asynccontextmanager
async def showing(profile, other=None):
    screen = FlameScreen(profile, "job", other)
    async with ConsoleApp(screen).run_test(size=(80, 24)) as pilot:
        await pilot.pause()
        yield screen, pilot


def rows(view):
    return [
        " ".join(line[0].plain.replace("━", "").replace("╸", "").split()) for line in view.lines
    ]


async def test_own_code_comes_first_and_one_key_unfolds_the_libraries(tmp_path):
    (job := tmp_path / "job.py").write_text(SOURCE)
    async with showing(clocked(JOB, str(job))) as (screen, pilot):
        view = screen.own_view
        assert rows(view) == ["6.00 s 4.00 s 2.00 s 86% load", "1.00 s 1.00 s 14% main"]
        while not view.source.excerpt:
            await pilot.pause()
        assert view.source.render_line(2).text.split() == ["2.00", "s", "5", "wait('[bold]')"]
        await pilot.press("u")
        assert rows(view)[1:3] == ["4.00 s 4.00 s 57% └ loads", "4.00 s 4.00 s 57% … scan"]
        await pilot.press("down", "down", "u")
        assert (len(view.lines), view.selected.name) == (2, "load")


async def test_the_selection_follows_through_callers_to_the_graph():
    async with showing(clocked(JOB)) as (screen, pilot):
        await pilot.press("c")
        assert [each for each in rows(screen.calls_view) if each] == [
            "Called by", "6.00 s 100% main", "6.00 s 86% of all load 2.00 s in its own lines",
            "Calls", "4.00 s 67% loads",
        ]  # fmt: skip
        await pilot.press("down", "enter", "down", "enter", "backspace", "g")
        await pilot.pause()
        assert screen.view.selected.name == "loads"


async def test_a_comparison_is_in_seconds_with_noise_marked():
    after = clocked({"main:2;load:6": 1, "main:2": 1.02})
    async with showing(clocked(JOB), after) as (screen, pilot):
        wanted = ["6.00 s 1.00 s -5.00 s 6.0× less load", "1.00 s 1.02 s +0.02 s noise main"]
        assert rows(screen.own_view) == wanted
        await pilot.press("b", "u")
        assert rows(screen.own_view)[1] == "4.00 s └ loads"


async def test_another_tools_file_opens_on_the_graph_and_has_the_other_views():
    async with showing(sampled("main;work", "main")) as (screen, pilot):
        assert pilot.app.focused is screen.view.graph
        await pilot.press("/", "o", "escape")
        assert screen.tab == "graph"
        await pilot.press("o")
        assert len(screen.own_view.lines) == 2


async def test_after_a_fix_the_graph_marks_only_what_took_more_or_less_time(tmp_path):
    (job := tmp_path / "job.py").write_text(SOURCE)
    before = clocked({"main;load:6": 6, "main;nap!": 1, "main;parse": 2}, str(job))
    after = clocked({"main;nap!": 1, "main;parse": 1}, str(job))
    async with showing(before, after) as (screen, pilot):
        while not screen.own_view.source.excerpt:
            await pilot.pause()
        assert screen.own_view.source.function.name == "load"
        await pilot.press("g")
        await pilot.pause()
        boxes = screen.view.graph.render_line(2).text
        assert "▼ parse" in boxes and "nap" in boxes and "▲" not in boxes
        assert "-6.00s" in screen.view.table.render_line(1).text
