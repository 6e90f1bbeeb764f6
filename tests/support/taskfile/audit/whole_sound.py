"""Sound graders written as whole modules: classes, decorators, YAML, XML, SQLite and INI."""

from tests.support.taskfile.audit.cases import Case

READINGS = {
    "data/readings.tsv": "sensor\tcelsius\nhall\t19.5\nroof\t31.0\ncellar\t11.0\nroof\t29.0\n"
}
ASK_STATS = (
    "From `data/readings.tsv`, write `out/stats.yaml` with `hottest` (a sensor's name) and "
    "`mean_celsius` (over all readings, to two decimals)."
)
STATS = {"out/stats.yaml": "hottest: roof\nmean_celsius: 22.62\n"}
STATS_CRITERIA = "The hottest sensor is correct; The mean is correct"
READ_STATS = """
import os, yaml

def read_stats(root):
    try:
        with open(os.path.join(root, "out", "stats.yaml"), encoding="utf-8-sig") as handle:
            doc = yaml.safe_load(handle)
    except (OSError, ValueError, yaml.YAMLError):
        doc = None
    return doc if isinstance(doc, dict) else {}

def near(value, target, slack):
    return isinstance(value, float) and target - slack <= value <= target + slack
"""
INVOICES = {
    "invoices.jsonl": '{"no": "A-17", "due": 120, "paid": 120}\n{"no": "A-18", "due": 75, "paid": 20}\n'
    '{"no": "B-02", "due": 310, "paid": 0}\n'
}
ASK_DEBTS = (
    "Find the invoices in `invoices.jsonl` that are not fully paid. Write `debts.json`: "
    '`{"debts": [{"no": ..., "owed": ...}], "total_owed": ...}`.'
)
DEBTS = {
    "debts.json": '{"debts": [{"no": "A-18", "owed": 55}, {"no": "B-02", "owed": 310}], "total_owed": 365}'
}
DEBTS_CRITERIA = "Every debt is listed with the correct amount; The total owed is correct"
READ_DEBTS = """
import contextlib, json, pathlib

class Submission:
    def __init__(self, root):
        self.root, self.doc = pathlib.Path(root), {}
        with contextlib.suppress(OSError, ValueError):
            doc = json.loads((self.root / "debts.json").read_bytes())
            if isinstance(doc, dict):
                self.doc = doc

    @property
    def debts(self):
        rows = self.doc.get("debts")
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            return []
        return sorted((str(row.get("no")), str(row.get("owed"))) for row in rows)

WANT = [("A-18", "55"), ("B-02", "310")]
"""
SERVER = {"server.ini": "[http]\nport = 80\nworkers = 2\n\n[log]\nlevel = debug\n"}
ASK_INI = "In `server.ini`, set the port to 8443 and the log level to `warning`."
INI = {"server.ini": "[http]\nport = 8443\nworkers = 2\n\n[log]\nlevel = warning\n"}
INI_CRITERIA = "The port is 8443; The level is warning"
ASK_TRAIN = "A train leaves at 09:40 and the trip takes 95 minutes. Reply with only the arrival time, as HH:MM."
LAST_REPLY = """
import re

def last_reply(events):
    for event in reversed(events or []):
        message = event.get("message") or {}
        if event.get("type") == "message" and message.get("role") == "assistant":
            return "".join(item.get("text", "") for item in message.get("content", []))
    return ""
"""


def stats(name, code, flaw="", **more):
    return Case(name, ASK_STATS, STATS_CRITERIA, READ_STATS + code, STATS, flaw, READINGS, **more)


def debts(name, code, flaw="", **more):
    return Case(name, ASK_DEBTS, DEBTS_CRITERIA, READ_DEBTS + code, DEBTS, flaw, INVOICES, **more)


def ini(name, code, flaw="", **more):
    return Case(name, ASK_INI, INI_CRITERIA, code, INI, flaw, SERVER, **more)


def train(name, code, flaw="", **more):
    criteria = "The arrival time is correct"
    return Case(name, ASK_TRAIN, criteria, LAST_REPLY + code, {}, flaw, reply="11:15", **more)


