"""The field for an index, the table of those tried, and the plan of one of them."""

from textual import events

from console.tui.panes.base import Pane
from console.tui.viewers.plan import PlanScreen
from recipes.postgres.diagnosis.model import Trial, Verdict
from recipes.postgres.teaching.prompt.sql_completion import Names
from widgets.advice.attempts import AttemptTable
from widgets.common.keys import bindings
from widgets.plan.comparison import PlanComparison
from widgets.plan.tree import PlanTree
from widgets.sql.field import SqlField


class IndexInput(SqlField):
    BINDINGS = bindings("IndexInput")

    names = Names()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While an index is being tried, Esc is for cancelling that."""
        return action != "back" or self.query_ancestor(Pane).waiting

    def on_key(self, event: events.Key) -> None:
        if event.key == "up" and not self.at_first_row:
            event.stop()
            self.action_cursor_up()

    def action_back(self) -> None:
        self.screen.set_focus(self.query_ancestor(Pane).query_one(PlanTree))

    def complete(self) -> None:
        self.complete_word(self.names)


class Attempts(AttemptTable):
    BINDINGS = bindings("Attempts")

    def action_back(self) -> None:
        self.screen.set_focus(self.query_ancestor(Pane).query_one(PlanTree))


class AttemptScreen(PlanScreen):
    """Its mark is the trial's verdict: two runs of an unchanged plan can differ by chance."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial.plan_before, f"{trial.query} baseline", trial.plan, trial.ddl)
        self._trial = trial

    def on_mount(self) -> None:
        trial = self._trial
        helped = trial.diagnosis.verdict is Verdict.HELPS
        self.query_one(PlanComparison).show(trial.plan_before, trial.plan, helped)
