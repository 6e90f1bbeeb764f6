"""A wrong number is told where the check goes through callbacks, libraries or the solver's code."""

import json
import textwrap

import pytest

from recipes.taskfile.explain.explainer import explain
from recipes.taskfile.reading.reader import parse_task
from tests.support.taskfile.explaining import analysed, graded
from tests.support.taskfile.task_files import write

NAME = "A customer with a name that is far too long to be shown whole"
FILES = {
    "out.json": json.dumps({"count": 12, "total": 4417}),
    "out.csv": "id,amount\nj,31\nk,4417\n",
    "out.ini": "[shop]\ntotal = 4417\n",
    "out.txt": "".join(f"item {n} costs {n}\n" for n in range(9)) + "total 4417\n",
    "report.md": "In 2024, 4100 people bought 4300 things in 4000 visits to 12 shops, for 4417.\n",
    "shop.py": "def total(year):\n    return 4417\n",
    "gt/truth.json": json.dumps({"count": 12, "total": 4250}),
}
READ = f"""
data = json.loads((root / "out.json").read_text())
rows = list(csv.DictReader((root / "out.csv").open()))
numbers = [int(n) for n in re.findall("[0-9]+", (root / "report.md").read_text())]
WANT, NAME = {{"count": 12, "total": 4250}}, "{NAME}"
"""
STYLES = {
    "property": """
        class Checks:
            def __init__(self):
                self.results = [("k", data["total"] == 4250)]
            @property
            def scores(self):
                return {key: float(ok) for key, ok in self.results}
        return Checks().scores
    """,
    "method by name": """
        class Checks:
            def total(self):
                return data["total"] == 4250
        return {"k": 1.0 if getattr(Checks(), "total")() else 0.0}
    """,
    "decorator": """
        def safe(check):
            def wrapper(*given):
                return float(check(*given))
            return wrapper
        @safe
        def total(found):
            return found["total"] == 4250
        return {"k": total(data)}
    """,
    "default afterwards": """
        scores = {}
        for row in rows:
            if int(row["amount"]) == {"j": 30, "k": 4250}[row["id"]]:
                scores[row["id"]] = 1.0
        scores.setdefault("k", 0.0)
        return scores
    """,
    "filter over zip": """
        wrong = list(filter(lambda p: p[0] != p[1], zip(list(data.values()), [12, 4250])))
        return {"k": 0.0 if wrong else 1.0}
    """,
    "recursion through map": """
        def same(a, b):
            if isinstance(b, list):
                return all(map(same, a, b))
            return a == b
        truth = json.loads((root / "gt/truth.json").read_text())
        return {"k": same([[data["total"]]], [[truth["total"]]])}
    """,
    "reduce": """
        from functools import reduce
        return {"k": reduce(lambda ok, name: ok and data[name] == WANT[name], WANT, True)}
    """,
    "coroutines": """
        import asyncio
        async def check():
            return "k", float(data["total"] == 4250)
        async def every():
            return await asyncio.gather(check())
        return dict(asyncio.run(every()))
    """,
    "threads": """
        from concurrent.futures import ThreadPoolExecutor
        def check(name):
            return 1.0 if data[name] == WANT[name] else 0.0
        with ThreadPoolExecutor(1) as pool:
            return dict(zip(["j", "k"], pool.map(check, list(WANT))))
    """,
    "operator": 'from operator import eq as same\nreturn {"k": same(data["total"], 4250)}',
    "range": 'return {"k": data["total"] in range(4250, 4260)}',
    "counters": """
        from collections import Counter
        return {"k": not Counter(data) - Counter(WANT)}
    """,
    "library assertion": """
        import unittest
        try:
            unittest.TestCase().assertAlmostEqual(data["total"], 4250)
        except AssertionError:
            return {"k": 0}
        return {"k": 1}
    """,
    "message of an assertion": """
        try:
            assert data["total"] == 4250, "expected 4250"
        except AssertionError:
            return {"k": 0}
        return {"k": 1}
    """,
    "parser": """
        import configparser
        settings = configparser.ConfigParser()
        settings.read(root / "out.ini")
        return {"k": settings.getint("shop", "total") == 4250}
    """,
    "solver's module": """
        from importlib.util import module_from_spec, spec_from_file_location
        spec = spec_from_file_location("shop", root / "shop.py")
        shop = module_from_spec(spec)
        spec.loader.exec_module(shop)
        return {"k": shop.total(2024) == 4250}
    """,
    "exec": """
        names = {}
        exec((root / "shop.py").read_text(), names)
        return {"k": names["total"](2024) == 4250}
    """,
    "long text": """
        wanted = "".join(f"item {n} costs {n}\\n" for n in range(9)) + "total 4250\\n"
        return {"k": (root / "out.txt").read_text() == wanted}
    """,
    "long row": 'return {"k": (NAME, 4250) in {(NAME, int(row["amount"])) for row in rows}}',
    "any number": 'return {"k": any(abs(n - 4250) < 1 for n in numbers)}',
    "least error": 'return {"k": min(abs(n - 4250) for n in numbers) < 1}',
    "nearest number": 'return {"k": min(numbers, key=lambda n: abs(n - 4250)) == 4250}',
    "pattern": 'return {"k": bool(re.search("4 ?250", (root / "report.md").read_text()))}',
    "share": 'return {"k": abs(data["total"] / 100 - 42.5) < 0.01}',
    "trail that ends": """
        import queue
        marks = queue.Queue()
        marks.put(float(data["total"] == 4250))
        return {"k": marks.get()}
    """,
}


