"""What a task file's steps ask."""

from dataclasses import dataclass

from recipes.core.engine.questions import Question


@dataclass(frozen=True)
class Script(Question[bool]):
    """Whether to run someone else's commands. `--yes` does not answer this question."""

    pane = "console.tui.panes.taskfile.script:ScriptPane"

    prompt: str
    code: str

    def autopilot(self) -> bool:
        return False


@dataclass(frozen=True)
class TerminalEnvironment(Question[None]):
    """The variables that the terminal's shell needs. The screen answers it, with no pane."""

    variables: dict[str, str]

    def autopilot(self) -> None:
        return None
