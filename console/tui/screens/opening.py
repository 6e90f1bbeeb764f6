"""Choosing the screen for a job."""

from contextlib import ExitStack

from textual.screen import Screen

from console import catalog
from console.tui.screens.recipe.screen import RecipeScreen
from recipes.core.engine.recipe import Job


def screen_for(job: Job, cleanup: ExitStack) -> Screen[None]:
    if catalog.is_task_file(job.recipe):
        from console.tui.screens.taskfile.any_task import AnyTaskScreen
        from console.tui.screens.taskfile.screen import TaskFileScreen

        return (TaskFileScreen if job.recipe.rubric else AnyTaskScreen)(job, cleanup)
    return RecipeScreen(job, cleanup)
