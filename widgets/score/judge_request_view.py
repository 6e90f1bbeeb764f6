"""What a judge is shown and asked: the images or the text, and the questions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList

from recipes.core.grading.verdicts import JudgeRequest
from recipes.core.system.text import printable
from widgets.common.image_view import ImageView
from widgets.common.keys import bindings
from widgets.common.marks import mark
from widgets.common.text_block import TextBlock

SHOWN_CHARACTERS = 40_000

Item = tuple[int, str]
"""A request's position, and one of its keys."""


class JudgeRequestView(Container):
    DEFAULT_CSS = """
    JudgeRequestView { height: 1fr; layout: horizontal; }
    JudgeRequestView #shown {
        width: 3fr; border: round $foreground 25%; border-title-color: $text;
    }
    JudgeRequestView ImageView { height: 1fr; }
    JudgeRequestView VerticalScroll { padding: 0 1; scrollbar-size: 1 1; }
    JudgeRequestView OptionList {
        width: 2fr; max-width: 60; height: 100%; max-height: 100%; padding: 0 1;
        background: transparent; border: round $primary; scrollbar-size: 1 1;
        &:focus { background-tint: transparent; border: round $primary; }
        &:focus > .option-list--option-highlighted {
            background: $primary 45%; color: $foreground; text-style: none;
        }
        &:nocolor > .option-list--option-highlighted { text-style: reverse; }
    }
    """
    BINDINGS = bindings("JudgeRequestView")

    @dataclass
    class Answered(Message):
        item: Item
        answer: float

    def __init__(self) -> None:
        super().__init__()
        self._requests: Sequence[JudgeRequest] = ()
        self._items: list[Item] = []
        self._written: Collection[int] = ()
        self._page = 0

    def compose(self) -> ComposeResult:
        with Vertical(id="shown"):
            yield ImageView()
            with VerticalScroll():
                yield TextBlock()
        questions = OptionList()
        questions.border_title = "Questions"
        yield questions

    @property
    def picture(self) -> tuple[str, bytes] | None:
        pictures = self._request.pictures if self._items else ()
        return pictures[self._page % len(pictures)] if pictures else None

    @property
    def _item(self) -> Item:
        return self._items[self.query_one(OptionList).highlighted or 0]

    @property
    def _request(self) -> JudgeRequest:
        return self._requests[self._item[0]]

    def show(
        self,
        requests: Sequence[JudgeRequest],
        answers: Mapping[Item, float],
        written: Mapping[int, bool],
    ) -> None:
        """`written` has the requests that want a written reply, and whether each has got one."""
        self._requests, self._written = requests, written
        self._items = [(at, key) for at, each in enumerate(requests) for key in each.questions]
        self.display = bool(self._items)
        rows = self.query_one(OptionList)
        cursor = min(rows.highlighted or 0, len(self._items) - 1)
        labels = (
            _written_request(at + 1, written[at])
            if at in written
            else _question(requests[at].questions[key], answers.get((at, key)))
            for at, key in self._items
        )
        rows.set_options(row for label in labels for row in (label, None))
        if self._items:
            rows.highlighted = cursor
            self._draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "turn":
            return bool(self._items) and len(self._request.pictures) > 1
        if action == "answer":
            return bool(self._items) and self._item[0] not in self._written
        return bool(self._items)

    def action_answer(self, answer: int) -> None:
        self.post_message(self.Answered(self._item, float(answer)))
        rows = self.query_one(OptionList)
        rows.highlighted = min((rows.highlighted or 0) + 1, len(self._items) - 1)

    def action_turn(self, by: int) -> None:
        self._page += by
        self._draw()

    def on_option_list_option_highlighted(self) -> None:
        if self._items:
            self._draw()

    def _draw(self) -> None:
        request, picture = self._request, self.picture
        box = self.query_one("#shown")
        self.query_one(ImageView).display = bool(picture)
        self.query_one(VerticalScroll).display = not picture
        if picture:
            count = len(request.pictures)
            title = f"{self._page % count + 1} of {count} · {printable(picture[0])}"
            self.query_one(ImageView).show(picture[1])
        else:
            title = "The text to judge"
            self.query_one(TextBlock).update(printable(request.text[:SHOWN_CHARACTERS]))
        box.border_title = Content(title)
        self.refresh_bindings()


def _written_request(number: int, replied: bool) -> Content:
    if replied:
        return mark("pass") + f"\xa0Request {number}: the judge has replied."
    return mark("unjudged") + f"\xa0Request {number} wants a written reply."


def _question(text: str, answer: float | None) -> Content:
    if answer is None:
        return mark("unjudged") + f"\xa0{printable(text)}"
    symbol, word = (mark("pass"), "Yes") if answer >= 1 else (mark("fail"), "No")
    return Content.assemble(symbol, (f"\xa0{word}:\xa0", "bold"), printable(text))
