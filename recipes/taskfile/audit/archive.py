"""Getting the search into a grader's sandbox, and its report back.

The search runs as a grader would: a short `grade()` imports it from an archive, which is added to
the private copy of the workspace and removed from it at once.
"""

import base64
import importlib.util
import io
import json
import marshal
import zipfile
import zlib
from dataclasses import replace
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.sections import Code

PACKAGE = Path(__file__).with_name("search")
NAME = ".opsconsole-search.zip"
UNCHECKED_BYTECODE = b"\1\0\0\0" + bytes(8)
REPORT_LIMIT = 256 * 1024 * 1024
LOADER = f"""
import os, sys

def grade(transcript, workspace_path):
    archive = os.path.join(workspace_path, {NAME!r})
    sys.path.insert(0, archive)
    from opsconsole_search.main import search
    from opsconsole_child.grading import call_with
    sys.path.remove(archive)
    os.remove(archive)
    order = transcript[0]
    order["code"] = order["code"].replace("/tmp_" + "workspace", workspace_path)
    return search(order, workspace_path, call_with)
"""


@cache
def archive_bytes() -> bytes:
    """With bytecode beside the source, which another version of Python passes over."""
    with zipfile.ZipFile(made := io.BytesIO(), "w") as archive:
        for file in sorted(PACKAGE.rglob("*.py")):
            name = f"opsconsole_search/{file.relative_to(PACKAGE).as_posix()}"
            code = marshal.dumps(SourceFileLoader(name, str(file)).get_code(name))
            archive.writestr(name, file.read_bytes())
            archive.writestr(f"{name}c", importlib.util.MAGIC_NUMBER + UNCHECKED_BYTECODE + code)
    return made.getvalue()


def searching(task: Task, archive: Path) -> Task:
    """The task with the search in place of its grader."""
    files = (*task.grading_files, (archive, NAME))
    return replace(task, grader=Code(LOADER, 1), grading_files=files)


def unpacked(text: str) -> dict[str, Any]:
    whole = zlib.decompressobj().decompress(base64.b64decode(text), REPORT_LIMIT)
    written, contents = json.loads(whole)
    report: dict[str, Any] = json.loads(written)
    files = [each.encode("latin-1") for each in contents]
    for lead in report["leads"]:
        for part in lead.keys() & {"work", "contrast"}:
            lead[part] = {
                name: None if at is None else files[at] for name, at in lead[part].items()
            }
    return report
