"""The task files' own graders, as an oracle. Mark the tests that use it with `needs_shared`."""

import contextlib
import io
import json
import runpy
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytesseract

from tests.conftest import SHARED

TOOL = SHARED / "tools" / "reference-grade"
TASKS = {
    "pyspy": SHARED / "tasks" / "OPS_task_1_pyspy_flamegraph.md",
    "postgres": SHARED / "tasks" / "OPS_task_2_postgres_explain_pgadmin.md",
}

_image_to_string = pytesseract.image_to_string
_texts = {}


def _read_once(image):
    """The real tesseract, but only once for each picture."""
    key = Path(image.filename).read_bytes()
    if key not in _texts:
        _texts[key] = _image_to_string(image)
    return _texts[key]


def grade(task, workspace, verdicts=None):
    """The grader's scores. `task` is a recipe's name or a path; `verdicts` is a dict."""
    arguments = [str(TOOL), str(TASKS.get(task, task)), str(workspace)]
    with tempfile.NamedTemporaryFile("w") as file:
        if verdicts is not None:
            json.dump(verdicts, file)
            file.flush()
            arguments += ["--verdicts", file.name]
        with (
            mock.patch.object(sys, "argv", arguments),
            mock.patch.object(pytesseract, "image_to_string", _read_once),
            contextlib.redirect_stdout(io.StringIO()) as printed,
        ):
            try:
                runpy.run_path(str(TOOL))["main"]()
            finally:
                sys.modules.pop("_judge_helper", None)
    return json.loads(printed.getvalue())
