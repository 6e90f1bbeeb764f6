"""What reaches the terminal from a widget."""

import pytest
from rich.cells import cell_len
from textual.screen import Screen
from textual.widgets import Static

from console.tui.app import ConsoleApp
from recipes.core.engine.events import Output
from tests.support.driving import text
from widgets.steps.output_log import OutputLog


@pytest.mark.parametrize("word", ["Zürich…", "größer", "привет", "e\u0301tude", "✅passed"])
def test_lines_that_are_not_ascii_break_between_words(word):
    rows = [row.text for row in OutputLog()._wrapped(Output(f"  {word}" + f" {word}" * 40))]
    assert [each for row in rows for each in row.split()] == [word] * 41
    assert rows[0].startswith("  ") and max(map(cell_len, rows)) <= 76


async def test_no_widget_can_draw_an_escape_code():
    class Careless(Screen):
        def compose(self):
            yield Static("a\x1b]0;title\x9b2Jz", markup=False)

    async with ConsoleApp(Careless()).run_test() as pilot:
        await pilot.pause()
        assert text(pilot).split() == ["a]0;title2Jz"]
