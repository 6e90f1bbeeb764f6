"""What every demo has: three tabs, a list of changes to play, and undo."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Generic

from textual import on, work
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList

import assets
from console.tui.workers import WorkerOwner, in_daemon_thread
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem, as_problem
from recipes.review.demo.playing import C, Player, ScenarioResult
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.demo.change_list import ChangeList
from widgets.demo.scenario_view import ScenarioView
from widgets.steps.status_bar import StatusBar

TOUR, SANDBOX, SCENARIOS = range(3)
TABS = {"demo.tour": "Tour", "demo.sandbox": "Sandbox", "demo.scenarios": "Scenarios"}
STALE_AFTER_S = 0.3


class DemoFrame(Screen[None], WorkerOwner, Generic[C]):
    DEFAULT_CSS = assets.text("styles/demo.tcss")
    AUTO_FOCUS = "ChangeList"
    BINDINGS = bindings("DemoFrame")

    def __init__(self, player: Player[C], *, from_list: bool) -> None:
        super().__init__()
        self.result: ScenarioResult | None = None
        self._player = player
        self._from_list = from_list
        self._tab = TOUR
        self._cursors = [0] * len(TABS)
        self._applied: tuple[C, ...] = ()
        self._scores: dict[C, str] = {}
        self._playing: tuple[Sequence[C], Sequence[C] | None, str] = ((), None, "")
        self._play_lock = asyncio.Lock()

    @property
    def _listed(self) -> Sequence[C]:
        """The rows of the tab in view. There is always at least one."""
        raise NotImplementedError

    @property
    def _chosen(self) -> C:
        return self._listed[self._cursors[self._tab]]

    def _play_chosen(self) -> None:
        """Show the row of the tour or of the scenarios that the cursor is on."""
        raise NotImplementedError

    def _show_card(self, result: ScenarioResult, error_text: str) -> None:
        raise NotImplementedError

    def _describe(self, note: str = "") -> None:
        """Say what the chosen row is."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "task_list":
            return self._from_list
        return action not in ("undo", "reset") or (self._tab == SANDBOX and bool(self._applied))

    # Navigation

    def action_task_list(self) -> None:
        self.dismiss()

    def action_tab(self, tab: int) -> None:
        self._tab = tab
        labels = [Content.assemble((f"{key_name(id)} ", "dim"), name) for id, name in TABS.items()]
        self.query_one("#tabs", TabLine).show(labels, tab)
        self.query_one(ChangeList).focus()
        self._move_to(self._cursors[tab])
        if tab == SANDBOX:
            made = "; ".join(change.title for change in self._applied)
            cause = f"So far: {made}" if made else "Nothing is changed yet."
            self._play(self._applied, () if made else None, cause)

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
            self._play_chosen()

    @on(OptionList.OptionSelected, "#changes")
    def _selected(self, event: OptionList.OptionSelected) -> None:
        if self._tab == SANDBOX:
            self._toggle(self._listed[event.option_index])
        else:
            self._go_on()

    def _go_on(self) -> None:
        if (following := (self.query_one(ChangeList).highlighted or 0) + 1) < len(self._listed):
            self._move_to(following)
        else:
            self.action_tab(SANDBOX)

    # The sandbox

    def _toggle(self, change: C) -> None:
        if change in self._applied:
            self._apply(self._player.without(self._applied, change), f"Undone: {change.title}")
        else:
            self._apply((*self._applied, change), f"Done: {change.title}")

    def action_undo(self) -> None:
        self._toggle(self._applied[-1])

    def action_reset(self) -> None:
        self._apply((), "Undone: every change")

    def _apply(self, changes: tuple[C, ...], cause: str) -> None:
        try:
            self._player.preview(changes)
        except Problem as problem:
            self.notify(problem.cause, severity="warning", markup=False)
            return
        was, self._applied = self._applied, changes
        self._draw()
        self._play(changes, was, cause)

    # Playing

    def _play(self, changes: Sequence[C], against: Sequence[C] | None, cause: str = "") -> None:
        self._playing = (changes, against, cause)
        self._play_latest()
        self.set_timer(STALE_AFTER_S, partial(self._mark_if_waiting, self._playing))

    def _mark_if_waiting(self, asked: object) -> None:
        """Mark the result on screen as out of date while a slow change is being scored."""
        if asked is self._playing and self._play_lock.locked():
            self.query_one(ScenarioView).show_waiting()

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
                    result = await in_daemon_thread(partial(self._player.play, changes, against))
                except Problem as problem:
                    error_text = f"It can't be played on these results. {problem.cause}"
                    result = await in_daemon_thread(partial(self._player.play, (), None))
            except (Problem, OSError) as error:
                self.notify(str(as_problem(error)), severity="error", markup=False)
                return
            if asked is self._playing:
                self._show(result, cause, error_text)

    def _show(self, result: ScenarioResult, cause: str, error_text: str) -> None:
        self.result, score = result, result.card.automated_score
        self.query_one(StatusBar).show_score(result.card)
        self.query_one(ScenarioView).show(None if error_text else result, cause)
        if self._tab != SANDBOX and self._chosen in self._playing[0]:
            self._scores[self._chosen] = "–" if error_text or score is None else f"{score:.2f}"
        self._draw()
        self._show_card(result, error_text)

    def _draw(self) -> None:
        listed, rows = self._listed, self.query_one(ChangeList)
        cursor = self._cursors[self._tab] = min(self._cursors[self._tab], len(listed) - 1)
        go = key_name("demo.go")
        if self._tab == SANDBOX:
            rows.show_switches(listed, self._applied, go)
        else:
            rows.show_sequence(listed, self._scores, cursor, go)
        self._describe()
        self.refresh_bindings()
