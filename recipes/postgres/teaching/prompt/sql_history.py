"""What the SQL prompt remembers from one visit to the next."""

import contextlib
import re
from pathlib import Path

from recipes.core.system.files import load_state, save_state

MAX_ENTRIES = 200
MAX_ENTRY_LENGTH = 10_000


class History:
    """With no file, it lasts as long as the object."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        state = load_state(file) if file else {}
        self.entries = _texts(state.get("entries"))
        self.kept = _texts(state.get("kept"))
        """The statements that were kept without being committed."""

    def add(self, text: str) -> None:
        if self.entries[-1:] != [text]:
            self.entries = [*self.entries, text][-MAX_ENTRIES:]
            self._save()

    def keep(self, statements: list[str]) -> None:
        self.kept = statements
        self._save()

    def _save(self) -> None:
        entries = [
            each
            for each in self.entries
            if len(each) <= MAX_ENTRY_LENGTH and not re.search("(?i)password", each)
        ]
        if self._file:
            with contextlib.suppress(OSError):  # a full disk must not stop the prompt
                save_state(self._file, {"entries": entries, "kept": self.kept}, private=True)


def _texts(stored: object) -> list[str]:
    return [each for each in stored if isinstance(each, str)] if isinstance(stored, list) else []
