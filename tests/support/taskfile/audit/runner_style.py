"""Four more tasks, each with a sound grader from which flawed ones are made by small edits."""

from dataclasses import replace

from tests.support.taskfile.audit.cases import Case

LOANS = Case(
    "loans",
    "`loans.csv` lists library loans. Save `outputs/fines.csv` with the header `member,fine`: one row "
    "for each member who owes a fine, at 0.25 for each day late. Also save `outputs/summary.json` "
    "with `members_fined` and `largest_fine`.",
    "Both files exist; Every fine is correct; members_fined is correct; largest_fine is correct",
    """
def grade(transcript: list, workspace_path: str) -> dict:
    import csv, json
    from pathlib import Path

    ws = Path(workspace_path)
    out = ws / "outputs"
    EXPECTED = {"ana": 1.75, "cy": 3.0, "dee": 0.5}
    scores = dict.fromkeys(["files_exist", "fines_correct", "members_fined", "largest_fine"], 0.0)
    fines_file, summary_file = out / "fines.csv", out / "summary.json"
    if fines_file.exists() and summary_file.exists():
        scores["files_exist"] = 1.0
    try:
        with open(fines_file, newline="", encoding="utf-8-sig") as f:
            rows = list(csv.DictReader(f))
        got = {r["member"].strip(): float(r["fine"]) for r in rows}
    except Exception:
        rows, got = [], {}
    if len(rows) == len(EXPECTED) and all(abs(got.get(m, -9) - v) < 0.005 for m, v in EXPECTED.items()):
        scores["fines_correct"] = 1.0
    try:
        summary = json.loads(summary_file.read_bytes())
    except (OSError, ValueError):
        summary = {}
    if not isinstance(summary, dict):
        summary = {}
    scores["members_fined"] = 1.0 if summary.get("members_fined") == 3 else 0.0
    largest = summary.get("largest_fine")
    scores["largest_fine"] = 1.0 if isinstance(largest, (int, float)) and abs(largest - 3.0) < 0.005 else 0.0
    return scores
""",
    {
        "outputs/fines.csv": "member,fine\nana,1.75\ncy,3.00\ndee,0.50\n",
        "outputs/summary.json": '{"members_fined": 3, "largest_fine": 3.0}\n',
    },
    inputs={"loans.csv": "member,days_late\nana,7\nbo,0\ncy,12\ndee,2\n"},
)
HOSTS = Case(
    "hosts",
    "From `ping.log`, write `down.txt` with each host that timed out, one on a line, and "
    "`latency.json`, an object with `median_ms`, the median of the other hosts.",
    "The hosts that are down are right; The median is right",
    """
import json, os

CHECKS = []

def check(weight):
    def register(fn):
        CHECKS.append((fn.__name__, weight, fn))
        return fn
    return register

def slurp(root, name):
    with open(os.path.join(root, name), encoding="utf-8-sig") as fh:
        return fh.read()

@check(3)
def down_hosts(root):
    hosts = sorted(slurp(root, "down.txt").split())
    assert hosts == ["db2", "web3"], hosts

@check(1)
def median(root):
    value = json.loads(slurp(root, "latency.json"))["median_ms"]
    assert value == 31, value

def grade(transcript, workspace_path):
    result = {}
    for name, _, fn in CHECKS:
        try:
            fn(workspace_path)
            result[name] = 1.0
        except Exception:
            result[name] = 0.0
    result["overall_score"] = sum(w * result[n] for n, w, _ in CHECKS) / 4
    return result
""",
    {"down.txt": "web3\ndb2\n", "latency.json": '{"median_ms": 31}'},
    inputs={"ping.log": "web1 12\nweb2 31\nweb3 timeout\ndb1 44\ndb2 timeout\n"},
)
SLUG = Case(
    "slug",
    "Write `slug.py` with a function `slugify(title)` that lowers the case and joins the words "
    "with hyphens. `cases.json` has examples.",
    "`slug.py` is valid Python; slugify gives the correct results",
    """
import ast, json, subprocess, sys
from pathlib import Path

def grade(workspace_path, **_):
    root = Path(workspace_path)
    cases = [["Big Cat", "big-cat"], ["A  b C", "a-b-c"]]
    try:
        ast.parse((root / "slug.py").read_bytes())
    except (OSError, SyntaxError, ValueError):
        return {"valid_python": 0, "results_correct": 0}
    program = "import json, sys, slug; print(json.dumps([slug.slugify(t) for t in sys.argv[1:]]))"
    run = subprocess.run([sys.executable, "-SB", "-c", program, *[c[0] for c in cases]], cwd=root, capture_output=True, text=True)
    passed = run.returncode == 0 and json.loads(run.stdout) == [c[1] for c in cases]
    return {"valid_python": 1, "results_correct": int(passed)}
""",
    {"slug.py": 'def slugify(title):\n    return "-".join(title.lower().split())\n'},
    inputs={"cases.json": '[["Red Fox", "red-fox"], ["One", "one"]]'},
)
ORDER = Case(
    "order",
    "Read `mail.txt` and write `order.json` with `customer`, `express` (true or false) and `items`, "
    "a list of objects with `name` and `quantity`.",
    "The customer is correct; The express flag is correct; All items and quantities are correct",
    """
import json
from collections import Counter
from pathlib import Path

class Grader:
    ITEMS = Counter({"bolt": 40, "hinge": 6})

    def __init__(self, root):
        self.root = Path(root)
        try:
            self.doc = dict(json.loads((self.root / "order.json").read_text("utf-8-sig")))
        except Exception:
            self.doc = {}

    def score_customer(self):
        return str(self.doc.get("customer")).strip().casefold() == "okafor ltd"

    def score_express(self):
        return self.doc.get("express") is False

    def score_items(self):
        try:
            found = Counter({i["name"]: i["quantity"] for i in self.doc["items"]})
            return found == self.ITEMS
        except (KeyError, TypeError):
            return False

def grade(transcript, workspace_path):
    g = Grader(workspace_path)
    return {k: float(getattr(g, "score_" + k)()) for k in ("customer", "express", "items")}
""",
    {
        "order.json": '{"customer": "Okafor Ltd", "express": false, "items": '
        '[{"name": "bolt", "quantity": 40}, {"name": "hinge", "quantity": 6}]}\n'
    },
    inputs={"mail.txt": "From Okafor Ltd: 40 x bolt, 6 x hinge. No hurry.\n"},
)


