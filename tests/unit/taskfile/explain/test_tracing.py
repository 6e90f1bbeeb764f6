"""Tracing changes nothing that a grader does, and its log is bounded."""

import random

import pytest

from recipes.taskfile.explain.tracer.recording.recorder import EVENT_LIMIT, Recorder
from recipes.taskfile.explain.tracer.recording.rewrite import rewrite
from recipes.taskfile.explain.tracer.recording.syntax import Program
from tests.support.taskfile.explaining import graded, task_of

PRELUDE = """
log, x, y, table = [], 1, 2, {}
class Loud:
    def __init__(self, n): self.n = n
    def __bool__(self): log.append("bool"); return self.n % 2 == 0
    def __repr__(self): log.append("repr"); return "Loud"
    def __len__(self): log.append("len"); return 1
def note(n):
    log.append(n)
    return n
def bump(by=1):
    nonlocal y
    y = (y + by) % 7
    return y
def numbers(n):
    for i in range(n):
        log.append("next")
        yield i
"""
EXPRESSIONS = (
    "({e} + {e})",
    "({e} // {e})",
    "({e} < {e} <= {e})",
    "({e} and {e} or {e})",
    "(not Loud({e}))",
    "({e} if Loud({e}) or Loud({e}) else {e})",
    "any(Loud(i) for i in numbers(3))",
    "sum(i * {e} for i in numbers(2) if {e})",
    "[{e}, *numbers(2)][0:2][-1]",
    "len({{i: {e} for i in range(2)}})",
    "(lambda a, b={e}: a - b)({e})",
    "len(f'{{x:>{{y}}}}')",
    "table.get({e}, 0)",
    "bump(by={e})",
    "note({e})",
)
STATEMENTS = (
    "x = {e} % 9",
    "x, y = y, {e} % 5",
    "table[note({e})] = {e}",
    "x += (z := {e})",
    "if Loud({e}) and not Loud({e}):\n{s}\nelse:\n{s}",
    "for i in numbers(3):\n{s}\n    if {e}: continue\n    if {e}: break\nelse:\n{s}",
    "for j in range(450):\n    x = {e} % 9",
    "turns = 3\nwhile note(turns):\n    turns -= 1\n    if {e} > 3: break",
    "try:\n{s}\nexcept ZeroDivisionError:\n{s}\nfinally:\n    note(9)",
)


def expression(chance, depth):
    if depth == 0:
        return chance.choice(["x", "y", "0", "3", "note(1)"])
    return filled(chance.choice(EXPRESSIONS), chance, depth - 1)


def filled(form, chance, depth):
    while "{e}" in form:
        form = form.replace("{e}", expression(chance, chance.randint(0, depth)), 1)
    while "{s}" in form:
        inner = filled(chance.choice(STATEMENTS[:4]), chance, depth)
        form = form.replace("{s}", f"    {inner}", 1)
    return form


@pytest.mark.parametrize("seed", range(25))
def test_a_random_grader_does_the_same_when_traced(tmp_path, seed):
    chance = random.Random(seed)
    lines = "\n".join(filled(chance.choice(STATEMENTS), chance, 2) for _ in range(5))
    lines = lines.replace("{{", "{").replace("}}", "}").replace("\n", "\n    ")
    body = f"{PRELUDE}try:\n    {lines}\nexcept ZeroDivisionError:\n    x = 0\n"
    task = task_of(body + 'return {"x": x / 100, "y": y == 3, "log": log, "table": table}')
    assert graded(task, tmp_path, options={}).scores == graded(task, tmp_path).scores


def test_a_file_that_the_grader_drops_is_still_closed(tmp_path):
    task = task_of('open(root / "a", "w").write("abc")\nreturn {"n": len(open(root / "a").read())}')
    assert graded(task, tmp_path, options={}).scores == {"n": 3}


def test_long_loops_leave_a_bounded_log():
    code = "def f(n): return n % 3 == 0\nt = sum(f(i * j) for i in range(500) for j in range(400))"
    program, namespace = Program(code, "<long>"), {}
    recorder = Recorder(program, "long")
    recorder.install(namespace)
    exec(compile(rewrite(program), "<long>", "exec"), namespace)
    assert namespace["t"] == sum(i * j % 3 == 0 for i in range(500) for j in range(400))
    assert len(recorder.log) < EVENT_LIMIT + 1_000
