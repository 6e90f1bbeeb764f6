"""The screens that the task list opens: the usual ones, with a key that leads back."""

from contextlib import ExitStack

from textual.screen import Screen

from console.tui.dialog import confirm
from console.tui.screens.taskfile.any_task import AnyTaskScreen
from console.tui.screens.taskfile.screen import TaskFileScreen
from recipes.core.engine.recipe import Job
from widgets.common.keys import bindings


class ListedRecipeScreen(TaskFileScreen):
    BINDINGS = bindings("FromTaskList")

    def action_task_list(self) -> None:
        _leave(self, self.running.title if self.running else "")


class ListedTaskScreen(AnyTaskScreen):
    BINDINGS = bindings("FromTaskList")

    def action_task_list(self) -> None:
        _leave(self, self._terminal.program)


def task_screen(job: Job, cleanup: ExitStack) -> Screen[None]:
    return (ListedRecipeScreen if job.recipe.rubric else ListedTaskScreen)(job, cleanup)


def _leave(screen: Screen[None], running: str) -> None:
    if running:
        text = f"{running} is still running. Going back stops it."
        confirm(screen.app, "Task list", text, "Stay", "Go back", screen.dismiss)
    else:
        screen.dismiss()
