"""What the parts of the data flow need of the Flow that calls them."""

from __future__ import annotations

from typing import Any, Protocol

from .trace import Event, Trace
from .writes import Write, Writes


class Links(Protocol):
    trace: Trace
    writes: Writes

    def origin(self, event: Event) -> Event: ...

    def part(self, whole: Event, key: Any, at: Event, value: Any = ...) -> Event: ...

    def item(self, whole: Event, key: Any, at: Event) -> Event: ...

    def written(self, write: Write) -> Event | None: ...
