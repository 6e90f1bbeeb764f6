"""Finding bottlenecks: answer questions on the plan, write an index, try it, accept it."""

import contextlib
from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from console.tui.dialog import Dialog, confirm, errors_shown
from console.tui.panes.base import Pane
from console.tui.panes.postgres import guidance
from console.tui.panes.postgres.index_input import Attempts, AttemptScreen, IndexInput
from recipes.core.engine.questions import Option
from recipes.core.system.files import load_state, save_state
from recipes.core.system.text import printable
from recipes.postgres.diagnosis.model import Verdict
from recipes.postgres.plans.model import Node
from recipes.postgres.sql.index import quote
from recipes.postgres.steps.support import learning
from recipes.postgres.steps.support.bottleneck_question import (
    BottleneckAction,
    Case,
    FindBottleneck,
    entry_node,
)
from recipes.postgres.teaching.hints import LAST_HINT, next_level, settled_topics, still_useful
from recipes.postgres.teaching.index_need import conditions, index_need
from recipes.postgres.teaching.plan_help import what_it_does
from recipes.postgres.teaching.predictions import Answer, Prediction, Quiz, Topic
from recipes.postgres.teaching.prompt.sql_completion import Names
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.common.text_block import TextBlock
from widgets.plan.prediction import PredictionBox, PredictionChoices, feedback
from widgets.plan.tree import PlanTree

TALL_FROM = 28


