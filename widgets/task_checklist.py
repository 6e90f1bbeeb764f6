"""A task file's checklist: the scores by key, and the criteria as they are written."""

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from recipes.core.scorecard import Scorecard
from recipes.core.text import printable
from widgets.checklist import Checklist
from widgets.marks import mark

WIDEST_VALUE = 12
MOST_ROWS = 200


class TaskChecklist(Checklist):
    DEFAULT_CSS = """
    TaskChecklist VerticalScroll, TaskChecklist.-across VerticalScroll { width: 1fr; margin: 0; }
    TaskChecklist Vertical { height: auto; }
    TaskChecklist.-across #parts { layout: horizontal; }
    TaskChecklist.-across #parts > * { width: 1fr; padding-right: 2; }
    """

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            yield Static("Scoring the workspace…", id="notes")
            with Vertical(id="parts"):
                yield Keys()
                yield Static(id="criteria")

    def show(self, card: Scorecard) -> None:
        self.card = card
        self.border_title = Content(f"Checklist · {card.figure}")
        self.border_subtitle = "◌ grading…" if card.grading else ""
        notes = [mark("fail") + f" {printable(card.failure)}"] * bool(card.failure)
        notes += [
            Content.assemble(("! ", "bold $text-warning"), printable(w)) for w in card.warnings
        ]
        self.query_one("#notes", Static).update(Content("\n\n").join(notes))
        self.query_one("#notes").display = bool(notes)
        self.query_one(Keys).show(card)
        lines = [Content.styled("Criteria", "bold")]
        lines += [
            mark(each.status) + f"\xa0{each.id}\xa0{printable(each.title)}"
            for each in card.criteria[:MOST_ROWS]
        ]
        why = card.criteria[0].reason if card.criteria else "This task lists no criteria."
        lines += [*_rest(len(card.criteria)), Content.styled(why, "$text-muted")]
        self.query_one("#criteria", Static).update(Content("\n").join(lines))


class Keys(Static):
    _card: Scorecard | None = None

    def show(self, card: Scorecard) -> None:
        self._card = card
        self.display = bool(card.scores)
        self.on_resize()

    def on_resize(self) -> None:
        keyed = self._card.keyed if self._card else []
        lines = [Content.styled("Scores by key", "bold")]
        for status, key, value in keyed[:MOST_ROWS]:
            symbol = mark(status) if status else Content.styled("·", "dim")
            left, right = symbol + f" {printable(key)}", Content(printable(value)[:400])
            room = (self.size.width or 30) - right.cell_length - 1
            if right.cell_length > WIDEST_VALUE:
                lines.append(left + ": " + right)
            else:
                lines.append(left.truncate(max(1, room), ellipsis=True, pad=True) + " " + right)
        self.update(Content("\n").join(lines + _rest(len(keyed))))


def _rest(count: int) -> list[Content]:
    more = count - MOST_ROWS
    return [Content(f"… and {more} more, which `opsconsole check` prints.")] * (more > 0)
