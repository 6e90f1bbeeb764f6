"""What the demo has just done, and what the grader made of it."""

from collections.abc import Iterator, Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from recipes.core.system.text import printable
from recipes.review.demo import narration
from recipes.review.demo.sandbox import ScenarioResult

MAX_FILES = 12
COLOURS = {"added": "$text-success", "changed": "$text-warning", "removed": "$text-error"}


class Story(VerticalScroll):
    DEFAULT_CSS = """
    Story { scrollbar-size: 1 1; scrollbar-gutter: stable; }
    Story #outcome, Story #files { margin-top: 1; }
    Story #files { text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def compose(self) -> ComposeResult:
        yield Static(id="words")
        yield Static(id="outcome")
        yield Static(id="files")

    def tell(self, title: str, text: str, notes: Sequence[str] = ()) -> None:
        self.border_title = Content(printable(title))
        aside = "".join(f" {note}" for note in notes if note)
        words = Content.assemble(printable(text), (printable(aside), "$text-primary"))
        self.query_one("#words", Static).update(words)
        self.scroll_home(animate=False)

    def show(self, scene: ScenarioResult | None, cause: str = "") -> None:
        """`cause` names what led to the scene, where the title does not."""
        outcome, files = (_outcome(scene, cause), _files(scene)) if scene else ((), ())
        self.query_one("#outcome", Static).update(Content("\n").join(outcome))
        self.query_one("#files", Static).update(Content("\n").join(files))


def _outcome(scene: ScenarioResult, cause: str) -> Iterator[Content]:
    if cause:
        yield Content.styled(printable(cause), "bold")
    yield Content.styled(f"Score {narration.score_change(scene)}", "bold $text-accent")
    if verdict := narration.verdict(scene):
        yield Content(verdict)
    for warning in scene.warnings:
        yield Content.assemble(("! ", "bold $text-warning"), printable(warning))


def _files(scene: ScenarioResult) -> Iterator[Content]:
    shown = None
    for touch in scene.file_changes[:MAX_FILES]:
        sign = (f"{narration.SIGNS[touch.how]} ", COLOURS[touch.how])
        yield Content.assemble(sign, printable(touch.name))
        if touch.sample and touch.sample != shown:
            yield Content.styled(f"    {printable(shown := touch.sample)}", "dim")
    if more := len(scene.file_changes[MAX_FILES:]):
        yield Content.styled(f"  and {more} more", "dim")
