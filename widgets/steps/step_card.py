"""One step: what it is for, where it stands, and its shell command."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from recipes.core.engine.step_status import StepStatus
from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem
from recipes.core.system.text import printable
from widgets.common.keys import bindings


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
        yield Static(id="guide", markup=False)
        yield Static(id="state")
        yield Static(id="shell", markup=False)

    def show(
        self, standing: StepStatus, *, running: bool, problem: Problem | None, last: bool
    ) -> None:
        """`last` says that no step is left to do."""
        self._put("#guide", Content(printable(standing.step.guide)))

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
        elif standing.stale_after:
            why = f"↻ Stale: {printable(standing.stale_after)} was redone since. "
            state = Content.assemble((why, "$text-warning"), link("brings it up to date"))
        elif standing.done:
            done = "✓ Every step is done: see the checklist. " if last else "✓ Done. "
            state = Content.assemble((done, "$text-success"), link("does this one again"))
        elif standing.have:
            part = f"◐ {standing.have} of {standing.need} done. "
            state = Content.assemble((part, "$text-warning"), link("goes on"))
        else:
            state = link("runs this step")
        self._put("#state", state)

    def show_shell(self, commands: str) -> None:
        lines = "".join(f"\n  {line}" for line in printable(commands).splitlines())
        shell = self.query_one("#shell", Static)
        shell.update(f"Or in another terminal ({key_name('console.copy')} copies it whole):{lines}")
        shell.display = bool(commands)

    def _put(self, id: str, text: Content) -> None:
        part = self.query_one(id, Static)
        if part.content != text:
            part.update(text)
