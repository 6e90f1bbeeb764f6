import pytest
from textual.app import App

from console.tui.app import ConsoleApp
from console.tui.viewers.plan import PlanScreen
from recipes.postgres.plans.reader import parse_plan
from tests.support.postgres.plans import FAST, SLOW


class Host(App):
    """Bare, so that the pictures change only when this screen does."""

    def __init__(self, screen):
        super().__init__()
        self.first = screen

    def on_mount(self):
        self.push_screen(self.first)


@pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["80x24", "160x45"])
def test_one_plan(snap_compare, size):
    screen = PlanScreen(parse_plan(SLOW), "slow.txt")
    assert snap_compare(Host(screen), press=["b"], terminal_size=size)


def test_two_plans(snap_compare):
    screen = PlanScreen(parse_plan(SLOW), "slow.txt", parse_plan(FAST), "fast.txt")
    assert snap_compare(Host(screen), press=["tab", "end"], terminal_size=(80, 24))


async def test_escape_closes_it_only_above_another_screen():
    first, second = (PlanScreen(parse_plan(text), "plan") for text in (SLOW, FAST))
    app = ConsoleApp(first)
    async with app.run_test() as pilot:
        await app.push_screen(second)
        await pilot.press("enter", "escape", "c")
        assert (app.screen, app.clipboard) == (second, FAST)
        await pilot.press("escape", "escape")
        assert app.screen is first
