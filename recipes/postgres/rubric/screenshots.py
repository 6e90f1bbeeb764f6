"""The checks on screenshots."""

import hashlib
from functools import partial

from recipes.core.grading.results import Results
from recipes.core.grading.rubric import Check, Finding
from recipes.postgres import deliverables as task
from recipes.postgres.deliverables import ViewGroup
from recipes.postgres.rubric.files import share
from recipes.tools.capture.images import dimensions


def _short(name: str) -> str:
    return name[: len("view_00")]


def _fault(results: Results, name: str) -> str:
    """Why the grader does not take this for a real screenshot."""
    if not results.exists(name):
        return results.why_missing(name)
    if (size := results.size(name)) < task.MIN_BYTES:
        return f"{_short(name)} has {size:,} bytes, under {task.MIN_BYTES:,}"
    if not (found := dimensions(results.data(name) or b"")):
        return f"{_short(name)} is not a readable image"
    if found[0] < task.MIN_SIZE[0] or found[1] < task.MIN_SIZE[1]:
        return "{} is {}×{}, under {}×{}".format(_short(name), *found, *task.MIN_SIZE)
    return ""


def _md5(results: Results, name: str) -> str | None:
    data = results.data(name)
    return None if data is None else hashlib.md5(data, usedforsecurity=False).hexdigest()


def present(*names: str) -> Check:
    return lambda results: share(results, names, partial(_fault, results), "Take the screenshots.")


def legible(views: ViewGroup) -> Check:
    def check(results: Results) -> Finding:
        hits = {n: sum(word in results.words(n) for word in views.words) for n in views.names}
        illegible = [name for name in views.names if hits[name] < views.hits]
        value = (len(views.names) - len(illegible)) / len(views.names)
        existing = [name for name in illegible if results.exists(name)]
        if not existing:
            return Finding(value)
        if not results.reader.available:
            return Finding(value, "Without tesseract no words are read: run `opsconsole doctor`.")
        if failed := [name for name in existing if name in results.ocr_failures]:
            return Finding(value, results.ocr_failures[failed[0]])
        if results.unread.intersection(existing):
            return Finding(value, "Reading the words in the screenshots…")
        examples = ", ".join(views.words[:4])
        return Finding(
            value,
            f"OCR finds too few words in {', '.join(map(_short, existing))}: "
            f"each needs {views.hits} such as {examples}. Retake with larger text.",
        )

    return check


def diversity(results: Results) -> Finding:
    names = task.PLAN_VIEWS.names
    real = sum(not _fault(results, name) for name in names)
    if not real:
        return Finding(0.0)
    by_content: dict[str, list[str]] = {}
    for name in names:
        if content := _md5(results, name):
            by_content.setdefault(content, []).append(_short(name))
    copies = "; ".join(", ".join(group) for group in by_content.values() if len(group) > 1)
    return Finding(len(by_content) / real, f"These are the same file: {copies}. Retake each view.")


def dashboard_changed(results: Results) -> Finding:
    before, after = task.ACTIVITY_BEFORE, task.ACTIVITY_AFTER
    if _fault(results, after):
        return Finding(0.0)
    if fault := _fault(results, before):
        return Finding(0.0, f"There is nothing to compare it with: {fault}. Take that view.")
    if _md5(results, before) == _md5(results, after):
        return Finding(0.0, "view_10 is the same file as view_06. Observe the dashboard again.")
    return Finding(1.0)


def shown_to_judge(results: Results) -> list[str]:
    names = (*task.BEFORE_SCREENSHOTS, *task.AFTER_SCREENSHOTS)
    return [name for name in names if results.exists(name)][:4]
