"""A task's checklist: the two scores, the criteria with their keys, and the next best fix."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList

from recipes.core.system.keys import key_name
from recipes.core.system.text import printable
from recipes.taskfile.grading.scores import shown
from recipes.taskfile.grading.task_card import TaskScorecard
from widgets.common.marks import mark
from widgets.task.entries import Entry, entries
from widgets.task.lines import FittedRows, Lines, wrapped

WIDEST_VALUE = 14
ONE_LINE_TITLES_FROM = 40
STALE = "◌ grading your last change…"


class TaskChecklist(Vertical):
    DEFAULT_CSS = """
    TaskChecklist FittedRows { height: 1fr; max-height: 100%; }
    TaskChecklist Lines { text-wrap: nowrap; text-overflow: ellipsis; }
    TaskChecklist #next { height: 1; }
    TaskChecklist #figures { height: 2; background: $boost; }
    """

    @dataclass
    class Moved(Message):
        """The cursor is on another entry, or its entry has changed."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.card: TaskScorecard | None = None
        self._entries: list[Entry] = []

    def compose(self) -> ComposeResult:
        yield Lines("Scoring the workspace…", id="figures")
        yield FittedRows()
        yield Lines(id="next")

    @property
    def entry(self) -> Entry | None:
        index = self.query_one(FittedRows).highlighted
        return None if index is None else self._entries[index]

    def show(self, card: TaskScorecard) -> None:
        """The cursor follows the next best fix, unless the operator is reading a row."""
        before, had_scores = self.entry, bool(self.card and self.card.scores)
        self.card, self._entries = card, entries(card)
        if (state := STALE if card.grading else "") != (self.border_subtitle or ""):
            self.border_subtitle = state
        self.query_one("#figures", Lines).show_text(_figures(card))
        self.query_one("#next", Lines).show_text(verdict(card))
        rows, shown_now = self.query_one(FittedRows), self._entries
        rows.show_rows(lambda width: [(_row(e, width), e.kind == "heading") for e in shown_now])
        same = [
            n for n, each in enumerate(shown_now) if before and each.identity == before.identity
        ]
        if same and had_scores and self.has_focus_within and not card.failure:
            rows.highlighted = same[0]
        else:
            self.go_to_next_fix()
        self.post_message(self.Moved())

    def go_to_next_fix(self) -> None:
        self.go_to_key(self.card.next_fix if self.card else None)

    def go_to_key(self, key: str | None) -> None:
        for index, entry in enumerate(self._entries):
            if entry.kind == "failure" or entry.key == key:
                self.query_one(FittedRows).highlighted = index
                return

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()
        self.post_message(self.Moved())


def verdict(card: TaskScorecard) -> Content:
    """What to do next, on one line."""
    if card.failure:
        return Content.styled("✗ No score.", "bold $text-error")
    if key := card.next_fix:
        gain = card.gain(key)
        worth = f" +{gain:.2f}" if gain else ""
        return Content.assemble(
            "Next fix", (worth, "$text-success"), ": ", (printable(key), "bold")
        )
    if card.short_keys:
        return Content("The rest needs an agent's tool calls.")
    if card.was_graded and (card.automated_score or 0) >= 1:
        return Content.styled("✓ Full automated marks.", "bold $text-success")
    if "unjudged" in card.statuses.values():
        return Content(f"The rest needs a judge: {key_name('console.judge')}")
    if card.task.grader and not card.was_graded and not card.grading:
        return Content.styled(f"{key_name('task.grader')} lets the grader run.", "$text-warning")
    if card.task.rubric and card.judge_score is None:
        return Content(f"{key_name('console.judge')} scores the rubric.")
    return Content()


def _figures(card: TaskScorecard) -> Content:
    automated, blended = card.automated_score, card.blended_score
    first = "–" if automated is None else shown(automated)
    basis = card.basis if card.task.grader else "no grader"
    second, note = "–", "no rubric"
    if card.task.rubric:
        second, note = "?" if blended is None else shown(blended), card.judged_by
    style = "dim" if card.grading else "bold $text-accent"
    return Content.assemble(
        "automated_score ",
        (first, style),
        (f" {basis}", "dim"),
        "\nblended_score   ",
        (second, style),
        (f" {printable(note)}", "dim"),
    )


def symbol(entry: Entry) -> Content:
    if entry.kind == "warning":
        return Content.styled("! ", "bold $text-warning")
    return mark(entry.status) + " " if entry.status else Content.styled("· ", "dim")


def _row(entry: Entry, width: int) -> Content:
    if entry.kind == "heading":
        return Content(printable(entry.title)).truncate(width, ellipsis=True)
    if entry.kind == "rubric":
        return _with_value(symbol(entry) + printable(entry.title), entry.value, width)
    lines = []
    if entry.title and not entry.continues:
        most = 1 if entry.kind == "key" and width >= ONE_LINE_TITLES_FROM else 2
        title = entry.title.replace("`", "").replace("\\_", "_")  # criteria are Markdown
        lines = wrapped(title, width, symbol(entry), most=most)
    if entry.kind == "key":
        name = " ".join(printable(entry.key).split())
        if not entry.title:
            label = symbol(entry) + name
        else:
            lead = Content("  ") + symbol(entry) if entry.continues else Content("    ")
            label = lead + Content.styled(name, "dim")
        lines.append(_with_value(label, entry.value, width))
    return Content("\n").join(lines)


def _with_value(label: Content, value: str, width: int) -> Content:
    right = Content(printable(value)).truncate(WIDEST_VALUE, ellipsis=True)
    room = max(1, width - right.cell_length - 1)
    return label.truncate(room, ellipsis=True, pad=True) + " " + right
