"""The pane that draws an exercise's measurement, which differs from recipe to recipe."""

from pkgutil import resolve_name

from textual.containers import Vertical

from recipes.review.practice.model import Checker

# By `Practice.evidence`. Each is imported only when used.
VIEWS = {
    "plan": "console.tui.screens.practice.plan_evidence:PlanEvidence",
    "profile": "console.tui.screens.practice.profile_evidence:ProfileEvidence",
}


class EvidenceView(Vertical):
    TITLE = "Measurement"
    CAN_EXPLORE = False
    CAN_OPEN = False

    def show(self, evidence: object) -> None:
        """Draw an `Exercise.evidence` or an `Outcome.evidence`."""

    def open(self) -> None:
        """Show the same on the whole screen."""

    def explore(self, checker: Checker) -> None:
        """Open a place to experiment on the exercise."""


def evidence_view(kind: str) -> EvidenceView:
    view: type[EvidenceView] = resolve_name(VIEWS[kind]) if kind in VIEWS else EvidenceView
    return view(id="evidence")
