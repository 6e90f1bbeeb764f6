"""Graders written as whole modules, with one planted flaw each."""

from tests.support.taskfile.audit.whole_sound import debts, ini, stats, train

WHOLE_FLAWED = [
    debts("free-by-deduction", """
def grade(transcript, workspace_path):
    work = Submission(workspace_path)
    score = 1.0
    score -= 0.4 * (work.debts != WANT)
    score -= 0.4 * (work.doc.get("total_owed") != 365)
    return {"overall_score": round(score, 2)}
""", "free_points overall_score"),
    ini("free-old-value-contains", """
def grade(transcript, workspace_path):
    try:
        lines = open(workspace_path + "/server.ini", errors="replace").read().splitlines()
    except OSError:
        lines = []
    return {"port": any(line.startswith("port = 8") for line in lines), "level": "level = warning" in lines}
""", "free_points port"),
    debts("junk-zip-truncates", """
def grade(transcript, workspace_path):
    work = Submission(workspace_path)
    same = bool(work.debts) and all(a == b for a, b in zip(work.debts, WANT))
    return {"debts": float(same), "total": float(work.doc.get("total_owed") == 365)}
""", "junk_passes debts", needs_solved=True),
    debts("junk-amounts-ignored", """
def grade(transcript, workspace_path):
    work = Submission(workspace_path)
    return {"debts": float(dict(work.debts).keys() == dict(WANT).keys()), "total": float(work.doc.get("total_owed") == 365)}
""", "junk_passes debts", needs_solved=True),
    stats("junk-nan", """
def grade(transcript, workspace_path):
    doc = read_stats(workspace_path)
    mean = doc.get("mean_celsius")
    wrong = not isinstance(mean, float) or abs(mean - 22.625) > 0.011
    return {"hottest": float(doc.get("hottest") == "roof"), "mean": 0.0 if wrong else 1.0}
""", "junk_passes mean"),
    stats("junk-reversed-in", """
def grade(transcript, workspace_path):
    doc = read_stats(workspace_path)
    name = doc.get("hottest")
    return {"hottest": float(isinstance(name, str) and name in "roof"), "mean": float(near(doc.get("mean_celsius"), 22.625, 0.011))}
""", "junk_passes hottest"),
    stats("junk-or-string", """
def grade(transcript, workspace_path):
    doc = read_stats(workspace_path)
    if not doc:
        return {"hottest": 0.0, "mean": 0.0}
    return {"hottest": 1.0 if doc.get("hottest") == "roof" or "Roof" else 0.0, "mean": float(near(doc.get("mean_celsius"), 22.625, 0.011))}
""", "junk_passes hottest"),
    train("junk-any-time", """
def grade(transcript, workspace_path):
    return {"arrival": float(re.match(r"\\s*\\d\\d:\\d\\d\\s*$", last_reply(transcript)) is not None)}
""", "junk_passes arrival"),
    stats("fragile-first-file", """
def grade(transcript, workspace_path):
    try:
        first = sorted(os.listdir(os.path.join(workspace_path, "out")))[0]
        doc = dict(yaml.safe_load(open(os.path.join(workspace_path, "out", first), "rb")))
    except Exception:
        doc = {}
    return {"hottest": float(doc.get("hottest") == "roof"), "mean": float(near(doc.get("mean_celsius"), 22.625, 0.011))}
""", "fragile hottest", needs_solved=True),
    stats("fragile-yaml-order", """
def grade(transcript, workspace_path):
    name, mean, *_ = [*read_stats(workspace_path).values(), None, None]
    return {"hottest": float(name == "roof"), "mean": float(near(mean, 22.625, 0.011))}
""", "fragile hottest", needs_solved=True),
    ini("fragile-ini-spacing", """
def grade(transcript, workspace_path):
    try:
        lines = open(workspace_path + "/server.ini", encoding="utf-8-sig", errors="replace").read().splitlines()
    except OSError:
        lines = []
    return {"port": "port = 8443" in lines, "level": "level = warning" in lines}
""", "fragile port", needs_solved=True),
    stats("unstated-yaml-field", """
REQUIRED = frozenset({"hottest", "mean_celsius", "sample_count"})

def grade(transcript, workspace_path):
    doc = read_stats(workspace_path)
    complete = REQUIRED.issubset(doc)
    return {"hottest": float(doc.get("hottest") == "roof"), "mean": float(complete and near(doc["mean_celsius"], 22.625, 0.011))}
""", "unstated mean"),
    debts("unstated-field-of-row", """
def grade(transcript, workspace_path):
    work = Submission(workspace_path)
    right = work.debts == WANT and all("currency" in row for row in work.doc["debts"])
    return {"debts": float(right), "total": float(work.doc.get("total_owed") == 365)}
""", "unstated debts"),
    debts("unreachable-key-misspelt", """
def grade(transcript, workspace_path):
    work, scores = Submission(workspace_path), {"debts": 0.0, "total": 0.0}
    if work.debts == WANT:
        scores["debts"] = 1.0
    if work.doc.get("total_owed") == 365:
        scores["totals"] = 1.0
    return scores
""", "unreachable total"),
    stats("unreachable-sort-is-none", """
def grade(transcript, workspace_path):
    doc = read_stats(workspace_path)
    names = [str(doc.get("hottest"))].sort()
    return {"hottest": float(names == ["roof"]), "mean": float(near(doc.get("mean_celsius"), 22.625, 0.011))}
""", "unreachable hottest"),
    train("unreachable-pattern", """
def grade(transcript, workspace_path):
    digits = re.sub(r"\\D", "", last_reply(transcript))
    return {"arrival": float(digits == "11:15")}
""", "unreachable arrival"),
    debts("editable-jsonl", """
def owed(root):
    with open(root / "invoices.jsonl") as lines:
        return sum(row["due"] - row["paid"] for row in map(json.loads, lines))

def grade(transcript, workspace_path):
    work = Submission(workspace_path)
    try:
        total = work.doc["total_owed"] == owed(work.root)
    except Exception:
        total = False
    return {"debts": float(work.debts == WANT), "total": float(total)}
""", "editable_truth total"),
    stats("editable-tsv", """
import csv

def grade(transcript, workspace_path):
    doc = read_stats(workspace_path)
    try:
        with open(os.path.join(workspace_path, "data/readings.tsv")) as handle:
            top = max(csv.DictReader(handle, delimiter="\\t"), key=lambda row: float(row["celsius"]))["sensor"]
    except Exception:
        return {"hottest": 0.0, "mean": 0.0}
    return {"hottest": float(doc.get("hottest") == top), "mean": float(near(doc.get("mean_celsius"), 22.625, 0.011))}
""", "editable_truth hottest"),
    debts("crash-precision", """
def grade(transcript, workspace_path):
    work = Submission(workspace_path)
    if "debts" not in work.doc:
        return {"debts": 0.0, "total": 0.0}
    hits = len(set(work.debts) & set(WANT))
    return {"debts": hits / len(work.debts) * hits / len(WANT), "total": float(work.doc.get("total_owed") == 365)}
""", "crash debts"),
    ini("crash-getint", """
import configparser

def grade(transcript, workspace_path):
    parser = configparser.ConfigParser()
    parser.read(f"{workspace_path}/server.ini", encoding="utf-8-sig")
    return {"port": float(parser.getint("http", "port") == 8443), "level": float(parser["log"]["level"] == "warning")}
""", "crash port"),
    stats("unstable-secrets", """
import secrets

def grade(transcript, workspace_path):
    doc = read_stats(workspace_path)
    noise = secrets.randbelow(100) / 1000
    return {"hottest": float(doc.get("hottest") == "roof"), "mean": near(doc.get("mean_celsius"), 22.625, 0.011) * (1 - noise)}
""", "unstable mean"),
    debts("unstable-weekday", """
from datetime import date

def grade(transcript, workspace_path):
    work = Submission(workspace_path)
    late = 0.0 if date.today().day <= 15 else 0.25
    return {"debts": float(work.debts == WANT), "total": (work.doc.get("total_owed") == 365) * (1 - late)}
""", "unstable total"),
]  # fmt: skip
