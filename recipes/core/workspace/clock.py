"""The time spent in a workspace, over all the times that the console was open on it."""

import contextlib
import time

from recipes.core.system.files import load_state, save_state
from recipes.core.workspace.workspace import Workspace

SAVE_EVERY_S = 15


class Clock:
    def __init__(self, workspace: Workspace) -> None:
        self._path = workspace.state_dir / "clock.json"
        self.used_s = self._saved_s = float(load_state(self._path).get("used_s", 0))
        self._last = time.monotonic()

    def tick(self, counting: bool = True) -> float:
        now = time.monotonic()
        if counting:
            self.used_s += now - self._last
        self._last = now
        if self.used_s - self._saved_s > SAVE_EVERY_S:
            self.save()
        return self.used_s

    def reset(self) -> None:
        self.used_s = 0
        self.save()

    def save(self) -> None:
        self._saved_s = self.used_s
        if self._path.parent.is_dir():
            with contextlib.suppress(OSError):
                save_state(self._path, {"used_s": round(self.used_s, 1)})
