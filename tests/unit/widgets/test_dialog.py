from textual.app import App
from textual.widgets import OptionList

from console.tui.dialog import confirm


async def test_only_the_first_of_two_quick_answers_counts():
    answers = []
    async with App().run_test() as pilot:
        confirm(pilot.app, "Reset", "Sure?", "No", "Yes", lambda: answers.append("yes"))
        await pilot.pause()
        options = pilot.app.screen.query_one(OptionList)
        options.highlighted = 1
        options.action_select()
        options.action_select()
        await pilot.pause()
        assert answers == ["yes"]
        assert len(pilot.app.screen_stack) == 1
