"""Choosing the screen for a job."""

from contextlib import ExitStack

from textual.screen import Screen

from console import catalog
from console.tui.screens.recipe.screen import RecipeScreen
from recipes.core.engine.recipe import Job


def screen_for(job: Job, cleanup: ExitStack) -> Screen[None]:
    if catalog.is_task_file(job.recipe):
        from console.tui.screens.taskfile.screen import task_screen

        return task_screen(job, cleanup)
    return RecipeScreen(job, cleanup)
