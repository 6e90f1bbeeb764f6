import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from textual import events
from textual.app import App

from recipes.core.system import paths
from recipes.pyspy.profiles.comparison import compare
from recipes.pyspy.profiles.reader import parse_profile
from tests.support.pyspy.profiles import named, sampled, speedscope
from widgets.flame.view import ProfileView

MAIN = ["main;load;parse:3", "main;score", "main;load;parse:4", "main;save", "main;load;parse:4"]
JOB = parse_profile(speedscope({"MainThread": [*MAIN, "main;score"] * 3, "Pool": ["run;pack"] * 2}))


class Picking(App):
    def __init__(self, profile, root=None):
        super().__init__()
        self.view = ProfileView(profile, root)
        self.picks = []

    def compose(self):
        yield self.view

    def on_mount(self):
        self.view.focus()

    def on_profile_view_picked(self, event):
        self.picks.append(event.function)
        self.view.mark(self.picks)


@asynccontextmanager
async def viewing(profile=JOB, size=(76, 14), root=None):
    async with Picking(profile, root).run_test(size=size) as pilot:
        await pilot.pause()
        yield pilot.app.view, pilot


def lines(widget):
    return [widget.render_line(y).text for y in range(widget.size.height)]


def text(widget):
    return "\n".join(lines(widget))


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


async def test_three_hotspots_are_picked_by_keys():
    async with viewing() as (view, pilot):
        await pilot.press("space", "up", "right", "space", "right", "space")
        assert [function.name for function in pilot.app.picks] == ["parse", "score", "save"]
        assert "#1 parse 45.0%" in text(view.graph) and "▸#3 save" in text(view.graph)
        assert "#2   30.0%  30.0%" in text(view.table)


async def test_zoom_and_the_table_leading_out_of_it():
    async with viewing() as (view, pilot):
        await pilot.press("enter")
        assert "score" not in text(view.graph)
        await pilot.press("backspace")
        assert "score" in text(view.graph)
        await pilot.press("enter", "f", "down")
        assert "▸score" in text(view.graph)
        await pilot.press("m", "home")
        assert view.selected.name == "main"


async def test_search_narrows_the_table_and_steps_through_matches():
    async with viewing() as (view, pilot):
        await pilot.press("slash", "P", "a", "enter", "n")
        assert [function.name for function in view.table.functions] == ["parse", "pack"]
        assert "▸pack" in text(view.graph)
        await pilot.press("slash", "[", "z")
        assert "No function matches" in text(view.table)
        await pilot.press("escape")
        assert len(view.table.functions) == len(JOB.functions) and view.graph.has_focus


async def test_a_search_typed_in_one_burst_loses_no_letter():
    async with viewing() as (view, pilot):
        for key, character in [("slash", "/"), ("a", "a"), ("slash", "/"), ("t", "t")]:
            pilot.app.post_message(events.Key(key, character))
        await until(lambda: view.query_one("SearchBox").value == "a/t")
        assert not view.apart and not view.time_order


async def test_time_order_and_threads_apart():
    async with viewing(size=(160, 30)) as (view, pilot):
        assert text(view.graph).count("score") == 1 and "Pool" not in text(view.graph)
        await pilot.press("t", "a")
        assert text(view.graph).count("score") == 6 and "Pool" in lines(view.graph)[1]
        assert view.graph.cursor.function == view.selected == named(JOB, "parse")


async def test_the_top_line_names_rebound_keys(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "settings_file", lambda: tmp_path / "settings.toml")
    paths.settings_file().write_text('keys.flame.time_order = "T"')
    async with viewing() as (view, _):
        await until(lambda: str(view.query("Control").first().content) == "T Left-heavy")


async def test_the_mouse():
    async with viewing(size=(76, 24)) as (view, pilot):
        await pilot.click(view.graph, offset=(40, 2))
        assert view.selected.name == "score"
        await pilot.double_click(view.graph, offset=(40, 2))
        assert view.graph.zoomed.label == "score"
        await pilot.click(view.graph, offset=(40, 2), button=3)
        assert view.graph.zoomed is None
        await pilot.click(view.table, offset=(1, 3))
        assert pilot.app.picks == [named(JOB, "save")]
        await pilot.click(view.table, offset=(15, 0))
        assert view.table.functions[0].name == "main"
        await pilot.click(offset=(4, 0))
        assert view.time_order


async def test_source_takes_turns_with_the_table_until_there_is_room(tmp_path):
    (tmp_path / "job.py").write_text("\ndef parse(rows):\n    for row in rows:\n        split()\n")
    async with viewing(root=tmp_path) as (view, pilot):
        await pilot.press("l")
        await until(lambda: "30.0% 4         split()" in text(view.source))
        assert not view.table.display
        await pilot.resize_terminal(160, 45)
        await until(lambda: view.table.display and view.source.display)


async def test_names_stay_text():
    async with viewing(sampled("[bold]a[/] (1) 数据\x1b[2J"), size=(120, 20)) as (view, pilot):
        await pilot.hover(view.graph, offset=(3, 1))
        status = str(view.query_one("#status").content)
        for shown in (text(view.graph), text(view.table), status, str(view.graph.tooltip)):
            assert "[bold]a[/] (1) 数据�[2J" in shown
        assert view.graph.render_line(1).cell_length == view.graph.size.width


async def test_recursion_2000_deep_opens_on_the_hot_leaf():
    async with viewing(sampled("walk;" * 2000 + "leaf")) as (view, pilot):
        await until(lambda: "▸leaf" in text(view.graph))
        await pilot.press("home")
        assert lines(view.graph)[0].startswith("▸all") and view.selected is None
        await pilot.press("end")
        await until(lambda: "▸leaf" in text(view.graph))


async def test_a_longer_recording_keeps_the_selection_and_the_marks():
    async with viewing() as (view, pilot):
        await pilot.press("n", "space")
        view.show(sampled(*["main;parse", "main;parse", "main;parse", "main;score"] * 2000))
        await until(lambda: "▸#1 score 25.0%" in text(view.graph))
        assert view.selected.self_percent == 25


async def test_a_function_that_a_fix_removed_stays_in_the_table():
    before, after = sampled(*"aaaabbc"), sampled(*"bbc")
    async with viewing(before) as (view, pilot):
        view.show(after, compare(before, after))
        await pilot.pause()
        assert "-57.1" in lines(view.table)[1] and "▲ b" in text(view.graph)


@pytest.mark.parametrize(
    ("size", "theme", "keys"),
    [((76, 14), "textual-dark", ["space", "n"]), ((160, 30), "textual-light", ["a", "t"])],
    ids=["small-dark", "wide-light"],
)
def test_looks(snap_compare, tmp_path, size, theme, keys):
    Path(tmp_path, "job.py").write_text("\ndef parse(rows):\n    for row in rows:\n        go()\n")
    app = Picking(JOB, tmp_path)
    app.theme = theme

    async def source_is_read(pilot):
        await until(lambda: app.view.source.excerpt)

    assert snap_compare(app, terminal_size=size, press=keys, run_before=source_is_read)


def test_looks_without_colour(snap_compare, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert snap_compare(Picking(JOB), terminal_size=(80, 24), press=["slash", "s", "enter"])
