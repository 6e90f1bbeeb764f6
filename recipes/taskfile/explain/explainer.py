"""Explains a grader's short keys from a second, traced run."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from recipes.core.grading.explanation import Explanation
from recipes.taskfile.explain.analysis import Analysis, KeySource, LookedFor, ScoreCap
from recipes.taskfile.reading.inputs import inside_workspace
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.runner.result import Graded
from recipes.taskfile.workspace.sources import find_sources

OVERALL = "overall_score"
LENGTH = 400
SPOILER = re.compile("\ue000([^\ue001]*)\ue001")
"""The tracer encloses each wanted value in these private-use characters."""
HIDDEN = "[hidden]"
GAIN_SECONDS = 0.4
INPUT_LIMIT = 50
INPUT_LENGTH = 100_000
HOW_TO_REPLY = "The grader reads the reply: type it in the reply box, or pass --reply FILE."


def explain(task: Task, graded: Graded, rerun: Callable[[dict[str, Any]], Graded]) -> Analysis:
    """`rerun(options)` is a traced run on the same work as `graded`."""
    if graded.failure:
        return Analysis(withheld="The grader gave no scores to explain.")
    options = {"given": _given(task), "gain_seconds": GAIN_SECONDS + graded.seconds}
    traced = rerun(options)
    if not _doubt(graded, traced) and (focus := traced.trace.get("focus")):
        # Something rare happened deep in a long loop, where the first run recorded little.
        again = rerun({**options, "focus": focus, "gain_seconds": GAIN_SECONDS})
        traced = traced if _doubt(graded, again) else again
    if doubt := _doubt(graded, traced):
        return Analysis(withheld=doubt)
    try:
        return _analysis(task, _numbers(graded.scores), traced.trace)
    except (AttributeError, KeyError, TypeError, ValueError):  # the grader shares its process
        return Analysis(withheld="The traced run's report could not be read.")


def _given(task: Task) -> list[str]:
    inputs = (inside_workspace(each.destination) for each in task.inputs)
    return ["gt", *filter(None, inputs), *(path for _, path in task.grading_files)]


def _numbers(scores: Mapping[str, Any]) -> dict[str, float]:
    return {key: value for key, value in scores.items() if isinstance(value, (int, float))}


def _doubt(graded: Graded, traced: Graded) -> str:
    """Why the traced run can't speak for the real one, if it can't."""
    if traced.failure or not isinstance(traced.trace, dict):
        return "The grader did not finish when it was traced, so its scores are not explained."
    real, second = _numbers(graded.scores), _numbers(traced.scores)
    for key in {**real, **second}:
        first, other = real.get(key), second.get(key)
        if first != other and repr(first) != repr(other):  # NaN differs from itself
            return (
                f"A second run of the grader scored {key} {other}, not {first}, "
                "so its explanations are withheld."
            )
    return ""


def _analysis(task: Task, scores: dict[str, float], report: dict[str, Any]) -> Analysis:
    keys = {key: entry for key, entry in report.get("keys", {}).items() if key in scores}
    explained = [key for key in scores if "explanation" in keys.get(key, ())]
    caps = keys.get(OVERALL, {}).get("explanation", {}).get("caps", ())
    return Analysis(
        explanations={key: _explanation(task, key, keys[key], scores) for key in explained},
        looked_for=tuple(LookedFor(**each) for each in report.get("looked_for", ())),
        reads_reply=bool(report.get("reads_reply")),
        judge_keys=frozenset(key for key, entry in keys.items() if entry.get("judge")),
        tool_call_keys=frozenset(key for key, entry in keys.items() if entry.get("tools")),
        caps=tuple(
            ScoreCap(before, limit, SPOILER.sub(HIDDEN, condition), line)
            for before, limit, condition, line in caps
        ),
        sources={key: _source(entry) for key, entry in keys.items()},
    )


def _source(entry: dict[str, Any]) -> KeySource:
    return KeySource(
        int(entry["line"]),
        tuple(entry.get("files", ())),
        tuple((line, text, outcome) for line, text, outcome in entry.get("conditions", ())),
        tuple(entry.get("names", ())),
        bool(entry.get("checks_content")),
    )


def _explanation(
    task: Task, key: str, entry: dict[str, Any], scores: dict[str, float]
) -> Explanation:
    found = entry["explanation"]
    text = SPOILER.sub(r"\1", found["text"])[:LENGTH]
    notes = [f'The prompt never mentions "{name}".' for name in _unstated(task, found)]
    if entry.get("reply") and "--reply" not in text:
        notes.append(HOW_TO_REPLY)
    values = found.get("values", ())
    return Explanation(
        key=key,
        line=int(found["line"]),
        text=text,
        files=tuple(found.get("files", ())),
        spoiler_free=SPOILER.sub(HIDDEN, found["text"]),
        gain=_gain(key, found, scores),
        values=tuple((line, column, shown) for line, column, shown, _ in values),
        notes=tuple(notes),
        spoiler_free_values=tuple(
            (line, column, HIDDEN if is_wanted else shown)
            for line, column, shown, is_wanted in values
        ),
    )


def _unstated(task: Task, found: dict[str, Any]) -> list[str]:
    """The names that the grader needs and that neither the prompt nor an input gives."""
    names = list(found.get("names", ()))
    for text in _told(task):
        names = [name for name in names if name.lower() not in text.lower()]
        if not names:
            break
    return names[:3]


def _told(task: Task) -> Iterator[str]:
    """What the solver can read: the prompt, the inputs' names, and the start of each input."""
    yield task.all_prompts
    files = find_sources(task).files
    yield "\n".join([*files, *(each.destination for each in task.inputs)])
    for source in islice(files.values(), INPUT_LIMIT):
        if isinstance(source, bytes):
            yield source.decode(errors="replace")
        else:
            with suppress(OSError), source.open(encoding="utf-8", errors="replace") as file:
                yield file.read(INPUT_LENGTH)


def _gain(key: str, found: dict[str, Any], scores: dict[str, float]) -> float | None:
    if key == OVERALL:
        return None
    gain = found.get("gain") if OVERALL in scores else (1 - scores[key]) / len(scores)
    return gain if isinstance(gain, (int, float)) and math.isfinite(gain) else None
