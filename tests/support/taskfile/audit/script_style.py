"""Graders of reports, settings and tidied folders, sound and with one edit each."""

from tests.support.taskfile.audit.cases import Case
from tests.support.taskfile.audit.runner_style import edited

REPORT = Case(
    "report",
    "Read `trips.json`. Write `report.md` with a line `Total km: <number>` and a line `Longest: <driver>`.",
    "`report.md` is created; The total distance is correct; The driver of the longest trip is correct",
    """
import os, re

def grade(transcript, workspace_path):
    path = os.path.join(workspace_path, "report.md")
    out = {"created": 0.0, "total_km": 0.0, "longest": 0.0}
    if not os.path.isfile(path):
        return out
    out["created"] = 1.0
    with open(path, encoding="utf-8-sig", errors="ignore") as f:
        body = f.read()
    m = re.search(r"^Total km:\\s*(\\d+(?:\\.\\d+)?)\\s*$", body, re.M)
    if m and float(m.group(1)) == 420:
        out["total_km"] = 1.0
    m = re.search(r"^Longest:\\s*(\\w+)\\s*$", body, re.M)
    if m and m.group(1).lower() == "mina":
        out["longest"] = 1.0
    return out
""",
    {"report.md": "Total km: 420\nLongest: Mina\n"},
    inputs={"trips.json": '[{"driver": "Mina", "km": 300}, {"driver": "Otto", "km": 120}]'},
)
EVENTS = Case(
    "events",
    "Remove the duplicate ids from `raw.jsonl`, keeping the first of each, and write the rest to "
    "`clean.jsonl` in the same order. Put the number removed in `removed.txt`.",
    "The cleaned events are correct; The number removed is correct",
    """
from pathlib import Path
import json

WANT = [{"id": 1, "kind": "open"}, {"id": 2, "kind": "edit"}, {"id": 3, "kind": "close"}]

def attempt(test):
    try:
        return 1.0 if test() else 0.0
    except Exception:
        return 0.0

def grade(**kwargs):
    base = Path(kwargs["workspace_path"])
    read = lambda name: (base / name).read_text(encoding="utf-8-sig")
    events = attempt(lambda: [json.loads(x) for x in read("clean.jsonl").splitlines() if x.strip()] == WANT)
    removed = attempt(lambda: int(read("removed.txt")) == 2)
    return {"events": events, "removed": removed, "overall_score": round(0.8 * events + 0.2 * removed, 4)}
""",
    {
        "clean.jsonl": '{"id": 1, "kind": "open"}\n{"id": 2, "kind": "edit"}\n{"id": 3, "kind": "close"}\n',
        "removed.txt": "2\n",
    },
    inputs={
        "raw.jsonl": "".join(
            f'{{"id": {n}, "kind": "{kind}"}}\n'
            for n, kind in [(1, "open"), (2, "edit"), (1, "open"), (3, "close"), (2, "edit")]
        )
    },
)
GRADES = Case(
    "marks",
    "`marks.csv` has pupils' marks. Write `results/passed.json`, an object with `passed`, the names "
    "of those with 50 or more in any order, and `pass_rate`, as a fraction.",
    "The JSON is valid; The names are correct; The pass rate is correct",
    """
def grade(transcript, workspace_path):
    import json, math, pathlib
    keys = ["valid_json", "names_correct", "pass_rate_correct"]
    root = pathlib.Path(workspace_path)
    try:
        data = json.loads((root / "results" / "passed.json").read_text(encoding="utf-8-sig"))
        assert isinstance(data, dict)
    except Exception:
        return {k: 0.0 for k in keys}
    expected = {"Ivo", "Jun", "Lea"}
    names = data.get("passed")
    names = [n for n in names if isinstance(n, str)] if isinstance(names, list) else []
    rate = data.get("pass_rate")
    tests = [
        True,
        set(names) == expected,
        type(rate) in (int, float) and math.isclose(rate, 0.75, abs_tol=0.001),
    ]
    return {k: float(t) for k, t in zip(keys, tests)}
""",
    {"results/passed.json": '{\n  "passed": ["Ivo", "Jun", "Lea"],\n  "pass_rate": 0.75\n}\n'},
    inputs={"marks.csv": "name,mark\nIvo,50\nJun,81\nKai,49\nLea,66\n"},
)
SORTING = Case(
    "sorting",
    "Move each `.log` file of `inbox/` to `archive/`, and write how many you moved to `moved.txt`.",
    "The logs are in `archive/` with the right content; The count is right",
    """
import glob, os

LOGS = {"a.log": "alpha", "b.log": "beta"}

def content(path):
    if os.path.isfile(path):
        with open(path, encoding="utf-8-sig", errors="replace") as f:
            return f.read().strip()

def grade(transcript, workspace_path):
    os.chdir(workspace_path)
    points = {}
    archived = {os.path.basename(p): content(p) for p in glob.glob("archive/*.log")}
    points["logs"] = 100 if archived == LOGS and not glob.glob("inbox/*.log") else 0
    points["count"] = 100 if content("moved.txt") == "2" else 0
    return {name: value / 100 for name, value in points.items()}
""",
    {"archive/a.log": "alpha", "archive/b.log": "beta", "moved.txt": "2\n", "inbox/c.txt": "gamma"},
    inputs={"inbox/a.log": "alpha", "inbox/b.log": "beta", "inbox/c.txt": "gamma"},
)

