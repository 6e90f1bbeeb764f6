"""The module `_judge_helper`, through which some graders put questions to a judge."""

from __future__ import annotations

import base64
import os
import types
from collections.abc import Callable, Mapping
from typing import Any

NAME = "_judge_helper"
PICTURE_LIMIT = 32 * 1024 * 1024


def module(ask_console: Callable[[dict[str, Any]], Any], workspace: str) -> types.ModuleType:
    def ask(rubric: Any, instruction: Any, **about: Any) -> Any:
        pairs = rubric.items() if isinstance(rubric, Mapping) else zip(rubric, rubric)  # noqa: B905
        questions = {str(key): str(question) for key, question in pairs}
        request = {"questions": questions, "instruction": str(instruction or ""), **about}
        return ask_console({"ask": "questions", "request": request})

    def vlm_score_rubric(
        image_paths: Any = (), rubric: Any = (), instruction: Any = "", *_: Any, **more: Any
    ) -> Any:
        paths = more.get("images", image_paths)
        paths = [paths] if isinstance(paths, (str, os.PathLike)) else paths
        found = [os.fspath(path) for path in paths if os.path.isfile(path)]
        pictures = [picture(number, path, workspace) for number, path in enumerate(found, 1)]
        return ask(rubric, instruction, pictures=pictures)

    def llm_score_text(text: Any, rubric: Any, instruction: Any = "", *_: Any, **more: Any) -> Any:
        return ask(rubric, instruction, text=str(text))

    def audit_chat_jsonl_for_banned(*_: Any, **more: Any) -> Any:
        """An operator has no chat log."""
        return {
            "any_banned": False,
            "matches": {},
            "banned_examples": [],
            "total_tool_calls": 0,
            "computer_screenshots": 0,
        }

    helper = types.ModuleType(NAME)
    for function in (vlm_score_rubric, llm_score_text, audit_chat_jsonl_for_banned):
        setattr(helper, function.__name__, function)
    return helper


def picture(number: int, path: str, workspace: str) -> list[str]:
    # What the grader has just made gets a new name each time, and its verdict would never hold.
    made = not os.path.realpath(path).startswith(workspace + os.sep)
    with open(path, "rb") as file:
        content = base64.b64encode(file.read(PICTURE_LIMIT)).decode()
    return [f"number {number}" if made else os.path.basename(path), content]
