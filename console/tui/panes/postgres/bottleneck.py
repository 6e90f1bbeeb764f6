"""Finding bottlenecks: pick a node in the plan, write an index, try it, accept it."""

import contextlib
from typing import Literal

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input

from console.tui.dialog import Dialog
from console.tui.panes.base import Pane
from recipes.core.engine.questions import Option
from recipes.core.system.files import MB, load_state, save_state
from recipes.core.system.keys import key_name
from recipes.core.system.text import printable
from recipes.postgres.plans.model import Node
from recipes.postgres.steps.support.bottleneck_question import (
    LAST_HINT,
    BottleneckAction,
    FindBottleneck,
    QueryDiagnosis,
    conditions,
    entry_node,
    minor_node_warning,
)
from widgets.common.keys import bindings
from widgets.common.marks import mark
from widgets.common.tab_line import TabLine
from widgets.common.text_block import TextBlock
from widgets.plan.tree import PlanTree

TALL_FROM = 26


class IndexInput(Input):
    BINDINGS = bindings("IndexInput")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While an index is being tried, Esc is for cancelling that."""
        return action != "back" or self.query_ancestor(BottleneckPane).waiting

    def action_back(self) -> None:
        self.screen.focus_previous()


class BottleneckPane(Pane[FindBottleneck]):
    DEFAULT_CSS = """
    BottleneckPane PlanTree { height: 1fr; }
    BottleneckPane #about { color: $text-muted; text-wrap: nowrap; text-overflow: ellipsis; }
    BottleneckPane #sql { display: none; max-height: 10; margin: 1 0; color: $text-secondary; }
    BottleneckPane.-tall #sql { display: block; }
    BottleneckPane #conditions { max-height: 2; padding-left: 1; color: $text-primary; }
    BottleneckPane #guidance { min-height: 2; max-height: 5; }
    BottleneckPane #full-ddl { max-height: 6; color: $text-secondary; }
    BottleneckPane Input { background: $boost; }
    """
    BINDINGS = bindings("BottleneckPane")

    _case: QueryDiagnosis | None = None

    def compose(self) -> ComposeResult:
        self._drafts_file = self.workspace.state_dir / "drafts" / "indexes.json"
        self._drafts: dict[str, str] = load_state(self._drafts_file)
        yield TabLine()
        yield TextBlock(id="about")
        yield TextBlock(id="sql")
        yield PlanTree()
        yield TextBlock(id="conditions")
        yield TextBlock(id="full-ddl")
        yield IndexInput(placeholder="CREATE INDEX ON …", compact=True, select_on_focus=False)
        yield TextBlock(id="guidance")

    @property
    def case(self) -> QueryDiagnosis:
        assert self._case
        return self._case

    def draw(self) -> None:
        self._show_query(self.question.current)
        last, case = self.question.last, self.case
        if last and last.action == "hint" and case.hints > 1:
            self.query_one(PlanTree).show(case.plan, select=case.plan.bottleneck)
            if case.proposal:
                self._edit_index(case.proposal)
        self._show_guidance()

    def on_resize(self) -> None:
        self.set_class(self.size.height >= TALL_FROM, "-tall")
        if self._case:
            self._show_guidance()

    def on_plan_tree_highlighted(self, event: PlanTree.Highlighted) -> None:
        self.query_one("#conditions", TextBlock).update(
            printable(" · ".join(conditions(event.node)))
        )

    def on_tab_line_chosen(self, event: TabLine.Chosen) -> None:
        event.stop()
        self._show_query(self.question.cases[event.index].query.id)

    def on_plan_tree_selected(self, event: PlanTree.Selected) -> None:
        typed = self.query_one(Input).value
        self._edit_index(
            typed if typed and not typed.endswith("()") else self.question.ddl_template(event.node)
        )

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._drafts.get(self.case.query.id, "") != (typed := self.query_one(Input).value):
            self._drafts[self.case.query.id] = typed
            with contextlib.suppress(OSError):
                save_state(self._drafts_file, self._drafts)
        self._show_guidance()

    def on_descendant_focus(self) -> None:
        if self._case:
            self._show_guidance()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if event.value.strip():
            action: Literal["accept", "try"] = "accept" if self._is_tried else "try"
            self.answer(BottleneckAction(action, self.case.query.id, self._node, event.value))

    def action_hint(self) -> None:
        self.answer(BottleneckAction("hint", self.case.query.id))

    def action_unfixable(self) -> None:
        self.answer(BottleneckAction("accept", self.case.query.id, self._node))

    def action_done(self) -> None:
        self.answer(BottleneckAction("done"))

    def action_sql(self) -> None:
        query = self.case.query
        self.app.push_screen(Dialog(query.id, query.sql, [Option("close", "Close")]))

    def action_turn(self, by: int) -> None:
        ids = [case.query.id for case in self.question.cases]
        self._show_query(ids[(ids.index(self.case.query.id) + by) % len(ids)])

    @property
    def _node(self) -> Node | None:
        return self.query_one(PlanTree).selected

    @property
    def _is_tried(self) -> bool:
        return bool(self.case.tried and self.case.tried.typed == self.query_one(Input).value)

    def _edit_index(self, ddl: str) -> None:
        field = self.query_one(Input)
        field.value = ddl
        field.cursor_position = len(ddl) - 1 if ddl.endswith("()") else len(ddl)
        self.screen.set_focus(field)

    def _show_query(self, id: str) -> None:
        cases = self.question.cases
        case = next(each for each in cases if each.query.id == id)
        changed, self._case = not self._case or self._case.query.id != id, case
        labels = [
            (mark("pass") if each.entry else Content("·")) + f" {each.query.id}" for each in cases
        ]
        self.query_one(TabLine).show(labels, cases.index(case))
        if changed:
            about = f"{case.plan.execution_time_ms:,.0f} ms · {case.query.title}"
            self.query_one("#about", TextBlock).update(printable(about))
            self.query_one("#sql", TextBlock).update(printable(case.query.sql))
            self.query_one(PlanTree).show(case.plan, select=entry_node(case))
            self.screen.set_focus(self.query_one(PlanTree))
            accepted = str((case.entry or {}).get("proposed_index_ddl") or "")
            self.query_one(Input).value = printable(self._drafts.get(id) or accepted)
            self._show_guidance()

    def _show_guidance(self) -> None:
        case, question, tried = self.case, self.question, self.case.tried
        last = question.last if question.last and question.last.query == case.query.id else None
        typed, submit = self.query_one(Input), key_name("diagnose.try")
        node = printable(self._node.label) if self._node else ""
        full_ddl = self.query_one("#full-ddl", TextBlock)
        full_ddl.display = len(typed.value) >= self.size.width
        full_ddl.update(printable(typed.value).replace("; ", ";\n"))
        warning = Content.styled(
            printable(minor_node_warning(case.plan, self._node)), "$text-warning"
        )
        if last and question.error and last.ddl in ("", typed.value):
            text = Content.styled(f"✗ {printable(question.error)}", "$text-error")
        elif tried and self._is_tried and not tried.used:
            text = mark("fail") + " Tried: the planner ignores it. Change it, or take a hint."
        elif tried and self._is_tried:
            times = f"{case.plan.execution_time_ms:,.1f} ms → {tried.after_ms:,.1f} ms"
            result = f" Tried: {times}, {tried.size_bytes / MB:.1f} MB. "
            text = mark("pass") + Content.styled(result, "bold")
            text += Content(f"{submit} accepts it for {node}. ") + warning
        elif case.hint:
            heading = (f"Hint {case.hints} of {LAST_HINT}: ", "bold $text-accent")
            text = Content.assemble(heading, printable(case.hint))
        elif typed.has_focus:
            text = Content(f"Write an index for {node}. {submit} tries it, and rolls it back. ")
            text += warning
        else:
            choose, hint = key_name("plan.choose"), key_name("diagnose.hint")
            text = Content(f"Move to the node that wastes the time, and press {choose}. ")
            text += f"{hint} gives a hint."
        self.query_one("#guidance", TextBlock).update(text)
