"""Text whose height follows its content."""

from textual.content import Content
from textual.visual import VisualType
from textual.widgets import Static


class TextBlock(Static):
    """A Static that reads no markup, and is measured again whenever its text changes."""

    def __init__(self, content: VisualType = "", id: str | None = None) -> None:
        super().__init__(content, id=id, markup=False)

    def update(self, content: VisualType = "", *, layout: bool = True) -> None:
        shown = self.content
        if isinstance(content, Content) and isinstance(shown, Content) and shown.is_same(content):
            return  # an update lays out the whole screen
        # If a layout falls between two quick updates, Textual keeps the first one's height.
        self._box_model_cache.clear()
        super().update(content, layout=layout)
