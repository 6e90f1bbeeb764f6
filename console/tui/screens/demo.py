"""The demo: a tour, a sandbox and the grader's quirks, beside the checklist and the score."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widgets import OptionList

import assets
from console import demos
from console.tui.dialog import Dialog, errors_shown
from console.tui.screens.recipe.score import ScoreScreen
from console.tui.workers import WorkerOwner
from recipes.core.engine.questions import Option
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.review.demo import narration
from recipes.review.demo.demo_edits import Change, deletion, judge_off
from recipes.review.demo.sandbox import Sandbox, ScenarioResult
from widgets.common.key_line import KeyLine
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.demo.change_list import ChangeList
from widgets.demo.scenario_view import ScenarioView
from widgets.score.checklist import Checklist
from widgets.score.score_view import ScoreView
from widgets.steps.status_bar import StatusBar

TOUR, SANDBOX, SCENARIOS = range(3)
TABS = {"demo.tour": "Tour", "demo.sandbox": "Sandbox", "demo.scenarios": "Scenarios"}
DELETE = Change("delete", "Delete a file…", "Choose any file, and see what it was worth.")


def demo_screen(name: str, folder: str | Path | None, cleanup: ExitStack) -> "DemoScreen":
    """The demo's screen. `cleanup` removes its scratch copy."""
    demo = demos.find(name)
    sandboxes = {demo.recipe.name: cleanup.enter_context(closing(Sandbox(demo, folder)))}

    def screen(name: str) -> DemoScreen:
        if name not in sandboxes:
            sandboxes[name] = cleanup.enter_context(closing(Sandbox(demos.find(name))))
        return DemoScreen(sandboxes[name], screen)

    return screen(demo.recipe.name)


class OcrFinished(Message):
    pass


class DemoScreen(Screen[None], WorkerOwner):
    DEFAULT_CSS = assets.text("styles/demo.tcss")
    AUTO_FOCUS = "ChangeList"
    BINDINGS = bindings("DemoScreen")

    def __init__(self, sandbox: Sandbox, screen_for: Callable[[str], "DemoScreen"]) -> None:
        super().__init__()
        self.sandbox = sandbox
        self.result: ScenarioResult | None = None
        self._screen_for = screen_for
        self._tab = TOUR
        self._cursors = [0] * len(TABS)
        self._applied: tuple[Change, ...] = ()
        self._scores: dict[Change, str] = {}
        self._playing: tuple[Sequence[Change], Sequence[Change] | None, str] = ((), None, "")
        self._play_lock = asyncio.Lock()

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

    @property
    def _chosen(self) -> Change:
        return self._listed[self._cursors[self._tab]]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("undo", "reset") or (self._tab == SANDBOX and bool(self._applied))

    # Navigation

    def action_tab(self, tab: int) -> None:
        self._tab = tab
        labels = [Content.assemble((f"{key_name(id)} ", "dim"), name) for id, name in TABS.items()]
        self.query_one("#tabs", TabLine).show(labels, tab)
        self.query_one(ChangeList).focus()
        self._move_to(self._cursors[tab])
        if tab == SANDBOX:
            made = "; ".join(change.title for change in self._applied)
            self._play(self._applied, () if made else None, made and f"So far: {made}")

    def on_tab_line_chosen(self, event: TabLine.Chosen) -> None:
        self.action_tab(event.index)

    @on(OptionList.OptionHighlighted, "#changes")
    def _moved(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_index == event.option_list.highlighted != self._cursors[self._tab]:
            self._move_to(event.option_index)

    def _move_to(self, index: int) -> None:
        self._cursors[self._tab] = index
        self._draw()
        self.query_one(ChangeList).highlighted = self._cursors[self._tab]
        if self._tab != SANDBOX:
            self._play([self._chosen], self._chosen.against)

    @on(OptionList.OptionSelected, "#changes")
    def _go(self, event: OptionList.OptionSelected) -> None:
        if self._tab == SANDBOX:
            self._toggle(self._listed[event.option_index])
        elif (following := (event.option_list.highlighted or 0) + 1) < len(self._listed):
            self._move_to(following)
        else:
            self.action_tab(SANDBOX)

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
        elif change in self._applied:
            self._apply(self.sandbox.without(self._applied, change), f"Undone: {change.title}")
        else:
            self._apply((*self._applied, change), f"Done: {change.title}")

    def action_undo(self) -> None:
        self._toggle(self._applied[-1])

    def action_reset(self) -> None:
        self._apply((), "Undone: every change")

    def _apply(self, changes: tuple[Change, ...], cause: str) -> None:
        try:
            self.sandbox.preview(changes)
        except Problem as problem:
            self.notify(problem.cause, severity="warning", markup=False)
            return
        was, self._applied = self._applied, changes
        self._draw()
        self._play(changes, was, cause)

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

    def _play(
        self, changes: Sequence[Change], against: Sequence[Change] | None, cause: str = ""
    ) -> None:
        self._playing = (changes, against, cause)
        self._play_latest()

    @work
    async def _play_latest(self) -> None:
        """Off the UI thread, one at a time, and skipping requests that a newer one replaced."""
        asked = changes, against, cause = self._playing
        async with self._play_lock:
            if asked is not self._playing:
                return
            error_text = ""
            try:
                try:
                    result = await asyncio.to_thread(self.sandbox.play, changes, against)
                except Problem as problem:
                    error_text = f"It can't be played on these results. {problem.cause}"
                    result = await asyncio.to_thread(self.sandbox.play, (), None)
            except (Problem, OSError) as error:
                self.notify(str(as_problem(error)), severity="error", markup=False)
                return
            if asked is self._playing:
                self._show(result, cause, error_text)

    def _show(self, result: ScenarioResult, cause: str, error_text: str) -> None:
        self.result, card = result, result.card
        self.query_one(StatusBar).show_score(card)
        self.query_one(Checklist).show(card)
        self.query_one(ScoreView).show(self.sandbox.demo.rubric, card)
        self.query_one(ScenarioView).show(None if error_text else result, cause)
        if isinstance(self.app.screen, ScoreScreen):
            self.app.screen.show(card)
        if self._tab != SANDBOX:
            self._scores[self._chosen] = "–" if error_text else f"{card.overall_score:.2f}"
        self._draw(error_text or narration.missing_note(self.sandbox.demo, self._chosen, result))

    def _draw(self, note: str = "") -> None:
        listed, rows = self._listed, self.query_one(ChangeList)
        cursor = self._cursors[self._tab] = min(self._cursors[self._tab], len(listed) - 1)
        go = key_name("demo.go")
        if self._tab == SANDBOX:
            rows.show_switches(listed, self._applied, go)
        else:
            rows.show_sequence(listed, self._scores, cursor, go)
        stakes = narration.worth(self.sandbox.demo, self._chosen)
        self.query_one(ScenarioView).describe(self._chosen.title, self._chosen.text, (stakes, note))
        self.refresh_bindings()
