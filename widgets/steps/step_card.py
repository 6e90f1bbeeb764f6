"""One step: what it is for, where it stands, and its shell command."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from recipes.core.engine.step_status import StepStatus
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem
from recipes.core.system.text import printable
from widgets.common.keys import bindings
from widgets.common.text_block import TextBlock


class StepCard(VerticalScroll):
    DEFAULT_CSS = """
    StepCard { height: auto; scrollbar-size: 1 1; }
    StepCard #state { margin-top: 1; }
    StepCard #shell {
        margin-top: 1; color: $text-muted; text-wrap: nowrap; text-overflow: ellipsis;
    }
    """
    BINDINGS = bindings("StepCard")

    def compose(self) -> ComposeResult:
        yield TextBlock(id="guide")
        yield TextBlock(id="state")
        yield TextBlock(id="shell")

    def show(
        self, status: StepStatus, *, running: bool, problem: Problem | None, all_done: bool
    ) -> None:
        """`all_done` says that no step is left to do."""
        self._put("#guide", Content(printable(status.step.guide)))

        def link(words: str) -> Content:
            key = key_name("step.run")
            return Content.styled(f"{key} {words}", "bold").stylize("@click=screen.run")

        if running:
            state = Content.styled("▶ Running.", "$text-accent")
            state += f" {key_name('console.cancel')} stops it."
        elif problem:
            cause = (f"✗ {printable(problem.cause)}\n", "$text-error")
            fix = f"{printable(problem.fix)}\n" if problem.fix else ""
            state = Content.assemble(cause, fix, link("tries again"))
        elif status.stale_after:
            why = f"↻ Stale: {printable(status.stale_after)} was redone since. "
            state = Content.assemble((why, "$text-warning"), link("brings it up to date"))
        elif status.done:
            done = "✓ Every step is done: see the checklist. " if all_done else "✓ Done. "
            state = Content.assemble((done, "$text-success"), link("does this one again"))
        elif status.have:
            part = f"◐ {status.have} of {status.need} done. "
            state = Content.assemble((part, "$text-warning"), link("goes on"))
        elif all_done:
            state = Content.assemble(
                ("✓ The task is done: see the checklist. ", "$text-success"),
                link("runs this optional step"),
            )
        else:
            state = link("runs this step")
        self._put("#state", state)

    def show_shell(self, commands: str) -> None:
        lines = "".join(f"\n  {line}" for line in printable(commands).splitlines())
        heading = f"Or in another terminal ({key_name('console.copy')} copies it whole):"
        self._put("#shell", Content(heading + lines))
        self.query_one("#shell").display = bool(commands)

    def _put(self, id: str, text: Content) -> None:
        self.query_one(id, TextBlock).update(text)
