"""What every question's pane has in common."""

from concurrent.futures import Future
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message

from recipes.core.system.keys import key_name
from recipes.core.system.problems import Problem
from recipes.core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from recipes.core.engine.questions import Question

Q = TypeVar("Q", bound="Question[Any]")


class Pane(Vertical, Generic[Q]):
    DEFAULT_CSS = "Pane { height: 1fr; }"
    REUSED = True
    """Whether the pane stays open after an answer, to show the next question of its kind."""

    class Answered(Message):
        pass

    def __init__(self, question: Q, reply: Future[Any], workspace: Workspace) -> None:
        super().__init__()
        self.question = question
        self.workspace = workspace
        self._reply = reply

    @property
    def waiting(self) -> bool:
        """Whether the step is waiting for the operator."""
        return not self._reply.done()

    def on_mount(self) -> None:
        self.draw()
        self.take_focus()
        self.call_after_refresh(lambda: None if self.has_focus_within else self.take_focus())

    def ask_again(self, question: Q, reply: Future[Any]) -> None:
        self.question, self._reply = question, reply
        self.draw()

    def draw(self) -> None:
        """Show `self.question`."""

    def take_focus(self) -> None:
        for widget in self.query("*"):
            if widget.focusable and widget.display:
                self.screen.set_focus(widget)  # `focus` is deferred, and would miss a key
                return

    def answer(self, value: object) -> None:
        if self.waiting:
            self.post_message(self.Answered())
            self._reply.set_result(value)
        else:
            self.notify(f"Still working. {key_name('console.cancel')} cancels.", timeout=2)


class PlugInPane(Pane["Question[Any]"]):
    """Holds a plug-in's own widget, which is made as `Widget(question, answer)`."""

    REUSED = False

    def compose(self) -> ComposeResult:
        yield resolve_name(self.question.pane)(self.question, self.answer)


def pane_for(question: "Question[Any]") -> type[Pane[Any]]:
    try:
        widget = resolve_name(question.pane)
    except Exception as error:
        raise Problem(
            f"The pane for {type(question).__name__} could not be loaded: {error}",
            "Set the question's `pane` to a Textual widget, written as module:Class.",
        ) from error
    return widget if issubclass(widget, Pane) else PlugInPane
