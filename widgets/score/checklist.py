"""The grader's criteria, the reason for each, and the cap that holds the score down."""

from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList

from recipes.core.grading.scorecard import CriterionResult, Scorecard
from recipes.core.system.text import printable
from widgets.common.keys import bindings
from widgets.common.marks import mark
from widgets.common.rows import Rows
from widgets.common.text_block import TextBlock

SIDE_BY_SIDE_FROM = 64


class Checklist(Container):
    DEFAULT_CSS = """
    Checklist Rows { max-height: 65%; }
    Checklist VerticalScroll { height: 1fr; margin-top: 1; scrollbar-size: 1 1; }
    Checklist Static { margin-bottom: 1; }
    Checklist.-across { layout: horizontal; }
    Checklist.-across Rows { width: 2fr; max-height: 100%; }
    Checklist.-across VerticalScroll { width: 3fr; margin: 0 0 0 2; }
    """

    @dataclass
    class Chosen(Message):
        criterion: CriterionResult

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.card: Scorecard | None = None
        self.border_title = "Checklist"

    def compose(self) -> ComposeResult:
        yield CriterionRows()
        with VerticalScroll(can_focus=False):
            yield TextBlock("Scoring the workspace…", id="reason")
            yield TextBlock(id="caps")

    def _set_title(self, card: Scorecard) -> None:
        """The pane's name is left out where the score's basis needs the room."""
        self.border_title = Content(card.figure if card.basis else f"Checklist · {card.figure}")

    def show(self, card: Scorecard) -> None:
        first, self.card = self.card is None, card
        self._set_title(card)
        rows = self.query_one(Rows)
        rows.show_rows(
            [
                (Content.assemble(mark(c.status), f" {c.id:>2} {printable(c.title)}"), c.count)
                for c in card.criteria
            ]
        )
        if card.criteria and (first or not rows.has_focus):
            not_passed = (n for n, c in enumerate(card.criteria) if c.status != "pass")
            rows.highlighted = next(not_passed, 0)
        self.query_one("#caps", TextBlock).update(Content("\n\n").join(_notes(card)))
        self._explain()

    def show_failure(self, cause: str) -> None:
        """In place of a first score that could not be worked out."""
        if self.card is None:
            text = Content.styled(f"No score. {printable(cause)}", "$text-error")
            self.query_one("#reason", TextBlock).update(text)

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= SIDE_BY_SIDE_FROM, "-across")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()
        self._explain()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        if self.card:
            self.post_message(self.Chosen(self.card.criteria[event.option_index]))

    def _explain(self) -> None:
        index = self.query_one(Rows).highlighted
        text = Content("This task lists no criteria.")
        if self.card and index is not None:
            each = self.card.criteria[index]
            heading = (f" {each.id} {printable(each.title)}\n", "bold")
            text = Content.assemble(mark(each.status), heading, printable(each.reason))
        self.query_one("#reason", TextBlock).update(text)


class CriterionRows(Rows):
    BINDINGS = bindings("CriterionRows")


def _notes(card: Scorecard) -> list[Content]:
    def note(heading: str, colour: str, text: str) -> Content:
        return Content.assemble((heading, f"bold {colour}"), printable(text))

    notes = []
    if card.unread:
        notes.append(note("Reading screenshots. ", "$text-primary", "The score may yet rise."))
    # The lowest cap, and those that no step can lift.
    for cap in [*card.caps[:1], *(cap for cap in card.caps[1:] if not cap.step)]:
        state = "Next limit" if cap is card.caps[0] else "Later limit"
        if cap is card.binding_cap:
            state = "Held at"
        text = f": {cap.reason}. To lift it, {cap.lift}."
        notes.append(note(f"{state} {cap.limit:.2f}", "$text-warning", text))
    return notes + [note("! ", "$text-warning", warning) for warning in card.warnings]