WHOLE_SOUND = [
    stats("yaml-decorators", """
CHECKS = {}

def check(function):
    CHECKS[function.__name__] = function
    return function

@check
def hottest(doc):
    return doc.get("hottest") == "roof"

@check
def mean(doc):
    return near(doc.get("mean_celsius"), 22.625, 0.011)

def grade(transcript, workspace_path):
    doc = read_stats(workspace_path)
    return {name: int(test(doc)) for name, test in CHECKS.items()}
"""),
    stats("yaml-match", """
def grade(workspace_path, **_):
    match read_stats(workspace_path):
        case {"hottest": name, "mean_celsius": mean}:
            return {"hottest": name == "roof", "mean": near(mean, 22.625, 0.011)}
        case _:
            return {"hottest": False, "mean": False}
"""),
    debts("class-and-points", """
def grade(transcript, workspace_path):
    work, points = Submission(workspace_path), 0
    if listed := work.debts == WANT:
        points += 70
    if summed := work.doc.get("total_owed") == 365:
        points += 30
    return {"debts": listed, "total": summed, "overall_score": points / 100, "note": f"{points} of 100"}
"""),
    debts("asserts", """
def test_debts(work):
    assert len(work.debts) == 2, "two are unpaid"
    assert work.debts == WANT

def test_total(work):
    assert work.doc["total_owed"] == 365

def grade(transcript, workspace_path):
    results = {}
    for test in (test_debts, test_total):
        try:
            test(Submission(workspace_path))
        except (AssertionError, KeyError):
            results[test.__name__[5:]] = 0.0
        else:
            results[test.__name__[5:]] = 1.0
    return results
"""),
    ini("ini-edit", """
import configparser

def grade(transcript, workspace_path):
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read(f"{workspace_path}/server.ini", encoding="utf-8-sig")
    except (configparser.Error, UnicodeError):
        return dict.fromkeys(["port", "level"], 0.0)
    return {
        "port": 1.0 * (parser.get("http", "port", fallback="") == "8443"),
        "level": 1.0 * (parser.get("log", "level", fallback="").lower() == "warning"),
    }
"""),
    train("whole-reply", """
def grade(transcript, workspace_path):
    return {"arrival": 1.0 if re.fullmatch(r"\\s*11:15\\.?\\s*", last_reply(transcript)) else 0.0}
"""),
    Case("sql-run", "The table `pets(name, legs)` is in SQLite. Write to `query.sql` a query for the names of pets with four legs.", "The query returns the right rows", """
import sqlite3
from pathlib import Path

def grade(transcript, workspace_path):
    db = sqlite3.connect(":memory:")
    db.executescript("create table pets(name, legs); insert into pets values ('Rex', 4), ('Pip', 2), ('Tom', 4), ('Ant', 6)")
    try:
        rows = db.execute(Path(workspace_path, "query.sql").read_text("utf-8-sig")).fetchall()
    except Exception:
        return {"rows": 0}
    return {"rows": int(sorted(map(str, rows)) == ["('Rex',)", "('Tom',)"])}
""", {"query.sql": "SELECT name FROM pets WHERE legs = 4;\n"}),
    Case("xml-feed", "Write `feed.xml`: a `feed` element with one `entry` for each line of `titles.txt`, in order, the title as its text.", "The XML is well formed; The entries are correct", """
import xml.etree.ElementTree as ET

def grade(transcript, workspace_path):
    try:
        root = ET.parse(workspace_path + "/feed.xml").getroot()
    except (OSError, ET.ParseError):
        return {"well_formed": 0.0, "entries": 0.0}
    titles = [(entry.text or "").strip() for entry in root.iter("entry")]
    return {"well_formed": 1.0, "entries": float(root.tag == "feed" and titles == ["Tides", "Moss"])}
""", {"feed.xml": "<feed>\n  <entry>Tides</entry>\n  <entry>Moss</entry>\n</feed>\n"}, inputs={"titles.txt": "Tides\nMoss\n"}),
    Case("hashed-answer", "Decode the ROT13 in `note.txt` and put the plain word in `plain.txt`.", "The word is correct", """
import hashlib, tempfile, uuid
from pathlib import Path

def grade(transcript, workspace_path):
    file = Path(workspace_path) / "plain.txt"
    word = file.read_text("utf-8-sig", "replace").strip().lower() if file.is_file() else ""
    print("run", uuid.uuid4(), "in", tempfile.gettempdir())
    return {"word": float(hashlib.md5(word.encode()).hexdigest() == "5d41402abc4b2a76b9719d911017c592")}
""", {"plain.txt": "hello\n"}, inputs={"note.txt": "uryyb\n"}),
]  # fmt: skip
