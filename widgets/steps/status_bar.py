"""The line that is always in view: the title, the services, the time and the score."""

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from recipes.core.engine.services import ServiceState
from recipes.core.grading.scorecard import Scorecard
from recipes.core.system.text import printable

SERVICE_SYMBOLS = {
    "off": ("○", "$text-muted"),
    "starting": ("◌", "$text-warning"),
    "up": ("●", "$text-success"),
    "down": ("✗", "$text-error"),
}


def clock(seconds: float) -> str:
    return "{:02}:{:02}".format(*divmod(int(seconds), 60))


class StatusBar(Widget):
    DEFAULT_CSS = "StatusBar { height: 1; padding: 0 1; background: $panel; }"

    def __init__(self, title: str, limit_s: int = 0) -> None:
        super().__init__()
        self._title = " ".join(printable(title).split())
        self._limit_s = limit_s
        self._state: tuple[Sequence[ServiceState], int | None] = ((), None)
        self._card: Scorecard | None = None

    def show_score(self, card: Scorecard) -> None:
        self._card = card
        self.refresh()

    def show_state(self, services: Sequence[ServiceState], used_s: float) -> None:
        if (state := (services, int(used_s))) != self._state:
            self._state = state
            self.refresh()

    def render(self) -> Content:
        width = self.size.width
        for roomy in (True, False):
            right = Content("   " if roomy and width > 100 else "  ").join(self._fields(roomy))
            if right.cell_length + min(len(self._title), 24) + 2 <= width:
                break
        prefix = "opsconsole · " if width > 100 else ""
        title = Content.assemble((prefix, "dim"), (self._title, "bold"))
        room = max(0, width - right.cell_length - 1)
        return title.truncate(room, ellipsis=True, pad=True) + " " + right

    def _fields(self, roomy: bool) -> list[Content]:
        services, used_s = self._state
        fields = [
            Content.assemble(
                SERVICE_SYMBOLS[each.state],
                f" {each.name}",
                (f" :{each.port}" if each.port and roomy else "", "dim"),
            )
            for each in services
        ]
        if used_s is not None:
            over = 0 < self._limit_s < used_s
            limit = f"{' of ' if roomy else '/'}{clock(self._limit_s)}" if self._limit_s else ""
            text = f"{'!' if over else ''}{clock(used_s)}{limit}"
            fields.append(Content.styled(text, "$text-error" if over else ""))
        card = self._card
        figure = f"{card.figure}{'…' if card.unread else ''}" if card else "…"
        return [*fields, Content.styled(f"Score {figure}", "bold $text-accent")]
