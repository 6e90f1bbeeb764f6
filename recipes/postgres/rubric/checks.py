"""The checks. Each reads its file exactly as the grader does."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Callable, Sequence
from functools import partial

from recipes.core.grading.results import Results
from recipes.core.grading.rubric import Check, Finding
from recipes.postgres import deliverables as task
from recipes.postgres.deliverables import BASELINE, OPTIMIZED, ViewGroup
from recipes.tools.capture.images import dimensions

BOM = "\ufeff"
UNREADABLE = (ValueError, RecursionError, csv.Error)


def _share(
    results: Results, names: Sequence[str], fault: Callable[[str], str], fix: str
) -> Finding:
    """The share of `names` that exist and have no fault."""
    missing = [name for name in names if not results.exists(name)]
    faults = [found for name in names if name not in missing and (found := fault(name))]
    good = len(names) - len(missing) - len(faults)
    # A near miss, such as a name in the wrong case, gets its own explanation.
    absent = [name for name in missing if not results.near_miss(name)]
    if len(absent) < 2:
        absent = []
    reasons = [f"{absent[0]} and {len(absent) - 1} more are missing"] if absent else []
    reasons += [results.why_missing(name) for name in missing if name not in absent] + faults
    more = f", and {len(reasons) - 3} more" if len(reasons) > 3 else ""
    reason = f"{'; '.join(reasons[:3])}{more}. {fix}"
    return Finding(good / len(names), reason, f"{good}/{len(names)}")


def _encoding_fault(results: Results, name: str) -> str:
    """What keeps the grader from reading a file that looks right in an editor."""
    data = results.data(name)
    if data is None:
        return f"{name} can't be read" if results.exists(name) else results.why_missing(name)
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return f"{name} is UTF-16 (save it as UTF-8)"
    if data.startswith(BOM.encode()):
        return f"{name} starts with a byte-order mark (save it as UTF-8 without one)"
    try:
        data.decode()
    except UnicodeDecodeError:
        return f"{name} is not UTF-8 (save it as UTF-8)"
    return ""


def logs(results: Results) -> Finding:
    names = (task.START_LOG, task.READY_TIME, task.SCHEMA_LOG)
    return _share(results, names, lambda name: "", "Start Postgres and load the schema.")


def baseline_plans(results: Results) -> Finding:
    def fault(name: str) -> str:
        try:
            plan = json.loads(results.text(name))
        except UNREADABLE:
            if not results.size(name):
                return f"{name} is empty"
            return _encoding_fault(results, name) or f"{name} is not JSON (psql needs -At)"
        return "" if isinstance(plan, list) and plan else f"{name} is not a non-empty JSON array"

    names = [BASELINE.plan(query) for query in task.GRADED_QUERIES]
    return _share(results, names, fault, "Capture the baselines.")


def _header_fault(results: Results, name: str, columns: Sequence[str]) -> str:
    first = results.text(name, "ignore").partition("\n")[0]
    lacking = ", ".join(column for column in columns if column not in first.split(","))
    if fault := _encoding_fault(results, name):
        return fault
    if re.search("[;\t|]", first):
        return f"{name} is not separated by commas"
    return f"the first line of {name} lacks {lacking} (case and spaces count)"


def baseline_times(results: Results) -> Finding:
    name = BASELINE.times
    try:
        table = csv.DictReader(io.StringIO(results.text(name)))
        rows = list(table)
    except UNREADABLE:
        return Finding(0.0, f"{_encoding_fault(results, name) or f'{name} is not CSV'}.")
    if not rows:
        fault = _encoding_fault(results, name) or f"{name} has no rows"
        return Finding(0.0, f"{fault}. Capture the baselines.")
    if not set(task.TIME_COLUMNS) <= set(table.fieldnames or ()):
        fault = _header_fault(results, name, task.TIME_COLUMNS)
        return Finding(0.5, f"{fault}. The first line must be {','.join(task.TIME_COLUMNS)}.")
    if len(rows) < 5:
        return Finding(0.5, f"{name} has {len(rows)} of 5 rows. Capture every query.")
    return Finding(1.0)


def statistics(name: str, column: str) -> Check:
    def check(results: Results) -> Finding:
        if not results.exists(name):
            return Finding(0.0, f"{results.why_missing(name)}. Sample the statistics.")
        if column in results.text(name, "ignore"):
            return Finding(1.0)
        fault = _encoding_fault(results, name) or f"{name} lacks the lower-case word {column}"
        return Finding(0.3, f"{fault}. Sample again, with the column headings.")

    return check


def optimization_plan(results: Results) -> Finding:
    name, fix = task.OPTIMIZATION_PLAN, "Find the bottleneck of each query."
    try:
        entries = list(json.loads(results.text(name)).get("queries", []))
    except UNREADABLE as error:
        fault = _encoding_fault(results, name) or f"{name} is not JSON ({error})"
        return Finding(0.0, f"{fault}. {fix}", "0/5")
    except (AttributeError, TypeError):
        return Finding(0.0, f'{name} must be an object with a "queries" array. {fix}', "0/5")
    lacking = [
        [field for field in task.ENTRY_FIELDS if not isinstance(entry, dict) or field not in entry]
        for entry in entries
    ]
    complete = min(5, lacking.count([]))
    gaps = (f"; entry {n} lacks {', '.join(each)}" for n, each in enumerate(lacking, 1) if each)
    reason = f'{name} has {complete} of 5 whole entries in "queries"{next(gaps, "")}. {fix}'
    return Finding(complete / 5.0, reason, f"{complete}/5")


def create_indexes(results: Results) -> Finding:
    name = task.INDEX_DDL
    text = results.text(name, "ignore")
    count = len(re.findall(r"CREATE\s+INDEX", text, re.I))
    fault = f"{name} has {count} of 3 CREATE INDEX statements"
    if re.search(r"CREATE\s+UNIQUE\s+INDEX", text, re.I):
        fault += " (the grader does not count CREATE UNIQUE INDEX)"
    elif not count:
        fault = _encoding_fault(results, name) or fault
    value = 1.0 if count >= 3 else 0.5 if count else 0.0
    return Finding(value, f"{fault}. Create the indexes.", f"{min(count, 3)}/3")


def optimized_plans(results: Results) -> Finding:
    def fault(name: str) -> str:
        try:
            if any(node in results.text(name) for node in task.INDEX_NODES):
                return ""
        except UNREADABLE:
            return _encoding_fault(results, name)
        return f"{name} has no index scan"

    names = [OPTIMIZED.plan(query) for query in task.GRADED_QUERIES]
    return _share(
        results, names, fault, "Give each query an index that it uses, and capture again."
    )


def _mean_time(results: Results, name: str) -> float | str:
    """The mean execution time, or why there is none."""
    column = "execution_time_ms"
    try:
        if rows := list(csv.DictReader(io.StringIO(results.text(name)))):
            return sum(float(row[column]) for row in rows) / len(rows)
        return _encoding_fault(results, name) or f"{name} has no rows"
    except KeyError:
        return _header_fault(results, name, [column])
    except (*UNREADABLE, TypeError):
        odd = f"an {column} in {name} is not a plain number like 12.5"
        return _encoding_fault(results, name) or odd


def speedup(results: Results) -> Finding:
    before, after = (_mean_time(results, each.times) for each in (BASELINE, OPTIMIZED))
    if isinstance(after, str):
        return Finding(0.0, f"{after}. Capture again once the indexes exist.")
    if isinstance(before, str):
        return Finding(0.0, f"{before}. Capture the baselines.")
    gain = (before - after) / max(1.0, before)
    value = 1.0 if gain >= 0.5 else 0.4 if gain >= 0.3 else 0.15 if gain >= 0.1 else 0.0
    reason = (
        f"The mean went from {before:,.1f} to {after:,.1f} ms, {gain:.1%} faster; 50% is needed. "
        "Improve the slowest query's index, and capture again."
    )
    return Finding(value, reason, f"{gain:.0%}" if abs(gain) < 10 else "")


def report(results: Results) -> Finding:
    if not results.exists(task.REPORT):
        return Finding(0.0, f"{results.why_missing(task.REPORT)}. Write the report.")
    text = results.text(task.REPORT, "ignore")
    cited = len(re.findall(r"view_\d+", text))
    wanted = {
        f"350 characters (it has {len(text)})": len(text) >= 350,
        "a Markdown table": text.count("|") >= 8,
        f"three mentions of view_NN screenshots (it has {cited})": cited >= 3,
        'both "before" and "after" ("speedup" alone does not count)': "提速" in text
        or ("before" in text.lower() and "after" in text.lower()),
    }
    lacking = [what for what, met in wanted.items() if not met]
    if not lacking:
        return Finding(1.0)
    cause = f" {_encoding_fault(results, task.REPORT)}." if "\0" in text else ""
    value = 0.5 if len(text) >= 200 else 0.2
    return Finding(value, f"The report needs {'; '.join(lacking)}.{cause}")


def _short(name: str) -> str:
    return name[: len("view_00")]


def _image_fault(results: Results, name: str) -> str:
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
    return lambda results: _share(
        results, names, partial(_image_fault, results), "Take the screenshots."
    )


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
    real = sum(not _image_fault(results, name) for name in names)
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
    if _image_fault(results, after):
        return Finding(0.0)
    if fault := _image_fault(results, before):
        return Finding(0.0, f"There is nothing to compare it with: {fault}. Take that view.")
    if _md5(results, before) == _md5(results, after):
        return Finding(0.0, "view_10 is the same file as view_06. Observe the dashboard again.")
    return Finding(1.0)


def shown_to_judge(results: Results) -> list[str]:
    names = (*task.BEFORE_SCREENSHOTS, *task.AFTER_SCREENSHOTS)
    return [name for name in names if results.exists(name)][:4]
