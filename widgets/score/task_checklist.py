"""A task file's checklist: the scores by key, and the criteria as they are written."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content

from recipes.core.grading.scorecard import Scorecard
from recipes.core.system.text import printable
from widgets.common.marks import mark
from widgets.common.text_block import TextBlock
from widgets.common.wrapping import wrap_cells
from widgets.score.checklist import Checklist

WIDEST_VALUE = 12
LONGEST_TEXT = 1000
MAX_ROWS = 200


class TaskChecklist(Checklist):
    DEFAULT_CSS = """
    TaskChecklist #scroll { width: 1fr !important; margin: 0 !important; }
    TaskChecklist #parts { height: auto; margin-right: 1; }
    TaskChecklist.-across #parts { layout: horizontal; }
    TaskChecklist.-across #keys { width: 2fr; margin-right: 3; }
    TaskChecklist.-across #criteria { width: 3fr; }
    """

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="scroll"):
            yield TextBlock("Scoring the workspace…", id="notes")
            with Vertical(id="parts"):
                yield FittedLines(_key_lines, "keys")
                yield FittedLines(_criterion_lines, "criteria")

    def show(self, card: Scorecard) -> None:
        if card == self.card:
            return
        self.card = card
        self._set_title(card)
        self.border_subtitle = "◌ grading…" if card.grading else ""
        sign = Content.styled("!\xa0", "bold $text-warning")
        notes = [mark("fail") + f"\xa0{printable(card.failure)}"] if card.failure else []
        notes += [sign + printable(warning) for warning in card.warnings]
        self.query_one("#notes", TextBlock).update(Content("\n\n").join(notes))
        self.query_one("#notes").display = bool(notes)
        self.query_one("#keys").display = bool(card.scores)
        for part in self.query(FittedLines):
            part.on_resize()


class FittedLines(TextBlock):
    """Lines about a scorecard, made again for each width."""

    def __init__(self, lines: Callable[[Scorecard, int], list[Content]], id: str) -> None:
        super().__init__(id=id)
        self._lines = lines

    def on_resize(self) -> None:
        if card := self.query_ancestor(TaskChecklist).card:
            self.update(Content("\n").join(self._lines(card, self.size.width or 28)))


def _key_lines(card: Scorecard, width: int) -> list[Content]:
    keyed = card.keyed
    lines = [Content.styled("Scores by key", "bold")]
    for status, key, value in keyed[:MAX_ROWS]:
        symbol = mark(status) if status else Content.styled("·", "dim")
        right = Content(printable(value))
        if right.cell_length > WIDEST_VALUE:
            lines += _hanging(symbol + " ", f"{key}: {value}", width)
        else:
            room = max(1, width - right.cell_length - 1)
            left = (symbol + f" {printable(key)}").truncate(room, ellipsis=True, pad=True)
            lines.append(left + " " + right)
    return lines + _rest(len(keyed))


def _criterion_lines(card: Scorecard, width: int) -> list[Content]:
    lines = [Content.styled("Criteria", "bold")]
    digits = max((len(str(each.id)) for each in card.criteria), default=1)
    for each in card.criteria[:MAX_ROWS]:
        lines += _hanging(mark(each.status) + f" {each.id:>{digits}} ", each.title, width)
    why = card.criteria[0].reason if card.criteria else "This task lists no criteria."
    return [*lines, *_rest(len(card.criteria)), Content.styled(why, "$text-muted")]


def _hanging(lead: Content, text: str, width: int) -> list[Content]:
    room = max(2, width - lead.cell_length)
    first, *rest = wrap_cells(printable(text[:LONGEST_TEXT]), room)
    return [lead + first, *(Content(" " * lead.cell_length + line) for line in rest)]


def _rest(count: int) -> list[Content]:
    more = count - MAX_ROWS
    return [Content(f"… and {more} more, which `opsconsole check` prints.")] if more > 0 else []
