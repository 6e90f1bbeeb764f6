"""A query's plan, with the selected step in plain words."""

from textual.app import ComposeResult

from console.tui.screens.practice.evidence import EvidenceView
from recipes.postgres.plans.model import Plan
from widgets.common.text_block import TextBlock
from widgets.plan.tree import PlanTree


class PlanEvidence(EvidenceView):
    TITLE = "Plan"
    DEFAULT_CSS = """
    PlanEvidence > TextBlock { height: auto; max-height: 50%; padding: 0 1; }
    """

    def compose(self) -> ComposeResult:
        yield PlanTree()
        yield TextBlock()

    def show(self, evidence: object) -> None:
        if isinstance(evidence, Plan):
            self.query_one(PlanTree).show(evidence, select=evidence.bottleneck)
