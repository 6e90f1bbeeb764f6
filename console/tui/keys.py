"""Key bindings that the help, the palette and the settings file can name."""

from textual.binding import Binding


def key(screen: str, keys: str, action: str, name: str, tooltip: str, show: bool = True) -> Binding:
    id = f"{screen}.{name.lower().replace(' ', '_')}"
    return Binding(keys, action, name, show=show, id=id, tooltip=tooltip)