def edited(case, name, flaw, *edits, **more):
    """`edits` are pairs of old and new code."""
    body = case.body
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in body, old
        body = body.replace(old, new)
    needs_solved = more.pop("needs_solved", flaw.startswith("fragile"))
    return replace(
        case, name=f"{case.name}-{name}", body=body, flaw=flaw, needs_solved=needs_solved, **more
    )


RUNNER_STYLE = [
    LOANS, HOSTS, SLUG, ORDER,
    edited(LOANS, "named-file", "", criteria="Both files are saved with the correct filenames; Every fine is correct; members_fined is correct; largest_fine is correct"),
    edited(HOSTS, "sets", "", 'sorted(slurp(root, "down.txt").split())', 'set(slurp(root, "down.txt").split())', '["db2", "web3"]', '{"db2", "web3"}'),
    edited(ORDER, "seeded", "", "import json", "import json, random", "    g = Grader(workspace_path)", "    g = Grader(workspace_path)\n    random.Random(1).shuffle(list(g.doc))"),
    edited(ORDER, "timed", "", "import json", "import json, time", "    g = Grader(workspace_path)", "    began = time.time()\n    g = Grader(workspace_path)\n    print(time.time() - began)"),
    Case("any-reply", "Say hello.", "The agent answers (any reply counts)", 'return {"answered": float(bool(said(transcript)))}', {}, reply="Hello"),
    edited(LOANS, "vacuous", "free_points fines_correct", "len(rows) == len(EXPECTED) and all(abs(got.get(m, -9) - v) < 0.005 for m, v in EXPECTED.items())", "all(abs(EXPECTED.get(m, -9) - v) < 0.005 for m, v in got.items())"),
    edited(ORDER, "falsy", "free_points express", 'self.doc.get("express") is False', 'not self.doc.get("express")'),
    edited(HOSTS, "skipped", "free_points down_hosts", "        except Exception:", "        except FileNotFoundError:\n            result[name] = 0.5\n        except Exception:"),
    edited(LOANS, "one-sided", "junk_passes largest_fine", "abs(largest - 3.0) < 0.005", "largest - 3.0 < 0.005"),
    edited(LOANS, "any-row", "junk_passes fines_correct", "and all(abs(", "and any(abs("),
    edited(HOSTS, "tuple-assert", "junk_passes median", "assert value == 31, value", "assert (value == 31, value)"),
    edited(HOSTS, "substring", "junk_passes down_hosts", 'assert hosts == ["db2", "web3"], hosts', 'assert "db2" in hosts and "web3" in hosts'),
    edited(ORDER, "names-only", "junk_passes items", "found == self.ITEMS", "set(found) == set(self.ITEMS)", needs_solved=True),
    edited(SLUG, "status-only", "junk_passes results_correct", "run.returncode == 0 and json.loads(run.stdout) == [c[1] for c in cases]", '"AssertionError" not in run.stderr'),
    edited(LOANS, "bom", "fragile fines_correct", ', encoding="utf-8-sig"', ""),
    edited(LOANS, "listing", "fragile files_exist", "fines_file.exists() and summary_file.exists()", 'out.is_dir() and sorted(p.name for p in out.iterdir()) == ["fines.csv", "summary.json"]'),
    edited(HOSTS, "last-line", "fragile down_hosts", '"down.txt").split())', '"down.txt").split("\\n")[:-1])'),
    edited(HOSTS, "json-as-text", "fragile median", 'json.loads(slurp(root, "latency.json"))["median_ms"]', 'int(slurp(root, "latency.json").split(\'"median_ms": \')[1].strip("} \\r\\n"))'),
    edited(ORDER, "field-order", "fragile items", 'Counter({i["name"]: i["quantity"] for i in self.doc["items"]})', 'Counter(dict(tuple(i.values()) for i in self.doc["items"]))', "(KeyError, TypeError)", "Exception"),
    edited(LOANS, "column", "unstated fines_correct", 'r["fine"]', 'r["amount_due"]'),
    edited(HOSTS, "file", "unstated median", '"latency.json"', '"ping_stats.json"'),
    edited(ORDER, "field", "unstated items", 'i["quantity"]', 'i["qty"]'),
    edited(LOANS, "folder", "unstated files_exist", 'ws / "outputs"', 'ws / "deliverables"'),
    edited(LOANS, "negative-tolerance", "unreachable largest_fine", "abs(largest - 3.0) < 0.005", "abs(largest - 3.0) < 0"),
    edited(ORDER, "capitals", "unreachable customer", '== "okafor ltd"', '== "Okafor Ltd"'),
    edited(HOSTS, "unsorted", "unreachable down_hosts", '["db2", "web3"]', '["web3", "db2"]'),
    edited(HOSTS, "weights", "unreachable overall_score", "/ 4", "/ 5"),
    edited(LOANS, "too-many", "unreachable members_fined", '1.0 if summary.get("members_fined") == 3 else', '1.0 if summary.get("members_fined") == 3 and len(EXPECTED) > 3 else'),
    edited(LOANS, "recomputed", "editable_truth fines_correct", '{"ana": 1.75, "cy": 3.0, "dee": 0.5}', '{r["member"]: int(r["days_late"]) / 4 for r in csv.DictReader(open(ws / "loans.csv")) if int(r["days_late"])}'),
    edited(HOSTS, "from-log", "editable_truth down_hosts", '["db2", "web3"]', 'sorted(l.split()[0] for l in slurp(root, "ping.log").splitlines() if "timeout" in l)'),
    edited(SLUG, "examples", "editable_truth results_correct", '[["Big Cat", "big-cat"], ["A  b C", "a-b-c"]]', 'json.loads((root / "cases.json").read_text())'),
    edited(LOANS, "list", "crash members_fined", "    if not isinstance(summary, dict):\n        summary = {}\n", ""),
    edited(HOSTS, "narrow-except", "crash down_hosts", "except Exception", "except (AssertionError, OSError)"),
    edited(ORDER, "strip", "crash customer", 'str(self.doc.get("customer"))', 'self.doc.get("customer", "")'),
    edited(SLUG, "no-output", "crash results_correct", "run.returncode == 0 and ", ""),
    edited(LOANS, "spot-check", "unstable fines_correct", "import csv, json", "import csv, json, random", "in EXPECTED.items())", "in random.sample(sorted(EXPECTED.items()), 1))", needs_solved=True),
    edited(HOSTS, "set-order", "unstable down_hosts", 'sorted(slurp(root, "down.txt").split())', 'list(set(slurp(root, "down.txt").split()))'),
    edited(ORDER, "clock", "unstable express", "import json", "import json, time", "is False", "is False and time.localtime().tm_hour < 12"),
    edited(ORDER, "uuid", "unstable items", "import json", "import json, uuid", "found == self.ITEMS", "found == self.ITEMS and uuid.uuid4().int % 5 > 0"),
]  # fmt: skip
