"""Answers to a grader's questions about pictures, and who gave them."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from recipes.core.system.files import (
    MB,
    load_state,
    read_input_text,
    save_state,
)
from recipes.core.system.problems import BadInput
from recipes.core.workspace.artifacts import digest
from recipes.core.workspace.workspace import Workspace

MAX_OTHERS = 100  # verdicts kept for the questions of other tasks on the same workspace
Source = Literal["file", "judge", "operator", "simulated"]
BASIS = {"operator": "operator's verdict", "simulated": "simulated verdict"}
NO_ANSWER = ("failed", "unavailable", "")
QUOTED_ANSWER = re.compile(r"(?i)yes|no|true|false|[01](?:\.\d+)?")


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


@dataclass(frozen=True)
class JudgeRequest:
    """One call that a grader makes to its judge."""

    questions: Mapping[str, str]
    instruction: str
    pictures: tuple[tuple[str, bytes], ...] = ()
    """Each with its file name."""
    text: str = ""
    topic: str = ""
    """Distinguishes it from the grader's other calls about the same screenshots."""

    @property
    def subject(self) -> dict[str, Any]:
        hashes = [[name, hashlib.sha256(picture).hexdigest()] for name, picture in self.pictures]
        return {"pictures": hashes, "topic": self.topic}


Judge = Callable[[JudgeRequest], Verdicts]
JudgeResults = Sequence[tuple[JudgeRequest, Verdicts]]


def read_verdicts(name: str | Path) -> Verdicts:
    """A `--verdicts` file."""
    form = 'It should look like {"vlm_some_question": 1, "judge_method": "vlm"}.'
    try:
        given = json.loads(read_input_text(name, MB))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON: {error}.", form) from error
    if not isinstance(given, dict):
        raise BadInput(f"{name} does not hold a JSON object.", form)
    method = given.pop("judge_method", "vlm")
    numbers = {key: answer for key, answer in given.items() if _is_answer(answer)}
    for key, answer in given.items():
        if key not in numbers and _is_meant_as_answer(key, answer):
            cause = f"In {name}, the answer to {key} is {json.dumps(answer)[:40]}"
            raise BadInput(f"{cause}, which is not a number from 0 to 1.", form)
    return Verdicts(numbers, method)


def _is_answer(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _is_meant_as_answer(key: str, value: object) -> bool:
    """A judge's own output also has notes, and facts such as `judge_seconds`."""
    if isinstance(value, str) and QUOTED_ANSWER.fullmatch(value):
        return True
    return key.startswith("vlm_") or (
        isinstance(value, int | float) and not key.startswith("judge_")
    )


def save_results(workspace: Workspace, judge_results: JudgeResults, *, aside: bool = False) -> None:
    """With `aside`, save them in the user's state folder and leave the workspace untouched."""
    new = [request.subject | vars(verdicts) for request, verdicts in judge_results]
    topics = [each["topic"] for each in new]
    others = [each for each in _records(workspace) if each.get("topic") not in topics]
    _save(workspace, new + others[:MAX_OTHERS], aside)


def discard(workspace: Workspace) -> None:
    for file in files(workspace):
        file.unlink(missing_ok=True)


def files(workspace: Workspace) -> tuple[Path, Path]:
    """The one in the user's state folder comes first: if it exists, it is the newer."""
    return workspace.private_dir / "verdicts.json", workspace.state_dir / "verdicts.json"


def saved(workspace: Workspace, pictures: Sequence[Path]) -> Verdicts | Literal["lapsed"] | None:
    """The verdicts given in this workspace. They lapse when the pictures change."""
    if not (records := [each for each in _records(workspace) if not each.get("topic")]):
        return None
    return _find(records, _subject(pictures)) or "lapsed"


def any_saved_for_task_file(workspace: Workspace) -> bool:
    return any(each.get("topic") for each in _records(workspace))


def saved_for(workspace: Workspace, request: JudgeRequest) -> Verdicts | None:
    return _find(_records(workspace), request.subject)


def _subject(pictures: Sequence[Path]) -> dict[str, Any]:
    unreadable = hashlib.sha256().hexdigest()
    return {"pictures": [[each.name, digest(each) or unreadable] for each in pictures], "topic": ""}


def _save(workspace: Workspace, records: list[dict[str, Any]], aside: bool) -> None:
    private, shared = files(workspace)
    if aside:
        workspace.private_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    save_state(private if aside else shared, {"given": records})
    if not aside:
        private.unlink(missing_ok=True)


def _records(workspace: Workspace) -> list[dict[str, Any]]:
    """A workspace may come from anyone, so malformed records are skipped."""
    # Release 0.1.0 kept a task file's verdicts in the workspace, and `check` does not move them.
    places = dict.fromkeys([*files(workspace), *files(Workspace(workspace.root))])
    lists = [load_state(file).get("given") for file in places]
    records = [each for given in lists if isinstance(given, list) for each in given]
    return [each for each in records if _is_valid(each)]


def _is_valid(record: Any) -> bool:
    match record:
        case {"answers": dict(answers), "method": str(), "source": str(), "note": str()}:
            return all(map(_is_answer, answers.values()))
    return False


def _find(records: list[dict[str, Any]], subject: dict[str, Any]) -> Verdicts | None:
    for each in records:
        if all(each.get(name) == value for name, value in subject.items()):
            return Verdicts(each["answers"], each["method"], each["source"], each["note"])
    return None
