"""The explanation of one node, over the plan."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen

from recipes.core.system.keys import key_name
from recipes.postgres.plans.model import Node, Plan
from recipes.postgres.plans.rows import title
from recipes.postgres.teaching.plan_help import node_help
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock


class NodeHelpScreen(ModalScreen[None]):
    DEFAULT_CSS = """
    NodeHelpScreen { align: center middle; }
    NodeHelpScreen > VerticalScroll {
        width: 96; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
        border: round $primary; background: $surface; scrollbar-size: 1 1;
    }
    """
    BINDINGS = bindings("NodeHelpScreen")

    def __init__(self, plan: Plan, node: Node, hide_own_time: bool = False) -> None:
        super().__init__()
        self._title = title(node)
        self._paragraphs = node_help(plan, node, hide_own_time=hide_own_time)

    def compose(self) -> ComposeResult:
        with VerticalScroll() as box:
            box.border_title = Content(self._title)
            box.border_subtitle = f"{key_name('explain.close')} closes"
            yield TextBlock(
                Content("\n\n").join(
                    Content.assemble((f"{each.title}. ", "bold $text-primary"), each.text)
                    for each in self._paragraphs
                )
            )
