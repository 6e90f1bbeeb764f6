"""The score view on the whole screen."""

from textual.app import ComposeResult
from textual.screen import Screen

from recipes.core.engine.recipe import Recipe
from recipes.core.grading.scorecard import Scorecard
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.score.score_view import ScoreView
from widgets.steps.status_bar import StatusBar


class ScoreScreen(Screen[None]):
    DEFAULT_CSS = "ScoreScreen ScoreView { padding: 0 0 0 1; }"
    BINDINGS = bindings("ScoreScreen")

    def __init__(self, recipe: Recipe, card: Scorecard) -> None:
        super().__init__()
        self._recipe, self._card = recipe, card

    def compose(self) -> ComposeResult:
        yield StatusBar(self._recipe.title)
        yield ScoreView()
        yield KeyLine()

    def on_mount(self) -> None:
        self.show(self._card)

    def show(self, card: Scorecard) -> None:
        """Follow a score that has changed since the screen opened."""
        self._card = card
        if self.is_running and self.children:
            self.query_one(StatusBar).show_score(card)
            self.query_one(ScoreView).show(self._recipe.rubric, card)
