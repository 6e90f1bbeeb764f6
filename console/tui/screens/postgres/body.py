"""The keys that open the SQL prompt and the debrief, and the warning beside the score."""

import contextlib
from typing import cast

from textual import work

from console.tui.screens.recipe.layout import RecipeBody, ScoreWarning
from console.tui.screens.recipe.screen import RecipeScreen
from console.tui.workers import in_daemon_thread
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres.recipe import CONNECT
from widgets.common.keys import bindings
from widgets.score.checklist import Checklist


class PostgresBody(RecipeBody):
    BINDINGS = bindings("PostgresBody")

    @property
    def _recipe_screen(self) -> RecipeScreen:
        return cast(RecipeScreen, self.screen)

    def action_prompt(self) -> None:
        console = self._recipe_screen
        if console.running and not (console.pane and console.pane.waiting):
            # Its locks and its load would spoil what the step measures.
            console.notify_running(console.running)
        elif not self._open_prompt():
            console.prepare(CONNECT, self._open_prompt)

    def _open_prompt(self) -> bool:
        """Returns False if the server is not running."""
        from console.tui.dialog import errors_shown
        from console.tui.screens.postgres.sql import SqlScreen
        from recipes.postgres.server.service import Server

        server = self._recipe_screen.engine_thread.engine.services.running("postgres")
        if not isinstance(server, Server):
            return False
        with errors_shown(self.app):
            self.app.push_screen(SqlScreen(self._recipe_screen.job, server))
        return True

    def action_debrief(self) -> None:
        from console.tui.screens.debrief import DebriefScreen
        from console.tui.screens.postgres.debrief import read_page

        card = self.query_one(Checklist).card
        self.app.push_screen(DebriefScreen(self._recipe_screen.job, card, read_page))

    def score_changed(self) -> None:
        self._show_warning()

    def start_over(self) -> None:
        from recipes.postgres.steps.support import learning

        learning.start_over(self._recipe_screen.job.workspace)

    @work(exclusive=True)
    async def _show_warning(self) -> None:
        workspace = self._recipe_screen.job.workspace
        warning = await in_daemon_thread(lambda: _warning(workspace))
        for line in self.screen.query(ScoreWarning):
            line.show(warning and f"{warning} {key_name('postgres.debrief')} says why.")


def _warning(workspace: Workspace) -> str:
    work_done = (task.OPTIMIZATION_PLAN, task.OPTIMIZED.plan("Q1"))
    with contextlib.suppress(Problem, OSError):  # the checklist names a file that can't be read
        if any((workspace.results / name).exists() for name in work_done):
            from recipes.postgres.steps.support.debrief import Debrief

            return Debrief.of(workspace).warning
    return ""
