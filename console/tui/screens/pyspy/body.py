"""The key that opens the debrief."""

from typing import cast

from console.tui.screens.recipe.layout import RecipeBody
from console.tui.screens.recipe.screen import RecipeScreen
from widgets.common.keys import bindings
from widgets.score.checklist import Checklist


class PyspyBody(RecipeBody):
    BINDINGS = bindings("PyspyBody")

    def action_debrief(self) -> None:
        from console.tui.screens.debrief import DebriefScreen
        from console.tui.screens.pyspy.debrief import read_page

        job = cast(RecipeScreen, self.screen).job
        self.app.push_screen(DebriefScreen(job, self.query_one(Checklist).card, read_page))
