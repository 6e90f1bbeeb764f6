"""Choosing the demo's screen for a recipe or a task file."""

from contextlib import ExitStack, closing
from pathlib import Path

from textual.screen import Screen

from console import demos
from recipes.review.demo.sandbox import Sandbox


def demo_screen(
    name: str,
    folder: str | Path | None,
    cleanup: ExitStack,
    *,
    reply: str | None = None,
    from_list: bool = False,
) -> Screen[None]:
    """`cleanup` removes its scratch copy."""
    if task := demos.task_without_demo(name):
        from console.tui.screens.demo.task import TaskDemoScreen

        sandbox = cleanup.enter_context(closing(demos.task_sandbox(task, folder, reply)))
        return TaskDemoScreen(sandbox, from_list=from_list)
    from console.tui.screens.demo.recipe import DemoScreen

    demo = demos.find(name)
    sandboxes = {demo.recipe.name: cleanup.enter_context(closing(Sandbox(demo, folder)))}

    def screen(name: str) -> DemoScreen:
        if name not in sandboxes:
            sandboxes[name] = cleanup.enter_context(closing(Sandbox(demos.find(name))))
        return DemoScreen(sandboxes[name], screen, from_list=from_list)

    return screen(demo.recipe.name)
