"""Answers to a grader's questions about pictures, and who gave them."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from recipes.core.artifacts import digest
from recipes.core.files import MB, decode, load_state, read_input, save_state
from recipes.core.problems import BadInput
from recipes.core.workspace import Workspace

Source = Literal["file", "judge", "operator", "simulated"]
BASIS = {"operator": "operator's verdict", "simulated": "simulated verdict"}
NO_ANSWER = ("failed", "unavailable", "")


@dataclass(frozen=True)
class Verdicts:
    answers: Mapping[str, float]
    method: str = "vlm"
    """The graders' `judge_method`."""
    source: Source = "file"
    note: str = ""
    """The judge's model, or why it failed."""

    @property
    def failed(self) -> bool:
        return self.method in NO_ANSWER

    @property
    def basis(self) -> str:
        if self.failed:
            return "simulated judge failure" if self.source == "simulated" else "judge failed"
        return BASIS.get(self.source, "")


def read_verdicts(name: str | Path) -> Verdicts:
    """A `--verdicts` file."""
    form = 'It should look like {"vlm_some_question": 1, "judge_method": "vlm"}.'
    try:
        given = json.loads(decode(read_input(name, MB)))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON: {error}.", form) from error
    if not isinstance(given, dict):
        raise BadInput(f"{name} does not hold a JSON object.", form)
    method = given.pop("judge_method", "vlm")
    numbers = {
        key: answer
        for key, answer in given.items()
        if isinstance(answer, int | float) and abs(answer) < 1e9 and math.isfinite(answer)
    }
    for key in given.keys() - numbers.keys():
        if key.startswith("vlm_"):
            raise BadInput(f"In {name}, the answer to {key} is not a number from 0 to 1.", form)
    return Verdicts(numbers, method)


def keep(workspace: Workspace, verdicts: Verdicts, pictures: Sequence[Path]) -> None:
    state = vars(verdicts) | {"pictures": _hashes(pictures)}
    save_state(workspace.own / "verdicts.json", state)


def discard(workspace: Workspace) -> None:
    (workspace.own / "verdicts.json").unlink(missing_ok=True)


def kept(workspace: Workspace, pictures: Sequence[Path]) -> Verdicts | Literal["lapsed"] | None:
    """The verdicts given in this workspace. They lapse when the pictures change."""
    state = load_state(workspace.own / "verdicts.json")
    if not state:
        return None
    if state.pop("pictures", None) != _hashes(pictures):
        return "lapsed"
    return Verdicts(**state)


def _hashes(pictures: Sequence[Path]) -> dict[str, str | None]:
    return {picture.name: digest(picture) for picture in pictures}
