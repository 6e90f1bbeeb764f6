"""Starting a workspace over."""

from collections.abc import Callable
from typing import Any

from textual.app import App

from console.tui.dialog import confirm, errors_shown
from recipes.core.workspace.artifacts import Artifacts
from recipes.core.workspace.workspace import Workspace


def offer_reset(app: App[Any], workspace: Workspace, then: Callable[[], None]) -> None:
    artifacts = Artifacts(workspace)
    made = len(artifacts.made_here())
    text = (
        f"Remove the {made} files in results/ that the console made, and restart the clock? "
        f"The {len(artifacts.names()) - made} that you wrote or edited stay, and so do the inputs. "
        "Removed files can be restored from the files screen."
    )

    def reset() -> None:
        with errors_shown(app):
            artifacts.remove(artifacts.made_here(), "reset", "operator")
            then()

    confirm(app, "Reset", text, "Keep everything", "Reset", reset)