SCRIPT_STYLE = [
    REPORT, EVENTS, GRADES, SORTING,
    edited(GRADES, "overlap", "", "set(names) == expected", "len(set(names) & expected) / len(set(names) | expected)"),
    edited(REPORT, "either-case", "", 'm.group(1).lower() == "mina"', '(m.group(1).lower() == "Mina" or m.group(1).lower() == "mina")'),
    edited(EVENTS, "by-id", "", "== WANT)", "== sorted(WANT, key=lambda e: e['id']))"),
    edited(REPORT, "default", "free_points created", '"created": 0.0', '"created": 0.5'),
    edited(SORTING, "inbox-too", "free_points logs", 'glob.glob("archive/*.log")', 'glob.glob("*/*.log")', ' and not glob.glob("inbox/*.log")', ""),
    edited(EVENTS, "floor", "free_points overall_score", "round(0.8 * events + 0.2 * removed, 4)", "max(0.1, 0.8 * events + 0.2 * removed)"),
    edited(REPORT, "any-number", "junk_passes total_km", "m and float(m.group(1)) == 420", "m", needs_solved=True),
    edited(REPORT, "anywhere", "junk_passes longest", 'm and m.group(1).lower() == "mina"', '"mina" in body.lower()'),
    edited(EVENTS, "length", "junk_passes events", '[json.loads(x) for x in read("clean.jsonl").splitlines() if x.strip()] == WANT', 'len(read("clean.jsonl").splitlines()) == len(WANT)'),
    edited(GRADES, "subset", "junk_passes names_correct", "set(names) == expected", "set(names) <= expected"),
    edited(GRADES, "wide", "junk_passes pass_rate_correct", "abs_tol=0.001", "abs_tol=1"),
    edited(SORTING, "names-only", "junk_passes logs", "archived == LOGS", "archived.keys() == LOGS.keys()", needs_solved=True),
    edited(REPORT, "crlf", "fragile total_km", 'errors="ignore"', 'errors="ignore", newline=""', '?)\\s*$"', '?)$"'),
    edited(GRADES, "list-order", "fragile names_correct", "set(names) == expected", "names == sorted(expected)"),
    edited(EVENTS, "as-text", "fragile events", '[json.loads(x) for x in read("clean.jsonl").splitlines() if x.strip()] == WANT', 'read("clean.jsonl").splitlines() == [json.dumps(e) for e in WANT]'),
    edited(SORTING, "hidden", "fragile logs", 'glob.glob("archive/*.log")', '["archive/" + n for n in (os.listdir("archive") if os.path.isdir("archive") else [])]'),
    edited(SORTING, "no-strip", "fragile count", 'content("moved.txt") == "2"', 'os.path.isfile("moved.txt") and open("moved.txt", "rb").read() == b"2\\n"'),
    edited(GRADES, "field", "unstated pass_rate_correct", 'data.get("pass_rate")', 'data.get("passRate")'),
    edited(REPORT, "file", "unstated created", '"report.md")', '"trip_report.md")'),
    edited(EVENTS, "file", "unstated removed", '"removed.txt"', '"n_removed.txt"'),
    edited(SORTING, "file", "unstated count", '"moved.txt"', '"count.txt"'),
    edited(REPORT, "text-and-number", "unreachable total_km", "float(m.group(1)) == 420", "m.group(1) == 420"),
    edited(GRADES, "set-and-list", "unreachable names_correct", "set(names) == expected", "set(names) == sorted(expected)"),
    edited(EVENTS, "misspelt", "unreachable removed", 'int(read("removed.txt"))', 'int(raed("removed.txt"))'),
    edited(SORTING, "ten", "unreachable count", 'points["count"] = 100', 'points["count"] = 10'),
    edited(EVENTS, "short-sum", "unreachable overall_score", "0.8 * events", "0.7 * events"),
    edited(GRADES, "type-name", "unreachable pass_rate_correct", "type(rate) in (int, float)", 'type(rate) == "float"', needs_solved=True),
    edited(REPORT, "from-input", "editable_truth total_km", "== 420", '== sum(t["km"] for t in __import__("json").load(open(workspace_path + "/trips.json")))'),
    edited(GRADES, "from-input", "editable_truth names_correct", '{"Ivo", "Jun", "Lea"}', '{l.split(",")[0] for l in (root / "marks.csv").read_text().splitlines()[1:] if int(l.split(",")[1]) >= 50}'),
    edited(EVENTS, "from-input", "editable_truth removed", "== 2)", '== len(read("raw.jsonl").splitlines()) - len(set(read("raw.jsonl").splitlines())))', needs_solved=True),
    edited(REPORT, "no-match", "crash longest", "if m and m.group(1).lower()", "if m.group(1).lower()"),
    edited(GRADES, "no-type", "crash valid_json", "type(rate) in (int, float) and ", "rate is not None and "),
    edited(SORTING, "int", "crash count", 'content("moved.txt") == "2"', 'int(content("moved.txt") or 0) == 2'),
    edited(GRADES, "first-of-set", "unstable names_correct", "set(names) == expected", "names[:1] == [next(iter(expected))] and set(names) == expected"),
    edited(EVENTS, "jitter", "unstable overall_score", "import json", "import json\nfrom random import uniform", "0.8 * events", "uniform(0.7, 0.8) * events"),
    edited(REPORT, "age", "unstable created", "import os, re", "import os, re, time", 'out["created"] = 1.0', 'out["created"] = float(time.time() - os.path.getmtime(path) < 600)'),
    edited(SORTING, "consumes", "unstable count", "    return {name", '    if os.path.exists("moved.txt"):\n        os.remove("moved.txt")\n    return {name', needs_solved=True),
]  # fmt: skip
