"""What the solver is told: the prompt, and the names and contents of the inputs."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from .formats.documents import BINARY, suffix_of

# Whoever is asked for such a file knows its name, and the names of its fields.
CONVENTIONAL = frozenset(
    {"readme.md", "license", "makefile", "dockerfile", "setup.py", "setup.cfg", "pyproject.toml"}
    | {"requirements.txt", "package.json", "tsconfig.json", "__init__.py", "index.html", "go.mod"}
    | {
        "cargo.toml",
        "docker-compose.yml",
        "compose.yaml",
        "skill.md",
        "changelog.md",
        "conftest.py",
    }
)
TEMPLATE = (
    r"<[^<>\n]*>|\{[^{}\n]*\}|\[[^\]\n]*\]|\*|YYYY(?:-?MM(?:-?DD)?)?|(?<![A-Z])[NX]+(?![A-Za-z])"
)


class Given:
    def __init__(self, prompt: str, inputs: dict[str, bytes], asked_for: list[str]) -> None:
        self.prompt, self._inputs, self._asked_for = prompt, inputs, asked_for
        self._told = "\n".join([prompt, *inputs]).lower().encode(errors="replace")
        self._contents: list[bytes] | None = None
        self._known: dict[str, bool] = {}

    @property
    def has_binary_input(self) -> bool:
        """Such a file may give a name in a way that can't be searched."""
        return any(suffix_of(name) in BINARY for name in self._inputs)

    def has_name(self, name: str) -> bool:
        if name not in self._known:
            word = name.lower().encode(errors="replace")
            self._known[name] = _has_word(self._told, word) or any(
                _has_word(content, word) for content in self._lowered_contents()
            )
        return self._known[name]

    def has_path(self, path: str) -> bool:
        return not self.unstated_part(path)

    def unstated_part(self, path: str) -> str:
        """The file's name or a folder's, if the solver could not know it."""
        if any(fnmatchcase(path, pattern) for pattern in self._asked_for):
            return ""
        for part in reversed(path.split("/")):
            is_free = "lorem" in part or part.startswith(".") or part.lower() in CONVENTIONAL
            if not (is_free or self.has_name(part) or self._fits_template(part)):
                return part
        return ""

    def _fits_template(self, name: str) -> bool:
        """As in `report_<month>.md`, or `q1.json` … `q5.json`."""
        if not (suffix := suffix_of(name)):
            return False
        for written in re.findall(rf"[\w<>{{}}\[\]*-]+{re.escape(suffix)}", self.prompt):
            pattern = re.sub(r"\d+", "[0-9]*", re.sub(TEMPLATE, "*", written.strip("*") or "*"))
            if fnmatchcase(name, "*" + pattern if pattern == suffix else pattern):
                return True
        return False

    def _lowered_contents(self) -> list[bytes]:
        if self._contents is None:
            self._contents = [data.lower() for data in self._inputs.values()]
        return self._contents


def _has_word(text: bytes, word: bytes) -> bool:
    start = text.find(word)
    while word and start >= 0:
        end = start + len(word)
        before, after = text[max(start - 1, 0) : start], text[end : end + 1]
        if not any(each.isalnum() or each == b"_" for each in (before, after)):
            return True
        start = text.find(word, end)
    return False
