"""A task with its right work, and what an audit should find."""

import json
import textwrap
from dataclasses import dataclass, field

from recipes.taskfile.audit.auditor import audit_task
from recipes.taskfile.reading.reader import read_task
from tests.support.taskfile.task_files import write

HELPERS = """\
import csv, hashlib, io, json, math, os, random, re, subprocess, sys, time
from pathlib import Path

def text(root, name):
    file = Path(root, name)
    return file.read_text(encoding="utf-8-sig") if file.is_file() else ""

def load(root, name, kind=dict):
    try:
        value = json.loads(text(root, name))
    except ValueError:
        return kind()
    return value if isinstance(value, kind) else kind()

def table(root, name):
    return list(csv.DictReader(io.StringIO(text(root, name)), restval="", restkey="more"))

def said(transcript):
    parts = (part for event in transcript for part in event["message"]["content"])
    return " ".join(part.get("text", "") for part in parts)

def grade(transcript, workspace_path):
    w = workspace_path
"""


@dataclass(frozen=True)
class Case:
    name: str
    prompt: str
    criteria: str
    """Separated by semicolons."""
    body: str
    """Of grade(), or a whole module that defines it."""
    solved: dict
    flaw: str = ""
    """`kind key`. Empty for a sound grader."""
    inputs: dict = field(default_factory=dict)
    reply: str = ""
    needs_solved: bool = False

    def __str__(self):
        return self.name

    def write(self, folder):
        files = [{"path": name, "content": text} for name, text in self.inputs.items()]
        criteria = "".join(f"- [ ] {each.strip()}\n" for each in self.criteria.split(";"))
        code = textwrap.dedent(self.body).strip()
        if "def grade(" not in code:
            code = HELPERS + textwrap.indent(code, "    ")
        text = f"---\nid: {self.name}\nworkspace_files: {json.dumps(files)}\n---\n"
        text += f"## Prompt\n{self.prompt}\n## Grading Criteria\n{criteria}"
        text += f"## Automated Checks\n```python\n{code}\n```\n"
        return write(folder, {f"{self.name}.md": text}) / f"{self.name}.md"

    def audit(self, folder, with_solved, worker=None):
        task = read_task(self.write(folder))
        if not with_solved:
            return audit_task(task, worker=worker)
        (solved := folder / f"{self.name}-solved").mkdir(exist_ok=True)
        return audit_task(task, write(solved, self.solved), reply=self.reply, worker=worker)


SALES = {"sales.csv": "region,amount\nnorth,40\nsouth,15\nnorth,85\neast,12\n"}
ASK_TOTAL = "Add up the amounts in `sales.csv`. Write `answer.json` with the field `total`."
TOTAL = {"answer.json": '{"total": 152}'}
ASK_REGIONS = "From `sales.csv`, write `regions.csv` with the columns `region` and `sum`."
REGIONS = {"regions.csv": "region,sum\neast,12\nnorth,125\nsouth,15\n"}
SUMS = '{"east": "12", "north": "125", "south": "15"}'
ASK_TOP = "Which region of `sales.csv` sold most? Write its name to `top.txt`."
TOP = {"top.txt": "north\n"}


def total(name, body, flaw="", criteria="The total is right", **more):
    return Case(
        name,
        more.pop("prompt", ASK_TOTAL),
        criteria,
        body,
        more.pop("solved", TOTAL),
        flaw,
        SALES,
        **more,
    )


def regions(name, body, flaw="", criteria="Each region's sum is right", **more):
    body = f"want = {SUMS}\n{textwrap.dedent(body).strip()}"
    return Case(
        name,
        more.pop("prompt", ASK_REGIONS),
        criteria,
        body,
        more.pop("solved", REGIONS),
        flaw,
        SALES,
        **more,
    )


def top(name, body, flaw="", criteria="The top region is right", **more):
    return Case(
        name,
        more.pop("prompt", ASK_TOP),
        criteria,
        body,
        more.pop("solved", TOP),
        flaw,
        SALES,
        **more,
    )
