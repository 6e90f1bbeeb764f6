"""What the demo has just done, and what the grader made of it."""

from collections.abc import Iterator, Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from recipes.core.system.text import printable
from recipes.review.demo import narration
from recipes.review.demo.playing import ScenarioResult
from widgets.common.text_block import TextBlock

MAX_FILES = 12
COLOURS = {"added": "$text-success", "changed": "$text-warning", "removed": "$text-error"}


class ScenarioView(VerticalScroll):
    DEFAULT_CSS = """
    ScenarioView { scrollbar-size: 1 1; scrollbar-gutter: stable; }
    ScenarioView #outcome, ScenarioView #files { margin-top: 1; }
    ScenarioView #files { text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def compose(self) -> ComposeResult:
        yield TextBlock(id="description")
        yield TextBlock(id="outcome")
        yield TextBlock(id="files")

    def describe(self, title: str, text: str, notes: Sequence[str] = ()) -> None:
        self.border_title = Content(printable(title))
        aside = "".join(f" {note}" for note in notes if note)
        description = Content.assemble(printable(text), (printable(aside), "$text-primary"))
        self.query_one("#description", TextBlock).update(description)
        self.scroll_home(animate=False)

    def show_waiting(self) -> None:
        self.query_one("#outcome", TextBlock).update(Content.styled("◌ Scoring…", "dim"))
        self.query_one("#files", TextBlock).update()

    def show(self, result: ScenarioResult | None, cause: str = "") -> None:
        """`cause` names what led to the result, where the title does not."""
        outcome, files = (_outcome(result, cause), _files(result)) if result else ((), ())
        self.query_one("#outcome", TextBlock).update(Content("\n").join(outcome))
        self.query_one("#files", TextBlock).update(Content("\n").join(files))


def _outcome(result: ScenarioResult, cause: str) -> Iterator[Content]:
    if cause:
        yield Content.styled(printable(cause), "bold")
    yield Content.styled(f"Score {narration.score_change(result)}", "bold $text-accent")
    if verdict := narration.verdict(result):
        yield Content(printable(verdict))
    for warning in result.warnings:
        yield Content.assemble(("! ", "bold $text-warning"), printable(warning))


def _files(result: ScenarioResult) -> Iterator[Content]:
    shown = None
    for file in result.file_changes[:MAX_FILES]:
        sign = (f"{narration.SIGNS[file.how]} ", COLOURS[file.how])
        yield Content.assemble(sign, printable(file.name))
        if file.sample and file.sample != shown:
            yield Content.styled(f"    {printable(shown := file.sample)}", "dim")
    if more := len(result.file_changes[MAX_FILES:]):
        yield Content.styled(f"  and {more} more", "dim")
