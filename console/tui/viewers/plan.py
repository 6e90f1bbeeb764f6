"""One plan, or two side by side, with the details of the selected node."""

from typing import cast

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from console.tui.app import ConsoleApp
from recipes.postgres.plans.model import Plan
from recipes.postgres.plans.rows import headline
from recipes.postgres.plans.units import printable
from recipes.postgres.plans.warnings import plan_notes
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.plan.comparison import PlanComparison
from widgets.plan.node_details import NodeDetails
from widgets.plan.tree import PlanTree


class PlanScreen(Screen[None]):
    AUTO_FOCUS = "PlanTree"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (150, "-wide")]
    BINDINGS = bindings("PlanScreen")
    DEFAULT_CSS = """
    PlanScreen {
        & > #title { padding: 0 1; background: $panel; text-wrap: nowrap; text-overflow: ellipsis; }
        & > .note { padding: 0 1; color: $text-warning; }
        & NodeDetails { height: 35%; min-height: 6; border-top: solid $foreground 30%; }
        & NodeDetails:focus { border-top: solid $primary; }
    }
    PlanScreen.-wide > .single {
        layout: horizontal;
        & > PlanTree { width: 1fr; }
        & > NodeDetails {
            width: 48; height: 1fr; border-top: none; border-left: solid $foreground 30%;
        }
        & > NodeDetails:focus { border-top: none; border-left: solid $primary; }
    }
    """

    def __init__(
        self, plan: Plan, title: str, other: Plan | None = None, other_title: str = ""
    ) -> None:
        super().__init__()
        self._plan, self._other = plan, other
        self._titles = (title, other_title)

    def compose(self) -> ComposeResult:
        plan, other, (title, other_title) = self._plan, self._other, self._titles
        about = f" → {other_title}" if other_title else "" if other else f"  {headline(plan)}"
        yield Static(Content.assemble((printable(title), "bold"), printable(about)), id="title")
        for note in dict.fromkeys(plan_notes(plan) + (plan_notes(other) if other else [])):
            yield Static(Content(f"! {note}"), classes="note")
        with Container(classes="pair" if other else "single"):
            yield PlanComparison(plan, other) if other else PlanTree(plan)
            yield NodeDetails()
        yield KeyLine()

    def on_plan_tree_highlighted(self, event: PlanTree.Highlighted) -> None:
        event.stop()
        tree = self.focused if isinstance(self.focused, PlanTree) else None
        self._describe(tree or self.query(PlanTree).first())

    def on_descendant_focus(self) -> None:
        if isinstance(self.focused, PlanTree):
            self._describe(self.focused)

    def on_plan_tree_selected(self, event: PlanTree.Selected) -> None:
        event.stop()
        details = self.query_one(NodeDetails)
        details.display = True
        details.focus()

    def _describe(self, tree: PlanTree) -> None:
        self._tree = tree
        if tree.plan and (node := tree.selected):
            self.query_one(NodeDetails).show(tree.plan, node, tree.remarks.get(node, ()))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        has_screen_below = self is not cast(ConsoleApp, self.app).first
        return action != "back" or has_screen_below or isinstance(self.focused, NodeDetails)

    def action_back(self) -> None:
        if isinstance(self.focused, NodeDetails):
            self._tree.focus()
        else:
            self.dismiss()

    def action_details(self) -> None:
        details = self.query_one(NodeDetails)
        details.display = not details.display

    def action_copy(self) -> None:
        self.app.copy_to_clipboard((self._tree.plan or self._plan).raw)
        self.notify("Copied the plan.")
