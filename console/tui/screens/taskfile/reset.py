"""Bringing a task's inputs back."""

from collections.abc import Callable
from typing import Any

from textual.app import App

from console.tui.dialog import confirm, errors_shown
from recipes.core.system.text import printable
from recipes.core.workspace.workspace import Workspace
from recipes.review.verify.runner import listed
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.workspace.layout import changed_inputs, reset_inputs


def offer_reset(app: App[Any], task: Task, workspace: Workspace, then: Callable[[], None]) -> None:
    text = "Restart the clock? No input has changed, and your own files stay."
    if changed := changed_inputs(task, workspace):
        text = (
            f"Bring back {listed(changed)}, and restart the clock? Your edited copies are kept "
            "outside the workspace. Your other files and your reply stay."
        )

    def reset() -> None:
        with errors_shown(app):
            done = reset_inputs(task, workspace)
            then()
            lines = [f"Brought back: {listed(done.written)}."] if done.written else []
            if done.backup:
                lines.append(f"Your copies are in {done.backup}")
            if lines := [*lines, *done.problems]:
                app.notify(printable("\n".join(lines)), title="Reset", markup=False, timeout=10)

    confirm(app, "Reset", text, "Keep everything", "Reset", reset)
