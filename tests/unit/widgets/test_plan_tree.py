from textual.app import App

from recipes.postgres.plans.reader import parse_plan
from tests.support.postgres.plans import SLOW, as_json, node, partitions
from widgets.plan.tree import PlanTree


class Host(App):
    def __init__(self, text=None):
        super().__init__()
        self.plan = parse_plan(text) if text else None
        self.view = PlanTree(self.plan)
        self.highlighted, self.chosen = [], []

    def compose(self):
        yield self.view

    def on_plan_tree_highlighted(self, event):
        self.highlighted.append(event.node)

    def on_plan_tree_selected(self, event):
        self.chosen.append(event.node)

    @property
    def lines(self):
        return [self.view.render_line(y).text for y in range(self.view.size.height)]

    @property
    def cursor(self):
        return next(line for line in self.lines if line.startswith("›"))


async def test_keys_step_over_remarks_and_keep_the_cursor_in_view():
    app = Host(SLOW)
    async with app.run_test(size=(45, 6)) as pilot:
        await pilot.press(*["down"] * 6, "enter")
        assert app.highlighted == app.plan.nodes
        assert app.chosen == [app.plan.bottleneck]
        assert "loans" in app.cursor and "2,100 ms" in app.cursor
        assert "discarded 60M rows" in app.lines[-2]
        assert "1,200 rows" in app.lines[-1]
        await pilot.press("up", "up")
        assert "Nested Loop" in app.cursor


async def test_a_folded_node_stands_for_those_below_and_jumps_unfold_it():
    app = Host(SLOW)
    async with app.run_test(size=(80, 12)) as pilot:
        await pilot.press("space")
        assert "▸ Limit +4" in app.cursor and "100%" in app.cursor
        await pilot.press("b")
        assert "Seq Scan" in app.cursor
        await pilot.press("b")
        assert "Sort" in app.cursor
        await pilot.press("n")
        assert "members" in app.cursor
        await pilot.press("left", "left")
        assert "▸ Nested Loop +2" in app.cursor


async def test_mouse():
    app = Host(SLOW)
    async with app.run_test(size=(100, 12)) as pilot:
        at = next(y for y, line in enumerate(app.lines) if "loans" in line)
        await pilot.click(app.view, offset=(20, at))
        assert (app.view.selected, app.chosen) == (app.plan.bottleneck, [])
        await pilot.double_click(app.view, offset=(20, at))
        assert app.chosen == [app.plan.bottleneck]


async def test_show_replaces_the_plan_and_scrolls_to_the_selection():
    app = Host()
    async with app.run_test(size=(45, 6)) as pilot:
        await pilot.press("down", "enter", "b", "n", "left", "right", "space")
        assert "No plan yet" in app.lines[0]
        plan = parse_plan(partitions(4999))
        app.view.show(plan, select=plan.nodes[-1])
        await pilot.pause()
        assert "part_4998" in app.cursor


async def test_names_stay_text():
    app = Host(as_json(node("Seq Scan", 1, Relation_Name="[red]订单\x1b[2J")))
    async with app.run_test(size=(80, 6)):
        assert "[red]订单\ufffd[2J" in app.cursor
