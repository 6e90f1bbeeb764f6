"""A recipe's demo, with its recorded scenarios, beside the checklist and the score."""

from collections.abc import Callable, Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message

from console import demos
from console.tui.dialog import Dialog, errors_shown
from console.tui.screens.demo.frame import SANDBOX, TOUR, DemoFrame
from console.tui.screens.recipe.score import ScoreScreen
from recipes.core.engine.questions import Option
from recipes.review.demo import narration
from recipes.review.demo.demo_edits import Change, deletion, judge_off
from recipes.review.demo.playing import ScenarioResult
from recipes.review.demo.sandbox import Sandbox
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.demo.change_list import ChangeList
from widgets.demo.scenario_view import ScenarioView
from widgets.score.checklist import Checklist
from widgets.score.score_view import ScoreView
from widgets.steps.status_bar import StatusBar

DELETE = Change("delete", "Delete a file…", "Choose any file, and see what it was worth.")


class OcrFinished(Message):
    pass


class DemoScreen(DemoFrame[Change]):
    BINDINGS = bindings("DemoScreen")

    def __init__(
        self, sandbox: Sandbox, screen_for: Callable[[str], "DemoScreen"], *, from_list: bool
    ) -> None:
        super().__init__(sandbox, from_list=from_list)
        self.sandbox = sandbox
        self._screen_for = screen_for

    def compose(self) -> ComposeResult:
        own = self.sandbox.source
        source = f"a copy of {own.root.name}" if own else "a recorded run"
        yield StatusBar(f"{self.sandbox.demo.recipe.title} · demo on {source}")
        yield TabLine(id="tabs")
        with Horizontal():
            with Vertical(id="left"):
                yield ChangeList(id="changes")
                yield ScenarioView()
            yield ScoreView()
            yield Checklist()
        yield KeyLine()

    def on_mount(self) -> None:
        self.query_one(ScoreView).border_title = "Score"
        self.sandbox.on_read = lambda: self.post_message(OcrFinished())
        self.action_tab(self._tab)

    @property
    def _listed(self) -> Sequence[Change]:
        demo = self.sandbox.demo
        others = [change for change in self._applied if change not in demo.sandbox]
        return (demo.tour, (DELETE, *demo.sandbox, *others), demo.scenarios)[self._tab]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "recipe":
            return not self._from_list
        return super().check_action(action, parameters)

    # Navigation

    def on_checklist_chosen(self, event: Checklist.Chosen) -> None:
        for index, stop in enumerate(self.sandbox.demo.tour):
            if event.criterion.id in stop.criteria:
                self._cursors[TOUR] = index
                self.action_tab(TOUR)

    def action_judge(self) -> None:
        changes = enumerate(self.sandbox.demo.sandbox, 1)
        self._cursors[SANDBOX] = next(n for n, change in changes if judge_off in change.edits)
        self.action_tab(SANDBOX)

    def action_recipe(self) -> None:
        names = demos.names()
        name = names[(names.index(self.sandbox.demo.recipe.name) + 1) % len(names)]
        with errors_shown(self.app):
            self.app.switch_screen(self._screen_for(name))

    def action_score(self) -> None:
        if self.result:
            self.app.push_screen(ScoreScreen(self.sandbox.demo.recipe, self.result.card))

    # The sandbox

    def _toggle(self, change: Change) -> None:
        if change is DELETE:
            files = [Option(name, name) for name in self.sandbox.names]
            if not files:
                self.notify("There is no file left to delete.")
                return
            dialog = Dialog("Delete a file", "From the scratch copy of results/:", files)
            self.app.push_screen(
                dialog, lambda name: self._toggle(deletion(name)) if name else None
            )
        else:
            super()._toggle(change)

    def action_files(self) -> None:
        from console.tui.screens.recipe.files import FilesScreen

        job = self.sandbox.job
        self.app.push_screen(
            FilesScreen(job, job.recipe.steps[0]), lambda _: self._add_manual_edit()
        )

    def _add_manual_edit(self) -> None:
        """An edit joins the sandbox, on top of whatever was being shown."""
        if edit := self.sandbox.edit_by_hand():
            self._applied = tuple(change for change in self._playing[0] if change.edits)
            self.action_tab(SANDBOX)
            self._toggle(edit)

    # Playing

    def on_ocr_finished(self) -> None:
        if self.result and (self.result.pending or self._play_lock.locked()):
            self._play(*self._playing)

    def _play_chosen(self) -> None:
        self._play([self._chosen], self._chosen.against)

    def _show_card(self, result: ScenarioResult, error_text: str) -> None:
        card, demo = result.card, self.sandbox.demo
        self.query_one(Checklist).show(card)
        self.query_one(ScoreView).show(demo.rubric, card)
        if isinstance(self.app.screen, ScoreScreen):
            self.app.screen.show(card)
        self._describe(error_text or narration.missing_note(demo, self._chosen, result))

    def _describe(self, note: str = "") -> None:
        stakes = narration.worth(self.sandbox.demo, self._chosen)
        self.query_one(ScenarioView).describe(self._chosen.title, self._chosen.text, (stakes, note))
