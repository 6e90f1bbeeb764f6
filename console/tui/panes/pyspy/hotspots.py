"""Reading the flame graph, and picking its hotspots in order."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from console.tui.dialog import confirm
from console.tui.panes.base import Pane
from recipes.core.system.keys import key_name
from recipes.pyspy.hotspots.picks import Hotspots, Picks
from recipes.pyspy.profiles.model import Function
from recipes.pyspy.teaching.wrong_picks import first_wrong
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock
from widgets.flame.view import ProfileView

RANK_NAMES = ("the hottest function", "the second hottest", "the third hottest")


class HotspotsPane(Pane[Hotspots]):
    DEFAULT_CSS = """
    HotspotsPane #picks, HotspotsPane #guidance { text-wrap: nowrap; text-overflow: ellipsis; }
    HotspotsPane #reason { max-height: 3; color: $text-warning; }
    """
    BINDINGS = bindings("HotspotsPane")

    _clue_given = False

    def compose(self) -> ComposeResult:
        self._picked: list[Function] = []
        self._reasons: list[str] = []
        self.view = ProfileView(self.question.profile, self.workspace.root)
        yield self.view
        yield TextBlock(id="picks")
        yield TextBlock(id="reason")
        yield TextBlock(id="guidance")

    def take_focus(self) -> None:
        self.screen.set_focus(self.view.graph)

    def draw(self) -> None:
        self._picked = list(self.question.picked)
        self._show_picks()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "undo" or bool(self._picked)

    def on_profile_view_picked(self, event: ProfileView.Picked) -> None:
        event.stop()
        if event.function in self._picked:
            self._picked.remove(event.function)
        elif self._missing:
            self._picked.append(event.function)
        else:
            self.notify("That is one too many. Take a pick back first.", timeout=3)
        self._show_picks()

    def action_undo(self) -> None:
        self._picked.pop()
        self._show_picks()

    def action_done(self) -> None:
        if self._missing:
            self.notify(f"Pick {self._missing} more first.", timeout=3)
        else:
            self.answer(Picks(tuple(self._picked), "operator", tuple(self._reasons)))

    def action_hint(self) -> None:
        if not self._clue_given:
            self._clue_given = True
            self.notify(
                "A caller is wide because of what it calls. Look for wide boxes with nothing under "
                "them, and compare their self time. Ask again for the ranking itself.",
                title="Hint",
                timeout=10,
            )
            return
        text = "The ranking then comes from a hint, which leaves criterion 7 unjudged."
        reveal = partial(self.answer, Picks((), "hint"))
        confirm(self.app, "Show the ranking?", text, "Keep looking", "Show the ranking", reveal)

    @property
    def _missing(self) -> int:
        return self.question.wanted - len(self._picked)

    def _show_picks(self) -> None:
        self.view.mark(self._picked)
        labels = [f"{each.label[-40:]} {each.self_percent:.1f}%" for each in self._picked]
        ranked = enumerate([*labels, *["…"] * self._missing], 1)
        picks = (Content.assemble((f"#{n} ", "bold $text-accent"), label) for n, label in ranked)
        self.query_one("#picks", TextBlock).update(Content("  ").join(picks))
        self._show_reason()
        self.query_one("#guidance", TextBlock).update(self._guidance())
        self.refresh_bindings()

    def _show_reason(self) -> None:
        reason = first_wrong(self.question.profile, self._picked)
        if reason and reason not in self._reasons:
            self._reasons.append(reason)
        line = self.query_one("#reason", TextBlock)
        line.update(f"! {reason} {key_name('hotspots.undo')} takes a pick back.")
        line.display = bool(reason)

    def _guidance(self) -> Content:
        pick, done = key_name("flame.pick"), key_name("hotspots.done")
        if self._missing:
            return Content(
                f"Move to {RANK_NAMES[len(self._picked)]} by self time, and press {pick}."
            )
        shares = [each.self_percent for each in self._picked]
        if shares != sorted(shares, reverse=True):
            warning = "These are not in order of self time."
        elif not self.question.settled:
            warning = "The order is not settled: record longer to be sure."
        else:
            return Content(f"Press {done} to keep these, or {key_name('hotspots.undo')} to undo.")
        return Content.assemble((f"! {warning}", "$text-warning"), f" {done} keeps them.")
