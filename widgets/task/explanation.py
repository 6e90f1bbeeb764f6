"""Why a row of the checklist is as it is: the sentence, and the grader's source with its values."""

import textwrap

from rich.cells import cell_len, chop_cells
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from recipes.core.grading.explanation import Explanation
from recipes.core.system.keys import key_name
from recipes.core.system.text import printable
from recipes.taskfile.explain.explainer import HIDDEN
from recipes.taskfile.grading.excerpt import MASK, SourceLine, excerpt
from recipes.taskfile.grading.task_card import SHORT, TaskScorecard
from widgets.task.entries import Entry
from widgets.task.lines import MIN_WIDTH, Lines, wrapped

MAX_SOURCE_LINE_LENGTH = 400
TITLES = {"failure": "No score", "warning": "Warning", "rubric": "Judge's rubric"}
NOTE = Content.styled("! ", "bold $text-warning")


class ExplanationView(VerticalScroll):
    DEFAULT_CSS = """
    ExplanationView { scrollbar-size: 1 1; scrollbar-gutter: stable; }
    ExplanationView Lines { text-wrap: nowrap; }
    """

    _shown: tuple[TaskScorecard, Entry, bool] | None = None
    _labels = ("", "")

    def compose(self) -> ComposeResult:
        yield Lines()

    def show(self, card: TaskScorecard, entry: Entry | None, *, spoilers: bool) -> None:
        if not (self._shown and entry and self._shown[1].identity == entry.identity):
            self.scroll_home(animate=False, immediate=True)
        self._shown = (card, entry, spoilers) if entry else None
        self.on_resize()

    def on_resize(self) -> None:
        title, hint, parts = "Explanation", "", []
        if self._shown:
            card, entry, spoilers = self._shown
            width = self.scrollable_content_region.width or MIN_WIDTH
            title = printable(_title(card, entry))
            if explanation := card.explanations.get(entry.key):
                parts = _explained(card, entry, explanation, width, spoilers)
                action = "hides" if spoilers else "shows"
                hides = any(MASK in line or HIDDEN in line for p in parts for line in map(str, p))
                if (spoilers or hides) and getattr(self.parent, "has_focus_within", False):
                    hint = f"{key_name('task.answer')} {action} the answer"
            else:
                parts = [wrapped(text, width) for text in _plain(card, entry) if text]
        if (title, hint) != self._labels:
            self._labels = title, hint
            self.border_title, self.border_subtitle = Content(title), hint
        blocks = (Content("\n").join(part) for part in parts if part)
        self.query_one(Lines).show_text(Content("\n\n").join(blocks))


def _title(card: TaskScorecard, entry: Entry) -> str:
    if entry.kind != "key":
        return TITLES.get(entry.kind, "Criterion")
    explanation = card.explanations.get(entry.key)
    place = f" · line {explanation.line}" if explanation else ""
    return f"{entry.key} · {entry.value[:14]}{place}"


def _plain(card: TaskScorecard, entry: Entry) -> list[str]:
    """The paragraphs for a row that no line of the grader explains."""
    if entry.kind == "rubric":
        return [entry.title, entry.detail, f"{key_name('console.judge')} scores the rubric."]
    if entry.kind != "key":
        return [entry.title, entry.detail]
    if entry.status is None:
        return [entry.title, f"The grader gave this, which is not marked: {entry.value}"]
    if entry.status == "pass":
        return [entry.title, "Full marks for this key."]
    if card.explaining:
        return ["Finding the cause…", entry.title]
    unknown = f"The cause is not known. {card.analysis.withheld}"
    return [card.explain_key(entry.key, spoilers=False) or unknown, entry.title]


def _explained(
    card: TaskScorecard, entry: Entry, explanation: Explanation, width: int, spoilers: bool
) -> list[list[Content]]:
    sentence = wrapped(card.explain_key(entry.key, spoilers=spoilers), width, style="bold")
    sentence = [
        line.highlight_regex(r"\[hidden\]", style="not bold italic dim") for line in sentence
    ]
    source = []
    if card.task.grader:
        lines = excerpt(card.task.grader, explanation, card.scores, spoilers=spoilers)
        source = _source(lines, explanation.line, width)
    notes = [line for note in explanation.notes for line in wrapped(note, width, NOTE)]
    if entry.status in SHORT and (gain := card.gain(entry.key)):
        notes.append(Content.styled(f"Fixing this gains {gain:.2f}", "$text-success"))
    if explanation.files:
        notes += wrapped(", ".join(explanation.files), width, Content("Files: "), "$text-primary")
    criterion = wrapped(f"Criterion: {entry.title}", width, style="dim") if entry.title else []
    return [sentence + criterion, source, notes]


def _source(lines: list[SourceLine], deciding: int, width: int) -> list[Content]:
    digits = max((len(str(each.number)) for each in lines), default=0)
    margin = " " * (digits + 3)
    room = max(10, width - len(margin))
    texts = textwrap.dedent("\n".join(each.text for each in lines)).split("\n")
    drawn = []
    for line, text in zip(lines, texts, strict=False):
        start = len(line.text) - len(text)
        decides = line.number == deciding
        lead = Content.assemble(
            (f"{line.number:>{digits}}", "dim"), (" › " if decides else "   ", "bold $text-error")
        )
        if not decides and not line.values:
            context = Content.styled(printable(text), "dim").truncate(room, ellipsis=True)
            drawn.append(lead + context)
            continue
        for piece in _pieces(printable(text[:MAX_SOURCE_LINE_LENGTH]), room):
            drawn.append(lead + Content(piece).highlight_regex(MASK, style="dim"))
            here = [
                (cell_len(piece[: column - start]), value)
                for column, value in line.values
                if start <= column < start + len(piece)
            ]
            drawn += [Content(margin) + row for row in _value_rows(here, room)]
            lead, start = Content(margin), start + len(piece)
    return drawn


def _pieces(text: str, width: int) -> list[str]:
    """Broken after spaces where there are any. Joined, they give the text back."""
    pieces = []
    while cell_len(text) > width:
        piece = chop_cells(text, width)[0]
        if (space := piece.rfind(" ")) > len(piece) // 2:
            piece = piece[: space + 1]
        pieces.append(piece)
        text = text[len(piece) :]
    return [*pieces, text]


def _value_rows(values: list[tuple[int, str]], width: int) -> list[Content]:
    """Each value under its operand, on a further row where it would run into the one before."""
    rows: list[Content] = []
    for column, value in sorted(values):
        style = "italic dim" if value == HIDDEN else "$text-accent"
        label = Content.styled(f"└ {printable(value)}", style)
        if column + label.cell_length > width and label.cell_length <= column + 1:
            label = Content.styled(f"{printable(value)} ┘", style)
            column += 1 - label.cell_length
        if not rows or rows[-1].cell_length >= column:
            rows.append(Content())
        rows[-1] += Content(" " * (column - rows[-1].cell_length)) + label
    return [row.truncate(width, ellipsis=True) for row in rows]
