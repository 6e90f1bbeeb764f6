"""The arithmetic of a task's score, by the rules of the benchmarks' runners."""

import json
import math
from collections.abc import Mapping
from typing import Any

from recipes.taskfile.reading.reader import Task

OVERALL = "overall_score"


def numeric(scores: Mapping[str, Any]) -> dict[str, float]:
    """The keys that count. Booleans are numbers; text that spells a number is not."""
    return {key: _float(value) for key, value in scores.items() if isinstance(value, int | float)}


def automated_score(scores: Mapping[str, Any]) -> float:
    """The grader's overall_score, or else the mean of its numbers. It may be NaN or infinite."""
    numbers = numeric(scores)
    if OVERALL in numbers:
        return numbers[OVERALL]
    return sum(numbers.values()) / len(numbers) if numbers else 0.0


def blended_score(task: Task, automated: float | None, judged: float | None) -> float | None:
    """The score with the judge's part. None until both parts are known."""
    if judged is None or task.grading_type == "automated":
        return None
    if task.grading_type == "llm_judge":
        return judged
    if automated is None and task.grader:
        return None
    automated_weight, judge_weight = task.weights
    total = (automated or 0.0) * automated_weight + judged * judge_weight
    return total / (automated_weight + judge_weight)


def oddities(scores: Mapping[str, Any]) -> list[str]:
    """A sentence for each value that is no ordinary score."""
    numbers, found = numeric(scores), []
    for key, value in scores.items():
        if key in numbers and not math.isfinite(numbers[key]):
            found.append(f"{key} is {shown(value)}, which is no score. JSON has null for it.")
        elif key in numbers and value < 0:
            found.append(f"{key} is negative: {value:g}.")
        elif key == OVERALL and key not in numbers:
            given = json.dumps(strict_json(value), ensure_ascii=False)[:60]
            found.append(f"{key} is {given}, not a number, so the score is the mean of the others.")
        elif _spells_a_number(value) and OVERALL not in numbers:
            found.append(f'{key} is the text "{value}", not a number, so the mean leaves it out.')
    return found


def shown(value: object) -> str:
    """A key's value on one line."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return {"nan": "NaN", "inf": "infinity", "-inf": "-infinity"}[str(value)]
        rounded = f"{value:.2f}"
        # Short of full marks must never read as full marks.
        return "0.99" if rounded == "1.00" and value < 1 else rounded
    if isinstance(value, str):
        return f'"{value}"' if _spells_a_number(value) else " ".join(value.split())
    return json.dumps(value, ensure_ascii=False)


def strict_json(value: Any) -> Any:
    """The same value with null for NaN and infinity, which JSON lacks."""
    if isinstance(value, Mapping):
        return {key: strict_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _float(value: float) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _spells_a_number(value: object) -> bool:
    return isinstance(value, str) and value.strip(" -").replace(".", "", 1).isdecimal()
