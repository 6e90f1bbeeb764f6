"""Textual's bindings, made from the table in assets/keys.txt."""

from textual.binding import Binding, BindingType

from recipes.core.system.keys import table


def bindings(owner: str) -> list[BindingType]:
    """The bindings under `[owner]` in the table."""
    return [
        Binding(
            key.keys,
            key.action,
            key.label,
            show="shown" in key.flags,
            priority="priority" in key.flags,
            id=key.id,
            tooltip=key.tooltip,
        )
        for key in table()
        if key.owner == owner
    ]
