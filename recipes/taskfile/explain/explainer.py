"""Explains a grader's short keys from a second, traced run."""

from collections.abc import Callable
from typing import Any

from recipes.taskfile.explain.analysis import Analysis
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.runner.result import Graded


def explain(task: Task, graded: Graded, rerun: Callable[[dict[str, Any]], Graded]) -> Analysis:
    """`rerun(options)` is a traced run on the same work as `graded`."""
    return Analysis(withheld="This grader has not been traced.")
