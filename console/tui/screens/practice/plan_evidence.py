"""A query's plan, with the selected step in plain words."""

from textual.app import ComposeResult

from console.tui.screens.practice.evidence import EvidenceView
from recipes.postgres.plans.model import Plan
from recipes.postgres.teaching.sql_history import History
from recipes.review.practice.model import Checker
from widgets.common.text_block import TextBlock
from widgets.plan.tree import PlanTree


class PlanEvidence(EvidenceView):
    TITLE = "Plan"
    CAN_EXPLORE = True
    DEFAULT_CSS = """
    PlanEvidence > TextBlock { height: auto; max-height: 50%; padding: 0 1; }
    """

    def on_mount(self) -> None:
        self._history = History()

    def compose(self) -> ComposeResult:
        yield PlanTree()
        yield TextBlock()

    def show(self, evidence: object) -> None:
        if isinstance(evidence, Plan):
            self.query_one(PlanTree).show(evidence, select=evidence.bottleneck)

    def explore(self, checker: Checker) -> None:
        from console.tui.screens.practice.sql_prompt import PracticePromptScreen
        from recipes.postgres.practice.checker import QueryChecker

        assert isinstance(checker, QueryChecker)
        self._history.keep([])  # it may name the tables of an earlier exercise
        self.app.push_screen(PracticePromptScreen(checker, self._history))
