"""The question of the fix step."""

from dataclasses import dataclass
from pathlib import Path

from recipes.core.engine.questions import Question
from recipes.pyspy.own_code.breakdown import OwnCode
from recipes.pyspy.teaching.record import FixResult


@dataclass(frozen=True)
class EditFix(Question[str | None]):
    """The answer is the edited source, to be recorded; or None, to finish."""

    pane = "console.tui.panes.pyspy.fix:FixPane"

    prompt: str
    source: str
    line: int
    draft: Path
    hints: tuple[str, ...]
    before: OwnCode
    after: OwnCode | None = None
    result: FixResult | None = None

    def autopilot(self) -> None:
        return None
