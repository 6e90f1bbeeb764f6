"""The console's three panes, which become tabs on a narrow terminal."""

from typing import Any

from textual import events
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen

from console.tui.panes.base import Pane
from console.tui.workers import WorkerOwner
from recipes.core.system.keys import key_name
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.common.text_block import TextBlock
from widgets.steps.progress_line import ProgressLine
from widgets.steps.step_card import StepCard

TABS = ("steps", "work", "checklist")
TAB_TITLES = {
    "console.steps": "Steps",
    "console.current_step": "Current step",
    "console.checklist": "Checklist",
}


class ScoreWarning(TextBlock):
    """A line under the score, for work that earns it without helping."""

    DEFAULT_CSS = """
    ScoreWarning {
        display: none; height: 1; padding: 0 1; background: $panel; color: $text-warning;
        text-align: right; text-wrap: nowrap; text-overflow: ellipsis;
    }
    """

    def show(self, text: str) -> None:
        self.display = bool(text)
        self.update(f"! {text}")


class RecipeBody(Horizontal, WorkerOwner):
    """Holds the three panes. A recipe's subclass binds the keys that open its own screens."""

    def score_changed(self) -> None:
        """The workspace was scored again."""

    def start_over(self) -> None:
        """The workspace was reset."""


class PanedScreen(Screen[None], WorkerOwner):
    BINDINGS = bindings("PanedScreen")

    pane: Pane[Any] | None = None
    """The question that the running step is asking."""

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        """The first time, every widget has just been styled, so Textual need not do it again."""
        if not self.stack_updates:
            event.refresh_styles = False

    def action_tab(self, name: str) -> None:
        self._show_tab(name)
        if name == "work" and self.pane:
            self.pane.take_focus()
        else:
            kinds = {"steps": "StepList", "work": "StepCard", "checklist": "CriterionRows"}
            self.set_focus(self.query_one(kinds[name]))

    def action_next_pane(self) -> None:
        """Tab reaches the side panes even when they are hidden behind tabs."""
        if self.has_class("-narrow") and not (self.pane and self._tab == "work"):
            self.action_tab(TABS[(TABS.index(self._tab) + 1) % len(TABS)])
        else:
            self.focus_next()

    def on_tab_line_chosen(self, event: TabLine.Chosen) -> None:
        self.action_tab(TABS[event.index])

    def on_descendant_focus(self) -> None:
        for name in TABS:
            if self.query_one(f"#{name}").has_focus_within:
                self._show_tab(name)

    def _show_tab(self, name: str) -> None:
        self._tab = name
        for each in TABS:
            self.query_one(f"#{each}").set_class(each == name, "-front")
        labels = [
            Content.assemble((f"{key_name(id)} ", "dim"), title) for id, title in TAB_TITLES.items()
        ]
        self.query_one("#tabs", TabLine).show(labels, TABS.index(name))

    async def _set_pane(self, pane: Pane[Any] | None) -> None:
        old, self.pane = self.pane, pane
        self.query_one("#work").set_class(pane is not None, "-asking")
        if old:
            if not pane and old.has_focus_within:
                self.set_focus(self.query_one(StepCard))
            await old.remove()
        if pane:
            self._show_tab("work")
            await self.query_one("#step").mount(pane, before=self.query_one(ProgressLine))
