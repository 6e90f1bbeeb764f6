"""Explains the tests' own graders in this process, with no child."""

import json
import textwrap
from pathlib import Path

from recipes.taskfile.explain import tracer
from recipes.taskfile.explain.explainer import explain
from recipes.taskfile.reading.reader import parse_task
from recipes.taskfile.runner.result import Graded
from tests.support.taskfile.task_files import write

FILE = "<task file>"
IMPORTS = "import csv, json, math, os, re, subprocess, sys; from pathlib import Path"


def reply(text):
    content = [{"type": "text", "text": text}]
    return [{"type": "message", "message": {"role": "assistant", "content": content}}]


def task_of(body, prompt="Do it.", inputs=()):
    """`body` is that of grade(), in which `root` is the workspace. It starts on line 12."""
    code = f"{IMPORTS}\ndef grade(transcript, workspace_path):\n    root = Path(workspace_path)\n"
    code += textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    text = f"---\nid: mine\nworkspace_files: {json.dumps(list(inputs))}\n---\n## Prompt\n{prompt}\n"
    return parse_task(f"{text}## Automated Checks\n```python\n{code}\n```\n", Path("task.md"))


def graded(task, folder, transcript=(), options=None):
    code = "\n" * (task.grader.line - 1) + task.grader.text
    namespace = {"__name__": __name__}

    def call():
        return namespace["grade"](list(transcript), str(folder))

    if options is None:
        exec(compile(code, FILE, "exec"), namespace)
        return Graded(call())
    scores, report = tracer.run(code, FILE, namespace, call, str(folder), options)
    assert not report["faults"], report["faults"]
    return Graded(scores, trace=json.loads(json.dumps(report, allow_nan=False)))


def analysed(folder, body, files=None, transcript=(), **about):
    task = task_of(body, **about)
    write(folder, files or {})
    real = graded(task, folder, transcript)
    return explain(task, real, lambda options: graded(task, folder, transcript, options))
