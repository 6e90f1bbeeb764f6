"""A query's plan, with the selected step in plain words."""

import textwrap

from textual.app import ComposeResult
from textual.content import Content

from console.tui.screens.practice.evidence import EvidenceView
from recipes.postgres.plans.model import Plan
from recipes.postgres.teaching.plan_help import Paragraph, node_help
from recipes.postgres.teaching.prompt.sql_history import History
from recipes.review.practice.model import Checker
from widgets.common.text_block import TextBlock
from widgets.plan.tree import PINNED_FROM, PlanTree

FIRST_FIGURES = ("Buffers", "Discarded")
PAGES = Paragraph("Pages", "Postgres reads a table in 8 kB pages. A plan calls them buffers.")
PINNED_LINES = 2  # the tree's heading and its last line


class PlanEvidence(EvidenceView):
    TITLE = "Plan"
    CAN_EXPLORE = True
    DEFAULT_CSS = """
    PlanEvidence > TextBlock { height: auto; padding: 0 1; }
    """

    def on_mount(self) -> None:
        self._history = History()

    def compose(self) -> ComposeResult:
        yield PlanTree()
        yield TextBlock()

    def show(self, evidence: object) -> None:
        if isinstance(evidence, Plan):
            self.query_one(PlanTree).show(evidence, select=evidence.bottleneck)

    def on_plan_tree_highlighted(self) -> None:
        self._explain()

    def on_resize(self) -> None:
        self._explain()

    def _explain(self) -> None:
        """As many paragraphs as fit under the tree, those that say most first."""
        tree = self.query_one(PlanTree)
        if not (tree.plan and tree.selected and self.size.width):
            return
        what, *figures = node_help(tree.plan, tree.selected)
        figures.sort(key=lambda each: each.title not in FIRST_FIGURES)
        tree_lines = len(tree.plan.nodes) + sum(map(len, tree.remarks.values())) + PINNED_LINES
        room = self.size.height - max(tree_lines, PINNED_FROM)
        shown: list[Content] = []
        for paragraph in (what, PAGES, *figures):
            text = Content.assemble((f"{paragraph.title}. ", "bold $text-primary"), paragraph.text)
            room -= len(textwrap.wrap(text.plain, max(1, self.size.width - 2)))
            if shown and room < 0:
                break
            shown.append(text)
        self.query_one(TextBlock).update(Content("\n").join(shown))

    def explore(self, checker: Checker) -> None:
        from console.tui.screens.practice.sql_prompt import PracticePromptScreen
        from recipes.postgres.practice.checker import QueryChecker

        assert isinstance(checker, QueryChecker)
        self._history.keep([])  # it may name the tables of an earlier exercise
        self.app.push_screen(PracticePromptScreen(checker, self._history))
