"""Each query's plan before and after the indexes."""

from dataclasses import dataclass

from recipes.core.engine.questions import Question
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres.plans.comparison import SAME, verdict
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.saved_results import plans, queries
from recipes.postgres.sql.workload import Query


@dataclass(frozen=True)
class Change:
    query: Query
    before: Plan
    after: Plan

    @property
    def before_ms(self) -> float:
        return self.before.execution_time_ms or 0.0

    @property
    def after_ms(self) -> float:
        return self.after.execution_time_ms or 0.0

    @property
    def gain(self) -> float:
        """The share of the time that was saved."""
        return 1 - self.after_ms / self.before_ms if self.before_ms else 0.0

    @property
    def new_scans(self) -> list[Node]:
        return new_index_scans(self.before, self.after)

    @property
    def helped(self) -> bool:
        """It uses a new index, and is faster by more than two runs of one plan differ."""
        return bool(self.new_scans) and self.before_ms >= SAME * self.after_ms

    @property
    def outcome(self) -> str:
        unused = "" if self.new_scans else ", with no new index in its plan"
        return verdict(self.before, self.after) + unused


@dataclass(frozen=True)
class Comparison(Question[None]):
    """Before and after. As a question, it only waits for the operator to have looked."""

    pane = "console.tui.panes.postgres.comparison:ComparisonPane"

    changes: tuple[Change, ...]

    def autopilot(self) -> None:
        return None

    @classmethod
    def of(cls, workspace: Workspace) -> "Comparison":
        before, after = plans(workspace, task.BASELINE), plans(workspace, task.OPTIMIZED)
        return cls(tuple(Change(q, before[q.id], after[q.id]) for q in queries(workspace)))


def new_index_scans(before: Plan, after: Plan) -> list[Node]:
    """The nodes of `after` that read an index which `before` did not."""
    old = {node.index_name for node in before.nodes}
    return [node for node in after.nodes if node.index_name and node.index_name not in old]
