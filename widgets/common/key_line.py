"""The footer. Textual's own mounts a widget for each key, which delays frames."""

from textual import events
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

ALWAYS = ("app.help", "app.quit")


class KeyLine(Widget):
    DEFAULT_CSS = "KeyLine { dock: bottom; height: 1; padding: 0 1; background: $panel; }"
    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)

    def render(self) -> Content:
        own: dict[str, Content] = {}
        last: dict[str, Content] = {}
        palette = Content()
        for _, binding, enabled, _ in self.screen.active_bindings.values():
            hint = Content.assemble(
                (self.app.get_key_display(binding), "bold $text-accent"), f" {binding.description}"
            ).stylize(Style.from_meta({"key": binding.key}))
            if binding.key == self.app.COMMAND_PALETTE_BINDING:
                palette = hint
            elif binding.show and enabled:
                (last if binding.id in ALWAYS else own).setdefault(binding.action, hint)
        hints, width = list(own.values()), self.size.width
        for gap in ("  ", " "):
            if (line := Content(gap).join([*hints, *last.values()])).cell_length <= width:
                break
        while hints and line.cell_length > width:  # the help lists those that don't fit
            hints.pop()
            line = Content(" ").join([*hints, *last.values()])
        room = width - line.cell_length - palette.cell_length
        return line + " " * room + palette if room > 1 else line
