"""One question on a plan, with its options."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList

from recipes.core.system.keys import key_name
from recipes.postgres.plans.units import printable
from recipes.postgres.teaching.predictions import Answer, Prediction, Topic
from widgets.common.keys import bindings
from widgets.common.marks import mark
from widgets.common.rows import Rows
from widgets.common.text_block import TextBlock


def feedback(answer: Answer) -> Content:
    words = (" Right. " if answer.right else " No. ", "bold")
    return Content.assemble(
        mark("pass" if answer.right else "fail"), words, printable(answer.feedback)
    )


class PredictionChoices(Rows):
    BINDINGS = bindings("PredictionChoices")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        prediction = self.query_ancestor(PredictionBox).prediction
        return action != "tick" or bool(prediction and prediction.several)

    def action_tick(self) -> None:
        if self.highlighted is not None:
            self.query_ancestor(PredictionBox).tick(self.highlighted)


class PredictionBox(Vertical):
    """A question with no options is answered in the plan's tree."""

    DEFAULT_CSS = """
    PredictionBox { height: auto; }
    PredictionBox > PredictionChoices { max-height: 6; }
    """

    @dataclass
    class Answered(Message):
        topic: Topic
        chosen: list[str]

    prediction: Prediction | None = None

    def compose(self) -> ComposeResult:
        self._ticked: set[int] = set()
        yield TextBlock()
        yield PredictionChoices()

    def ask(self, prediction: Prediction | None) -> None:
        self.display = prediction is not None
        if prediction is self.prediction:
            return
        self.prediction, self._ticked = prediction, set()
        choices = self.query_one(PredictionChoices)
        choices.display = bool(prediction and prediction.options)
        if prediction:
            how = ""
            if prediction.several:
                how = f" {key_name('predict.tick')} ticks, {key_name('predict.answer')} answers."
            elif not prediction.options:
                how = f" Move to it, and press {key_name('plan.choose')}."
            prompt = (printable(prediction.prompt), "bold $text-accent")
            self.query_one(TextBlock).update(Content.assemble(prompt, how))
            self._list(prediction)
            choices.highlighted = 0 if prediction.options else None
            self.refresh_bindings()

    def tick(self, index: int) -> None:
        if self.prediction:
            self._ticked ^= {index}
            self._list(self.prediction)

    def _list(self, prediction: Prediction) -> None:
        rows = []
        for index, option in enumerate(prediction.options):
            box = "[x] " if index in self._ticked else "[ ] "
            label = f" {box if prediction.several else ''}{printable(option.label)}  "
            rows.append((Content.assemble(label, (option.detail, "dim")), ""))
        self.query_one(PredictionChoices).show_rows(rows)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        event.stop()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        if prediction := self.prediction:
            chosen = sorted(self._ticked) or [event.option_index]
            ids = [each.id for n, each in enumerate(prediction.options) if n in chosen]
            if ids:
                self.post_message(self.Answered(prediction.topic, ids))