@pytest.mark.parametrize("style", STYLES)
def test_both_numbers_are_told_and_only_the_found_one_while_solving(tmp_path, style):
    found = analysed(tmp_path, READ + textwrap.dedent(STYLES[style]), FILES).explanations["k"]
    assert "4417" in found.text
    assert "4250" in found.text
    assert "4417" in found.spoiler_free
    assert "4250" not in f"{found.spoiler_free} {found.spoiler_free_values}"
    assert found.text.startswith("No file") == (style == "trail that ends")


def test_a_cap_and_an_error_do_not_give_the_answer_away(tmp_path):
    body = """
    error = abs(json.loads((root / "out.json").read_text())["total"] - 4250)
    total = 0.9
    if error ** 0.5 > 1 or error > 5:
        total = min(total, 0.3)
    return {"k": error + 1 < 2, "overall_score": total}
    """
    analysis = analysed(tmp_path, body, FILES)
    [cap] = analysis.caps
    assert "4250" in analysis.explanations["overall_score"].text
    assert "4250" not in cap.condition
    assert "168" in str(analysis.explanations["k"].values)
    assert "168" not in str(analysis.explanations["k"].spoiler_free_values)


def test_a_wrong_date_is_told_though_each_of_its_numbers_is_elsewhere(tmp_path):
    report = "The works began on 2024-08-06. They were meant to take 5 days, and ended 2024-09-05."
    body = 'return {"k": "2024-08-05" in (root / "a.md").read_text()}'
    assert '"2024-08-06"' in analysed(tmp_path, body, {"a.md": report}).explanations["k"].text


@pytest.mark.parametrize(("header", "is_noted"), [("seat,guest", False), ("seat,name", True)])
def test_a_name_in_a_copied_input_counts_as_mentioned(tmp_path, header, is_noted):
    write(tmp_path, {"assets/form.csv": header, "tasks/.keep": "", "work/out.json": '{"seat": 1}'})
    text = """
    ---
    id: seats
    workspace_files: [{source: form.csv, dest: form.csv}]
    ---
    ## Prompt
    Fill in out.json.
    ## Automated Checks
    ```python
    import json
    def grade(transcript, workspace_path):
        with open(workspace_path + "/out.json") as file:
            return {"k": "guest" in json.load(file)}
    ```
    """
    task = parse_task(textwrap.dedent(text).lstrip(), tmp_path / "tasks/seats.md")
    work = tmp_path / "work"
    analysis = explain(task, graded(task, work), lambda options: graded(task, work, (), options))
    assert bool(analysis.explanations["k"].notes) == is_noted


def test_neither_a_fallback_nor_another_keys_number_is_blamed(tmp_path):
    body = """
    data = json.loads((root / "out.json").read_text())
    scores = {"k": 0.0, "total": float(data["total"] == 4250), "share": data["count"] / 100}
    if data:
        if "count" in data:
            scores["k"] = 0.0
    else:
        scores["k"] = 1.0
    return scores
    """
    found = analysed(tmp_path, body, FILES).explanations
    assert found["k"].text == 'out.json has "count", which the grader rejects.'
    assert "4250" not in found["share"].text


def test_the_branch_around_a_first_value_is_not_blamed(tmp_path):
    body = """
    if (root / "out.txt").exists():
        score = 0.0
        if (root / "out.txt").read_text().isupper():
            score = 1.0
    return {"k": score}
    """
    assert "isupper" in analysed(tmp_path, body, FILES).explanations["k"].text
