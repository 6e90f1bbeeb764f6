"""All that a plan says about one node."""

from collections.abc import Iterator, Sequence
from itertools import islice

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.plans.rows import facts, title
from recipes.postgres.plans.units import duration, printable
from recipes.postgres.plans.warnings import PlanWarning
from recipes.postgres.teaching.plan_help import what_it_does
from widgets.common.text_block import TextBlock

# The title and the lines under it already say these.
SHOWN_ABOVE = {
    "Node Type", "Relation Name", "Alias", "Index Name", "Subplan Name", "Parent Relationship",
    "Actual Total Time", "Actual Loops", "Parallel Aware", "Partial Mode", "Strategy", "Join Type",
    "Scan Direction", "Operation", "CTE Name", "Function Name",
}  # fmt: skip
MAX_FIELDS = 200
MAX_VALUE_LENGTH = 4000


class NodeDetails(VerticalScroll):
    DEFAULT_CSS = "NodeDetails { padding: 0 1; scrollbar-size-vertical: 1; }"

    def compose(self) -> ComposeResult:
        yield TextBlock()

    def show(self, plan: Plan, node: Node, remarks: Sequence[PlanWarning] = ()) -> None:
        lines = [Content.styled(title(node), "bold"), *map(Content, _figures(plan, node))]
        for remark in remarks:
            lines.append(Content.assemble((f"! {remark.text}. ", "$text-warning"), remark.advice))
        fields = [(key, value) for key, value in node.details.items() if key not in SHOWN_ABOVE]
        # Conditions and keys say more than figures do, so they come first.
        fields.sort(key=lambda field: field[0] == "Output" or not isinstance(field[1], str | list))
        if node is plan.root:
            fields += plan.details.items()
        for key, value in islice(fields, MAX_FIELDS):
            if text := _format_value(value):
                name = printable(key[:100])
                lines.append(Content.assemble((f"{name}: ", "$foreground 65%"), printable(text)))
        lines += [Content(), Content.styled(what_it_does(node), "$foreground 65%")]
        self.query_one(TextBlock).update(Content("\n").join(lines))
        self.scroll_home(animate=False)


def _figures(plan: Plan, node: Node) -> Iterator[str]:
    if node.exclusive_ms is not None and node.loops:
        shared = f", in each of {node.processes:.3g} processes" if node.processes > 1 else ""
        if node.timed_process:
            shared = f", in {node.timed_process}, the slowest of {node.processes:.3g} processes"
        yield (
            f"{duration(node.exclusive_ms)} of its own ({plan.share(node):.0%}), "
            f"{duration(node.inclusive_ms or 0)} with its inputs{shared}"
        )
    if summary := facts(node):
        yield summary


def _format_value(value: object, depth: int = 0) -> str:
    """Zeros and empty values are left out, as a text plan leaves them out."""
    if not value or depth > 4:
        return ""
    if isinstance(value, dict):
        pairs = (
            (key, _format_value(part, depth + 1)) for key, part in islice(value.items(), MAX_FIELDS)
        )
        text = ", ".join(f"{key} {part}" for key, part in pairs if part)
    elif isinstance(value, list):
        comma = "; " if isinstance(value[0], dict) else ", "
        text = comma.join(_format_value(part, depth + 1) for part in value[:MAX_FIELDS])
    elif value is True:
        text = "yes"
    else:
        text = f"{value:,}".removesuffix(".0") if isinstance(value, int | float) else str(value)
    return text if len(text) <= MAX_VALUE_LENGTH else f"{text[:MAX_VALUE_LENGTH]}…"
