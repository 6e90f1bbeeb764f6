"""What a task file's steps ask."""

from dataclasses import dataclass

from recipes.core.engine.questions import Question


@dataclass(frozen=True)
class Script(Question[bool]):
    """Whether to run someone else's commands. Not even `--yes` says yes to this."""

    pane = "console.tui.panes.taskfile.script:ScriptPane"

    prompt: str
    code: str

    def autopilot(self) -> bool:
        return False


@dataclass(frozen=True)
class Command(Question[str]):
    """The next shell command. An empty one ends the step."""

    pane = "console.tui.panes.taskfile.command:CommandPane"

    earlier: tuple[str, ...]

    def autopilot(self) -> str:
        return ""
