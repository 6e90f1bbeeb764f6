"""How a score comes about, what to fix first, and what each criterion and cap is worth."""

from collections.abc import Callable
from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Horizontal, VerticalScroll
from textual.content import Content

from recipes.core.grading.rubric import Rubric
from recipes.core.grading.scorecard import Scorecard
from widgets.common.keys import bindings
from widgets.common.tab_line import TabLine
from widgets.common.text_block import TextBlock
from widgets.score import score_lines

TWO_COLUMNS_FROM = 130
GUTTER = 4


@dataclass(frozen=True)
class Section:
    tab: str
    heading: str
    lines: Callable[[Rubric, Scorecard, int], score_lines.Lines]


BREAKDOWN, RANKING, WORTH, CAPS, CHECKS = SECTIONS = (
    Section("Breakdown", "From the checks to the score", score_lines.breakdown),
    Section("Fix first", "What to fix first", score_lines.ranking),
    Section("Worth", "What each criterion is worth", score_lines.worth),
    Section("Caps", "Every cap on the score", score_lines.caps),
    Section("Checks", "Every check", score_lines.checks),
)


class ScorePages(VerticalScroll):
    BINDINGS = bindings("ScorePages")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or self.query_ancestor(ScoreView).paged

    def action_turn(self, by: int) -> None:
        view = self.query_ancestor(ScoreView)
        view.turn_to((view.page + by) % len(SECTIONS))


class ScoreView(Container):
    """In pages, or where there is room, all at once in two columns."""

    DEFAULT_CSS = f"""
    ScoreView TabLine {{ margin-bottom: 1; }}
    ScoreView ScorePages {{ scrollbar-size: 1 1; scrollbar-gutter: stable; padding-right: 1; }}
    ScoreView Horizontal {{ height: auto; }}
    ScoreView Static {{ width: 1fr; text-wrap: nowrap; }}
    ScoreView #second {{ margin-left: {GUTTER}; }}
    """

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.page = 0
        self._rubric: Rubric | None = None
        self._card: Scorecard | None = None

    def compose(self) -> ComposeResult:
        yield TabLine()
        with ScorePages(), Horizontal():
            yield TextBlock(id="first")
            yield TextBlock(id="second")

    @property
    def paged(self) -> bool:
        return self._rubric is not None and self.size.width < TWO_COLUMNS_FROM

    def show(self, rubric: Rubric | None, card: Scorecard) -> None:
        """With no rubric, the card's scores are listed by key."""
        self._rubric, self._card = rubric, card
        self._draw()

    def turn_to(self, page: int) -> None:
        self.page = page
        self.query_one(ScorePages).scroll_home(animate=False)
        self._draw()

    def on_tab_line_chosen(self, event: TabLine.Chosen) -> None:
        event.stop()
        self.turn_to(event.index)

    def on_resize(self, event: events.Resize) -> None:
        self._draw()
        self.refresh_bindings()

    def _draw(self) -> None:
        rubric, card, width = self._rubric, self._card, self.size.width - 2
        if not card or width < 1:
            return
        tabs = self.query_one(TabLine)
        first, second = (self.query_one(id, TextBlock) for id in ("#first", "#second"))
        tabs.display, second.display = self.paged, bool(rubric) and not self.paged
        if not rubric:
            first.update(Content("\n").join(score_lines.by_key(card, min(width, 80))))
        elif self.paged:
            tabs.show([Content(section.tab) for section in SECTIONS], self.page)
            section = SECTIONS[self.page]
            lines = [*section.lines(rubric, card, width)]
            if section is BREAKDOWN:
                lines += [Content(), _column([RANKING], rubric, card, width)]
            first.update(Content("\n").join(lines))
        else:
            first.update(_column([BREAKDOWN, RANKING, CHECKS], rubric, card, (width - GUTTER) // 2))
            second.update(_column([WORTH, CAPS], rubric, card, (width - GUTTER) // 2))


def _column(sections: list[Section], rubric: Rubric, card: Scorecard, width: int) -> Content:
    blocks = []
    for section in sections:
        heading = Content.styled(section.heading, "bold $text-primary")
        blocks.append(Content("\n").join([heading, *section.lines(rubric, card, width)]))
    return Content("\n\n").join(blocks)
