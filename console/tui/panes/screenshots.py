"""Taking screenshots: the list of views, what each must show, its preview and its checks."""

import re

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import OptionList

from console.tui import external_apps
from console.tui.dialog import Dialog, confirm_spoiler
from console.tui.panes.base import Pane
from recipes.core.engine.questions import Option
from recipes.core.system.keys import key_name
from recipes.core.system.text import printable
from recipes.tools.capture import screenshot_step
from recipes.tools.capture.desktop import Region
from recipes.tools.capture.screenshot_step import Screenshot, ScreenshotAction, TakeScreenshots
from widgets.common.image_view import ImageView
from widgets.common.keys import bindings
from widgets.common.marks import mark
from widgets.common.rows import Rows
from widgets.common.text_block import TextBlock

NO_DESKTOP = "Screenshots are taken on a private display. {} gives the address, for SSH too."
NOT_SAVED = "Not saved: any earlier screenshot stays."


class ScreenshotRows(Rows):
    BINDINGS = bindings("ScreenshotRows")


class ScreenshotsPane(Pane[TakeScreenshots]):
    DEFAULT_CSS = """
    ScreenshotsPane Horizontal { height: 1fr; margin-top: 1; }
    ScreenshotsPane #list { width: 31; margin-right: 1; }
    ScreenshotsPane Rows { max-height: 100%; }
    ScreenshotsPane #where { margin-top: 1; color: $text-muted; }
    ScreenshotsPane ImageView { height: 1fr; }
    ScreenshotsPane #must-show { min-height: 2; }
    """
    BINDINGS = bindings("ScreenshotsPane")

    def compose(self) -> ComposeResult:
        yield TextBlock(id="must-show")
        with Horizontal():
            with Vertical(id="list"):
                yield ScreenshotRows()
                if not self.question.monitors and self.question.screenshots[0].spec.can_stage:
                    yield TextBlock(NO_DESKTOP.format(key_name("console.reach")), id="where")
            with Vertical():
                yield ImageView(empty=f"No screenshot yet: {key_name('shots.stage')} takes it.")
                yield TextBlock(id="checks")

    @property
    def _selected(self) -> Screenshot:
        return self.question.screenshots[self.query_one(Rows).highlighted or 0]

    def draw(self) -> None:
        shots = self.question.screenshots
        rows = self.query_one(Rows)
        rows.show_rows([(_label(shot), "") for shot in shots])
        wanted = (n for n, shot in enumerate(shots) if shot.spec.name == self.question.latest)
        rows.highlighted = next(wanted, next((n for n, s in enumerate(shots) if not s.good), 0))
        self._preview()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()
        self._preview()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        if self._selected.spec.can_stage:
            self.answer(ScreenshotAction("stage", (self._selected.spec.name,)))
        else:
            self.action_arrange()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "keep":
            return bool(self._selected.data and not self._selected.saved)
        return action != "all" or sum(s.spec.can_stage for s in self.question.screenshots) > 1

    def action_all(self) -> None:
        shots = [shot for shot in self.question.screenshots if shot.spec.can_stage]
        wanted = [shot for shot in shots if not shot.good] or shots
        self.answer(ScreenshotAction("stage", tuple(shot.spec.name for shot in wanted)))

    def action_keep(self) -> None:
        self.answer(ScreenshotAction("keep", (self._selected.spec.name,)))

    def action_done(self) -> None:
        self.answer(ScreenshotAction("done"))

    def action_open(self) -> None:
        spec = self._selected.spec
        path = self.workspace.results / spec.name
        confirm_spoiler(self.app, spec.spoiler, lambda: external_apps.view(self.app, path))

    def action_arrange(self) -> None:
        monitors = self.question.monitors
        if not monitors:
            self.notify(
                "There is no X11 or macOS desktop to arrange a view on. Let the console take it, "
                "or put a screenshot of your own in results/."
            )
            return
        options = [Option("window", "The browser window")] if self._selected.spec.can_stage else []
        options += [
            Option(str(n), f"Monitor {n + 1}", f"{each.width}×{each.height}")
            for n, each in enumerate(monitors)
        ]
        when = f"The screenshot is taken after {screenshot_step.COUNTDOWN_S} s."
        text = f"{self._selected.spec.must_show}\n{when}"
        dialog = Dialog("Capture what?", text, [*options, Option("region", "A region…")])
        self.app.push_screen(dialog, self._capture)

    def _capture(self, where: str | None) -> None:
        if where == "region":
            whole = ", ".join(map(str, vars(self.question.monitors[0]).values()))
            dialog = Dialog("Region", "Left, top, width and height, in pixels:", typed=whole)
            self.app.push_screen(dialog, self._capture_region)
        elif where:
            region = None if where == "window" else self.question.monitors[int(where)]
            self.answer(ScreenshotAction("arrange", (self._selected.spec.name,), region))

    def _capture_region(self, typed: str | None) -> None:
        numbers = [int(each) for each in re.findall(r"-?\d{1,6}", typed or "")]
        if len(numbers) == 4 and min(numbers[2:]) > 0:
            self.answer(ScreenshotAction("arrange", (self._selected.spec.name,), Region(*numbers)))
        elif typed:
            self.notify("A region is four numbers, such as 0, 0, 1600, 900.", severity="warning")

    def _preview(self) -> None:
        shot = self._selected
        must = Content.assemble(("Must show: ", "bold"), printable(shot.spec.must_show))
        if shot.spec.spoiler:
            must += Content.styled(f"\n! {shot.spec.spoiler}", "$text-warning")
        if self.question.error:
            must += Content.styled(f"\n✗ {printable(self.question.error)}", "$text-error")
        self.query_one("#must-show", TextBlock).update(must)
        self.query_one(ImageView).show(shot.data)
        facts = shot.inspection.facts if shot.inspection else ()
        checks = [mark("pass" if good else "fail") + f"\xa0{fact}" for good, fact in facts]
        if shot.data and not shot.saved:
            checks.append(Content.styled(NOT_SAVED, "$text-warning"))
        self.query_one("#checks", TextBlock).update(Content("  ").join(checks))
        self.refresh_bindings()


def _label(shot: Screenshot) -> Content:
    symbol = mark("pass" if shot.good else "fail") if shot.data else Content.styled("·", "dim")
    name = printable(shot.spec.name).removeprefix("view_").replace("_pgadmin_", " ")
    return symbol + f" {name}"