class BottleneckPane(Pane[FindBottleneck]):
    DEFAULT_CSS = """
    BottleneckPane {
        overflow-y: auto; scrollbar-size: 1 1;
        & PlanTree { height: 1fr; min-height: 3; }
        & #about { color: $text-muted; text-wrap: nowrap; text-overflow: ellipsis; }
        & #sql { display: none; max-height: 8; margin: 1 0; color: $text-secondary; }
        & #node-help { display: none; max-height: 4; padding-left: 1; color: $text-muted; }
        & #conditions { max-height: 2; padding-left: 1; color: $text-primary; }
        & Attempts { max-height: 4; }
        & Attempts:blur > .option-list--option-highlighted { background: transparent; }
        & IndexInput { background: $panel; }
        &.-tall #sql, &.-tall #node-help { display: block; }
        &.-tall #node-help { margin-bottom: 1; }
        &.-tall Attempts { max-height: 6; }
    }
    """
    BINDINGS = bindings("BottleneckPane")

    _case: Case | None = None
    _feedback: Answer | None = None

    def compose(self) -> ComposeResult:
        self._drafts_file = self.workspace.state_dir / "drafts" / "indexes.json"
        self._drafts: dict[str, str] = load_state(self._drafts_file)
        self._questions_on = True
        with errors_shown(self.app):
            self._questions_on = learning.questions_on(self.workspace)
        self._tree, self._box, self._attempts = PlanTree(), PredictionBox(), Attempts()
        self._field = IndexInput("CREATE INDEX ON …")
        yield TabLine()
        yield from (TextBlock(id="about"), TextBlock(id="sql"), self._tree)
        yield from (TextBlock(id="conditions"), TextBlock(id="node-help"))
        yield from (self._attempts, self._field)
        yield from (TextBlock(id="guidance"), TextBlock(id="hints"), self._box)

    @property
    def case(self) -> Case:
        assert self._case
        return self._case

    @property
    def _settled(self) -> set[Topic]:
        return settled_topics(self._answers, self.case.hints)

    @property
    def _prediction(self) -> Prediction | None:
        """The question that must be answered before an index is written."""
        asking = self._questions_on and not self.case.entry
        return self._quiz.next(self._settled) if asking else None

    def draw(self) -> None:
        self._show_query(self.question.current)
        last, case = self.question.last, self.case
        if last and last.action == "hint" and case.hints and not self.question.error:
            self._feedback = None
            if case.hints[-1].level > 1:
                self._go_on()
            if case.hints[-1].level == LAST_HINT and case.proposal and case.proposal.ddl:
                self._field.put(printable(case.proposal.ddl))
        if last and self.question.doubt:
            skip = partial(self.answer, BottleneckAction("accept", last.query, last.node))
            doubt = self.question.doubt
            confirm(self.app, "No index helps?", doubt, "Keep looking", "Record it anyway", skip)
        self._show_state()

    def take_focus(self) -> None:
        if self._case:
            asking = self._prediction and self._prediction.options
            self.screen.set_focus(self.query_one(PredictionChoices) if asking else self._tree)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "attempts" or self._attempts.display

    # Messages

    def on_resize(self) -> None:
        self.set_class(self.outer_size.height >= TALL_FROM, "-tall")
        self._show_state()

    def on_descendant_focus(self) -> None:
        self._show_state()

    def on_plan_tree_highlighted(self) -> None:
        self._show_state()

    def on_attempt_table_highlighted(self) -> None:
        self._show_state()

    def on_tab_line_chosen(self, event: TabLine.Chosen) -> None:
        event.stop()
        self._show_query(self.question.cases[event.index].query.id)

    def on_plan_tree_selected(self, event: PlanTree.Selected) -> None:
        if not (prediction := self._prediction):
            self._write_index(event.node)
        elif prediction.topic is Topic.NODE:
            self._answered(self._quiz.check_node(event.node))
        else:
            self.take_focus()

    def on_prediction_box_answered(self, event: PredictionBox.Answered) -> None:
        if self._prediction and self._prediction.topic is event.topic:
            self._answered(self._quiz.check(event.topic, event.chosen))

    def on_attempt_table_chosen(self, event: Attempts.Chosen) -> None:
        self.app.push_screen(AttemptScreen(event.trial))

    def on_text_area_changed(self) -> None:
        if self._drafts.get(self.case.query.id, "") != self._field.text:
            self._drafts[self.case.query.id] = self._field.text
            with contextlib.suppress(OSError):
                save_state(self._drafts_file, self._drafts)
        self._show_state()

    def on_sql_field_submitted(self, event: IndexInput.Submitted) -> None:
        event.stop()
        self._feedback = None
        id, node, ddl = self.case.query.id, self._tree.selected, event.text
        accept = partial(self.answer, BottleneckAction("accept", id, node, ddl))
        if ddl in map(self.question.ddl_template, self.question.tables):
            self._field.put(ddl)
            self.notify("Type the index's columns between the brackets.", timeout=3)
        elif not (trial := self.case.trial_of(ddl, fresh=True)):
            self.answer(BottleneckAction("try", id, node, ddl))
        elif trial.diagnosis.verdict is Verdict.HELPS:
            accept()
        elif trial.used:
            text = f"{trial.diagnosis.text}\nThe grader will count it, but a reviewer would not."
            confirm(self.app, "It did not help", text, "Keep looking", "Accept it anyway", accept)
        else:
            self.notify("The planner does not use this index. Change it first.", timeout=3)

    # Keys

    def action_hint(self) -> None:
        level = next_level(self.case.hints, self._settled)
        self.answer(BottleneckAction("hint", self.case.query.id, level=level))

    def action_unfixable(self) -> None:
        node = None if self._prediction else self._tree.selected
        self.answer(BottleneckAction("skip", self.case.query.id, node))

    def action_explain(self) -> None:
        self._tree.action_explain()

    def action_attempts(self) -> None:
        self.screen.set_focus(self._attempts)

    def action_questions(self) -> None:
        self._questions_on, self._feedback = not self._questions_on, None
        with errors_shown(self.app):
            learning.switch_questions(self.workspace, self._questions_on)
        self._show_state()
        self.take_focus()

    def action_done(self) -> None:
        self.answer(BottleneckAction("done"))

    def action_sql(self) -> None:
        query = self.case.query
        self.app.push_screen(Dialog(query.id, query.sql, [Option("close", "Close")]))

    def action_turn(self, by: int) -> None:
        ids = [case.query.id for case in self.question.cases]
        self._show_query(ids[(ids.index(self.case.query.id) + by) % len(ids)])

    # Moving on

    def _answered(self, answer: Answer) -> None:
        self._answers.append(answer)
        self._feedback = answer
        with errors_shown(self.app):
            learning.record(self.workspace, self.case.query).add(answer)
        if answer.right:
            self._go_on()
        self._show_state()

    def _go_on(self) -> None:
        """With the slow node known, go to the next question, or to the index."""
        self._tree.select(self._quiz.slow)
        self._show_state()
        if self._prediction:
            self.take_focus()
        elif self._questions_on or self._settled >= {Topic.COLUMNS}:
            self._write_index(self._quiz.slow)

    def _write_index(self, node: Node) -> None:
        if not self._field.text or self._field.text.endswith("()"):
            self._field.put(self.question.ddl_template(node.table))
        self.screen.set_focus(self._field)

    # Drawing

    def _show_query(self, id: str) -> None:
        cases, columns = self.question.cases, self.question.columns
        case = next(each for each in cases if each.query.id == id)
        changed, self._case = not self._case or self._case.query.id != id, case
        self.query_one(TabLine).show([*map(guidance.tab_label, cases)], cases.index(case))
        if not changed:
            return
        need = index_need(case.plan)
        self._quiz = Quiz(case.plan, columns.get(need.table, ()) if need else ())
        self._answers = list(learning.record(self.workspace, case.query).answers())
        self._feedback = None
        self._put("#about", f"{case.plan.execution_time_ms:,.0f} ms · {case.query.title}")
        self._put("#sql", case.query.sql)
        found = self._quiz.slow if Topic.NODE in self._settled else None
        self._tree.show(case.plan, select=entry_node(case) or found)
        self._field.put(printable(self._drafts.get(id) or case.accepted_ddl))
        names = [quote(name) for n in case.plan.nodes for name in columns.get(n.relation or "", ())]
        self._field.names = Names(list(self.question.tables.values()), names)
        self._show_state()
        self.take_focus()

    def _show_state(self) -> None:
        if not self._case:
            return
        case, prediction, node = self.case, self._prediction, self._tree.selected
        topic = prediction.topic if prediction else None
        self._tree.conceal(times=topic is Topic.NODE, remarks=topic in (Topic.NODE, Topic.WHY))
        self._box.ask(prediction)
        self._field.display = not prediction
        self._attempts.display = bool(case.trials) and not prediction
        self._attempts.show(case.trials)
        self._put("#conditions", " · ".join(self._conditions(node, topic)))
        self._put("#node-help", what_it_does(node) if node else "")
        self._put("#guidance", self._guidance())
        hints = still_useful(case.hints, self._settled)
        self._put("#hints", guidance.hints(hints[-3 if self.has_class("-tall") else -1 :]))

    def _conditions(self, node: Node | None, topic: Topic | None) -> list[str]:
        """The node's; for a question on columns, all that bear on the table."""
        if topic in (Topic.COLUMNS, Topic.ORDER) and (need := self._quiz.need):
            return [text for each in (need.scan, *need.above) for text in conditions(each)]
        return conditions(node) if node else []

    def _guidance(self) -> Content:
        case, question, typed = self.case, self.question, self._field.text
        last = question.last if question.last and question.last.query == case.query.id else None
        node, typing = self._tree.selected, self._field.has_focus
        if self._attempts.has_focus and self._attempts.selected:
            return guidance.diagnosis(self._attempts.selected)
        if last and question.error and last.ddl in ("", typed.strip()) and not self._feedback:
            return Content.styled(f"✗ {printable(question.error)}", "$text-error")
        lines = [feedback(self._feedback)] if self._feedback else []
        if self._prediction:
            untouched = not (lines or case.hints)
            return guidance.first_question_note() if untouched else Content().join(lines)
        if trial := case.trial_of(typed):
            fresh = case.trial_of(typed, fresh=True) is not None
            lines = [guidance.after_trial(trial, fresh) if typing else guidance.diagnosis(trial)]
        elif typing and case.trials:  # it stays in view while the index is being changed
            lines.append(guidance.diagnosis(case.trials[-1]))
        else:
            lines.append(guidance.instruction(node, typing=typing))
        if typing and (warning := guidance.minor_node_warning(case, node)):
            lines.append(warning)
        return Content("\n").join(lines)

    def _put(self, id: str, text: Content | str) -> None:
        block = self.query_one(id, TextBlock)
        content = Content(printable(text)) if isinstance(text, str) else text
        if id in ("#guidance", "#hints"):
            block.display = bool(content)
        block.update(content)
