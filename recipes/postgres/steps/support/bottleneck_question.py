"""Finding one query's bottleneck: the question, and the entry that results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from recipes.core.engine.questions import Question
from recipes.core.workspace.workspace import Workspace
from recipes.postgres import deliverables as task
from recipes.postgres.diagnosis.model import Trial, Verdict
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.plans.units import duration
from recipes.postgres.saved_results import Entry
from recipes.postgres.sql.script import split_script
from recipes.postgres.sql.workload import Query
from recipes.postgres.steps.support import learning
from recipes.postgres.steps.support.comparison import new_index_scans
from recipes.postgres.teaching.hints import Hint
from recipes.postgres.teaching.record import Proposal


@dataclass(frozen=True)
class Case:
    """One query, and the work on it so far."""

    query: Query
    plan: Plan
    entry: Entry | None = None
    hints: tuple[Hint, ...] = ()
    trials: tuple[Trial, ...] = ()
    proposal: Proposal | None = None
    """It is shown only as the last hint."""
    earlier_trials: int = 0
    """How many date from before this run of the step. The database may have changed since."""

    @property
    def accepted_ddl(self) -> str:
        return str((self.entry or {}).get("proposed_index_ddl") or "")

    def trial_of(self, typed: str, *, fresh: bool = False) -> Trial | None:
        """The latest trial of this text; with `fresh`, only one from this run of the step."""
        trials, ddl = self.trials[self.earlier_trials if fresh else 0 :], bare_ddl(typed)
        return next((each for each in reversed(trials) if each.ddl == ddl), None)


@dataclass(frozen=True)
class BottleneckAction:
    action: Literal["try", "accept", "skip", "hint", "advise", "done"]
    """To skip is to accept no index, unless one would help."""
    query: str = ""
    node: Node | None = None
    ddl: str = ""
    """Accepting none records that no index helps this query."""
    level: int = 0
    """Of the hint."""


@dataclass(frozen=True)
class FindBottleneck(Question[BottleneckAction]):
    pane = "console.tui.panes.postgres.bottleneck:BottleneckPane"

    cases: tuple[Case, ...]
    tables: Mapping[str, str]
    """How SQL spells each table that a plan names."""
    current: str
    last: BottleneckAction | None = None
    error: str = ""
    doubt: str = ""
    """Why the query was not skipped."""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By table."""

    def autopilot(self) -> BottleneckAction:
        return BottleneckAction("done" if self.last else "advise")

    def ddl_template(self, table: str | None) -> str:
        """The start of an index, for the operator to finish."""
        return f"CREATE INDEX ON {self.tables.get(table or '', '')} ()"


def load_case(workspace: Workspace, query: Query, plan: Plan, entry: Entry | None) -> Case:
    record = learning.record(workspace, query)
    trials = record.trials()
    return Case(query, plan, entry, record.hints(), trials, record.proposal(), len(trials))


def bare_ddl(typed: str) -> str:
    """The statements without the comments, spaces and semicolons around them."""
    return "; ".join(typed[e.start : e.end] for e in split_script(typed) if not e.is_comment)


def missed_gain(case: Case) -> str:
    """What an index is known to do for the query, without naming it; empty if none helps."""
    helping = [each for each in case.trials if each.diagnosis.verdict is Verdict.HELPS]
    best: Trial | Proposal | None = min(helping, key=lambda t: t.after_ms or 0, default=None)
    who = "an index that you tried"
    if not best and case.proposal and case.proposal.ddl:
        best, who = case.proposal, "the advisor found an index that"
    if not best:
        return ""
    if best.before_ms is None or best.after_ms is None:
        return f"{who} lowers its estimated cost"
    return f"{who} takes it from {duration(best.before_ms)} to {duration(best.after_ms)}"


def is_minor_node(plan: Plan, node: Node) -> bool:
    most = plan.share(plan.bottleneck) if plan.bottleneck else 0
    return (plan.share(node) or 0) < (most or 0) / 4


def entry_node(case: Case) -> Node | None:
    """The node that the query's entry describes."""
    fields = ("bottleneck_node_type", "bottleneck_table", "actual_rows_observed")
    written = tuple((case.entry or {}).get(field) for field in fields)
    matching = [node for node in case.plan.nodes if _node_fields(case, node) == written]
    return max(matching, key=lambda node: node.exclusive_ms or 0, default=None)


def _node_fields(case: Case, node: Node) -> tuple[str, str | None, int]:
    kind = node.node_type if node.node_type in task.BOTTLENECK_TYPES else "Other"
    return kind, node.table or case.plan.root.table, round(node.actual_rows or 0)


def entry(case: Case, node: Node, screenshot: str, ddl: str, after: Plan | None) -> Entry:
    """The eight fields, each from the evidence."""
    scans = new_index_scans(case.plan, after) if after and ddl else []
    expected = scans[0].node_type.replace("Bitmap Index", "Bitmap Heap") if scans else None
    values = (
        case.query.id,
        *_node_fields(case, node),
        screenshot,
        task.BASELINE.plan(case.query.id),
        ddl or None,
        expected,
    )
    fields: Entry = dict(zip(task.ENTRY_FIELDS, values, strict=True))
    return fields if ddl else fields | {"note": "No index was found that helps this query."}
