"""One traced run, with every way of following it."""

from __future__ import annotations

from collections.abc import Sequence

from .control import Control
from .files import Files
from .flow import Flow
from .provenance import Provenance
from .trace import Trace


class Slicer:
    def __init__(self, trace: Trace, workspace: str, given: Sequence[str]) -> None:
        self.trace = trace
        self.program = trace.program
        self.flow = Flow(trace)
        self.control = Control(trace)
        self.files = Files(trace, workspace, given)
        self.provenance = Provenance(self.flow, self.control, self.files)
