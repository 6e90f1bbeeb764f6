"""Turning what a run reported into scores, or into a failure in words."""

import json
import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from recipes.core.system.files import MB
from recipes.core.workspace.workspace import TASK_WORKSPACE
from recipes.taskfile.runner.child.chat import KEY, MODEL, URL
from recipes.taskfile.runner.child.judge_helper import NAME as JUDGE_HELPER
from recipes.taskfile.runner.limits import Limits, how_to_set
from recipes.taskfile.runner.process import MESSAGE_LIMIT, Message, Run
from recipes.taskfile.runner.result import Failure, Graded
from recipes.taskfile.runner.sandbox import Sandbox

RESULT_LIMIT = MB
PACKAGES = {
    "PIL": "pillow", "PyPDF2": "PyPDF2", "bs4": "beautifulsoup4", "cv2": "opencv-python-headless",
    "docx": "python-docx", "fitz": "pymupdf", "lxml": "lxml", "numpy": "numpy",
    "openpyxl": "openpyxl", "pandas": "pandas", "pptx": "python-pptx", "pymupdf": "pymupdf",
    "pypdf": "pypdf", "requests": "requests", "scipy": "scipy", "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}  # fmt: skip


def graded(run: Run, file_name: str, folder: Path, sandbox: Sandbox, limits: Limits) -> Graded:
    """The private copy's path becomes `folder`, wherever it is mentioned."""
    real = _replacer(sandbox.workspace, str(folder))
    ending = run.ending
    lacking = set(ending.get("lacking", ()))
    result = Graded(
        judge_missing=JUDGE_HELPER in lacking or bool(ending.get("wanted_judge")),
        missing_modules=tuple(sorted(lacking - {JUDGE_HELPER})),
        stdout=real(run.stdout.text()),
        stderr=real(run.stderr.text()),
        seconds=run.seconds,
        trace=_in_all_text(ending.get("trace"), real),
    )
    if failure := _failure(run, file_name, limits):
        failure = replace(failure, text=real(failure.text), message=real(failure.message))
        return replace(result, failure=failure)
    # A key is a name, and stays what the benchmark's runner would see.
    usual = _replacer(sandbox.workspace, str(TASK_WORKSPACE))
    scores = {usual(key): _in_all_text(each, real) for key, each in ending["returned"].items()}
    warnings = []
    if missing := result.missing_modules:
        warnings.append(
            f"grade() went on without the module {', '.join(missing)}, so its score may differ. "
            + _how_to_install(missing, limits)
        )
    if sandbox.isolated and (hosts := sorted(set(ending["hosts"]))):
        warnings.append(
            f"grade() tried to reach {', '.join(hosts[:3])}, but its sandbox has no network, so "
            f"its score may differ. {how_to_set('sandbox = false', 'allow that')}"
        )
    return replace(result, scores=scores, warnings=tuple(warnings))


def needs_judge_variables(failure: Failure | None) -> bool:
    if not failure or failure.exception != "KeyError":
        return False
    return failure.message.strip("'") in (URL, KEY, MODEL)


def _replacer(old: str, new: str) -> Callable[[str], str]:
    """`new` may itself contain `old`, and is then left as it is."""
    kept = f"{re.escape(new)}|" if old in new else ""
    pattern = re.compile(rf"{kept}(?<![\w.-]){re.escape(old)}(?![\w-])")
    return lambda text: pattern.sub(lambda _: new, text) if old in text else text


def _in_all_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [_in_all_text(each, change) for each in value]
    if isinstance(value, dict):
        return {change(key): _in_all_text(each, change) for key, each in value.items()}
    return value


def _failure(run: Run, file_name: str, limits: Limits) -> Failure | None:
    ending = run.ending
    if run.stopped_for == "time":
        cause = f"grade() timed out: it was stopped after {limits.timeout:g} s."
        return Failure(f"{cause} {how_to_set('timeout')}", timed_out=True)
    if run.stopped_for == "memory" or ending.get("raised") == "MemoryError":
        cause = f"grade() ran out of memory: the limit is {limits.memory_mb:g} MB."
        return Failure(f"{cause} {how_to_set('memory_mb')}", out_of_memory=True)
    if run.stopped_for == "size":
        return Failure(f"grade() sent more than the limit of {MESSAGE_LIMIT // MB} MB.")
    if "raised" in ending:
        return _raised(ending, file_name, limits)
    if "returned" not in ending:
        return Failure(f"grade() ended without a result ({_how_it_ended(run.status)}).")
    if len(json.dumps(scores := ending["returned"])) > RESULT_LIMIT:
        return Failure(f"grade() returned more than the limit of {RESULT_LIMIT // MB} MB.")
    if not isinstance(scores, dict):
        return Failure(f"grade() returned {scores!r:.60} in place of a dict of scores.")
    return None


def _raised(ending: Message, file_name: str, limits: Limits) -> Failure:
    kind, message, line, module = (ending[key] for key in ("raised", "message", "line", "module"))
    where = f" on line {line} of {file_name}" if line else ""
    if callers := ", ".join(map(str, ending["callers"])):
        where += f" (called from line {callers})"
    if module == JUDGE_HELPER:
        text = (
            f"grade() needs a judge: it imports {JUDGE_HELPER}{where}. "
            "Ask one (j in the console, or --judge), or pass --verdicts."
        )
        module = ""
    elif module:
        text = f"grade() lacks a module{where}: {message}. {_how_to_install((module,), limits)}"
    else:
        text = f"grade() raised {kind}{where}: {message}".rstrip(": .") + "."
    return Failure(" ".join(text.split("\n")), kind, message, line, missing_module=module)


def _how_it_ended(status: int | None) -> str:
    if status is None:
        return "the process that ran it was stopped"
    return f"exit status {status}" if status >= 0 else f"signal {-status}"


def _how_to_install(modules: tuple[str, ...], limits: Limits) -> str:
    """A package is named only where it is known: a guessed name could install anything."""
    other_python = how_to_set("python", "use a Python that has it")
    packages = sorted({PACKAGES[module] for module in modules if module in PACKAGES})
    if not packages:
        return other_python
    command = [sys.executable, "-m", "uv", "pip", "install", "--python", limits.python, *packages]
    return f"Install it with `{shlex.join(command)}`."
