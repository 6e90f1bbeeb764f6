"""What every question's pane has in common."""

from concurrent.futures import Future
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from textual.containers import Vertical
from textual.message import Message

from recipes.core.workspace import Workspace

if TYPE_CHECKING:
    from recipes.core.questions import Question

Q = TypeVar("Q", bound="Question[Any]")


class Pane(Vertical, Generic[Q]):
    DEFAULT_CSS = "Pane { height: 1fr; }"
    LASTING = True
    """It stays while the step works on the answer, and takes the next question of its kind."""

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
        self.take_focus()  # at once, so that no key typed meanwhile is lost
        self.call_after_refresh(self.take_focus)

    def ask_again(self, question: Q, reply: Future[Any]) -> None:
        self.question, self._reply = question, reply
        self.draw()

    def draw(self) -> None:
        """Show `self.question`."""

    def take_focus(self) -> None:
        for widget in self.query("*"):
            if widget.focusable and widget.display:
                widget.focus()
                return

    def answer(self, value: object) -> None:
        if self.waiting:
            self.post_message(self.Answered())
            self._reply.set_result(value)
        else:
            self.notify("Still working. Esc cancels.", timeout=2)


def pane_for(question: "Question[Any]") -> type[Pane[Any]]:
    name = type(question).__name__
    kind: type[Pane[Any]] = getattr(import_module(f"console.panes.{name.lower()}"), f"{name}Pane")
    return kind
