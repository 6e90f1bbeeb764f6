"""Graders of a few lines each, for prose, tables, settings and replies."""

from tests.support.taskfile.audit.cases import Case
from tests.support.taskfile.audit.runner_style import edited

PRICES = Case(
    "prices",
    "Add 20% tax to each price in `prices.csv`. Write `taxed.csv` with the columns `item` and `gross`, sorted by item. Do not change `prices.csv`.",
    "`taxed.csv` has the right header; The gross prices are right; The rows are sorted by item",
    """
import csv, io, pathlib

def rows_of(path):
    try:
        return [r for r in csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig"))) if r]
    except (OSError, UnicodeError, csv.Error):
        return []

def number(text):
    try:
        return round(float(text), 2)
    except ValueError:
        return None

def grade(transcript, workspace_path):
    ws = pathlib.Path(workspace_path)
    rows = rows_of(ws / "taxed.csv")
    want = {"jam": 3.6, "oats": 2.4, "tea": 6.0}
    header = bool(rows) and rows[0] == ["item", "gross"]
    body = [r for r in rows[1:] if len(r) == 2]
    gross = header and len(rows) == 4 and {r[0]: number(r[1]) for r in body} == want
    in_order = gross and [r[0] for r in body] == sorted(want)
    return {"header": float(header), "gross": float(gross), "sorted": float(in_order)}
""",
    {"taxed.csv": "item,gross\njam,3.60\noats,2.40\ntea,6.00\n"},
    inputs={"prices.csv": "item,net\ntea,5\njam,3\noats,2\n"},
)
CONFIG = Case(
    "config",
    "In `app.json`, set `retries` to 5 and turn `debug` off. Keep the other settings.",
    "retries is 5; debug is off, and the other settings are kept",
    """
import json, os

def grade(transcript, workspace_path):
    try:
        with open(os.path.join(workspace_path, "app.json"), encoding="utf-8-sig") as f:
            cfg = json.load(f)
    except (OSError, ValueError):
        cfg = None
    if not isinstance(cfg, dict):
        return {"retries": 0, "debug_off": 0}
    return {
        "retries": int(cfg.get("retries") == 5),
        "debug_off": int(cfg.get("debug") is False and cfg.get("host") == "db"),
    }
""",
    {"app.json": '{"host": "db", "retries": 5, "debug": false}\n'},
    inputs={"app.json": '{"host": "db", "retries": 1, "debug": true}\n'},
)
CAPITAL = Case(
    "word",
    "Which word is most frequent in `poem.txt`? Write just that word to `word.txt`, and its count to `count.txt`.",
    "`word.txt` exists; The word is right; The count is right",
    """
from pathlib import Path

def grade(transcript, workspace_path):
    def read(name):
        p = Path(workspace_path) / name
        return p.read_text(encoding="utf-8-sig", errors="replace").strip() if p.is_file() else None
    word, count = read("word.txt"), read("count.txt")
    score = {"exists": 1.0 if word is not None else 0.0}
    score["word"] = 1.0 if (word or "").lower() == "rain" else 0.0
    score["count"] = 1.0 if count == "3" else 0.0
    score["overall_score"] = 0.2 * score["exists"] + 0.4 * score["word"] + 0.4 * score["count"]
    return score
""",
    {"word.txt": "rain\n", "count.txt": "3\n"},
    inputs={"poem.txt": "rain on rain and wind on rain\n"},
)
NESTED = Case(
    "teams",
    'From `games.csv`, write `table.json`: `{"teams": {NAME: {"wins": N, "losses": N}}}`.',
    "Every team's record is right",
    """
import json
from pathlib import Path

TRUTH = {"owls": {"wins": 2, "losses": 0}, "bees": {"wins": 0, "losses": 2}}

def grade(transcript, workspace_path):
    try:
        teams = json.loads(Path(workspace_path, "table.json").read_bytes())["teams"]
        ok = teams.keys() == TRUTH.keys() and all(teams[t][k] == v for t, rec in TRUTH.items() for k, v in rec.items())
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        ok = False
    return {"records": 1.0 if ok else 0.0}
""",
    {
        "table.json": '{"teams": {"owls": {"wins": 2, "losses": 0}, "bees": {"wins": 0, "losses": 2}}}'
    },
    inputs={"games.csv": "winner,loser\nowls,bees\nowls,bees\n"},
)

SHORT_STYLE = [
    PRICES, CONFIG, CAPITAL, NESTED,
    edited(PRICES, "guarded-truth", "", 'want = {"jam": 3.6, "oats": 2.4, "tea": 6.0}', 'given = rows_of(ws / "prices.csv")\n    if given != [["item", "net"], ["tea", "5"], ["jam", "3"], ["oats", "2"]]:\n        return {"header": 0.0, "gross": 0.0, "sorted": 0.0}\n    want = {r[0]: round(int(r[1]) * 1.2, 2) for r in given[1:]}'),
    edited(CAPITAL, "either-file", "", 'read("count.txt")', 'read("count.txt") or read("n.txt")'),
    edited(CAPITAL, "clamped", "", '0.2 * score["exists"] +', '0.2 * max(score["exists"], 0) +'),
    edited(NESTED, "whole", "", "teams.keys() == TRUTH.keys() and all(teams[t][k] == v for t, rec in TRUTH.items() for k, v in rec.items())", "teams == TRUTH"),
    edited(PRICES, "empty-is-sorted", "free_points sorted", "gross and [r[0] for r in body] == sorted(want)", "body == sorted(body)"),
    edited(CONFIG, "positive", "free_points retries", "== 5", "in range(1, 6)"),
    edited(NESTED, "errors-pass", "free_points records", "ok = False", "ok = True"),
    edited(PRICES, "items-only", "junk_passes gross", "{r[0]: number(r[1]) for r in body} == want", "{r[0] for r in body} == set(want)", needs_solved=True),
    edited(CAPITAL, "contains", "junk_passes count", 'count == "3"', '"3" in (count or "")', needs_solved=True),
    edited(CAPITAL, "non-empty", "junk_passes word", '(word or "").lower() == "rain"', "word"),
    edited(CAPITAL, "is-digit", "junk_passes count", 'count == "3"', '(count or "").isdigit()'),
    edited(CONFIG, "at-least", "junk_passes retries", 'cfg.get("retries") == 5', 'isinstance(cfg.get("retries"), int) and cfg["retries"] >= 5'),
    edited(NESTED, "null", "junk_passes records", "teams[t][k] == v", "(teams[t].get(k) or 0) == v", needs_solved=True),
    edited(NESTED, "wins-only", "junk_passes records", "in rec.items())", 'in rec.items() if k == "wins")', needs_solved=True),
    edited(PRICES, "split", "fragile header", 'csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig"))) if r', '(l.split(",") for l in path.read_bytes().decode("utf-8-sig").split("\\n") if l)'),
    edited(CAPITAL, "file-count", "fragile count", 'count == "3"', 'count == "3" and len(list(Path(workspace_path).iterdir())) == 3'),
    edited(NESTED, "key-list", "fragile records", "teams.keys() == TRUTH.keys()", "list(teams) == list(TRUTH)"),
    edited(CAPITAL, "bom", "fragile word", "utf-8-sig", "utf-8"),
    edited(PRICES, "column", "unstated header", '["item", "gross"]', '["item", "with_tax"]'),
    edited(NESTED, "wrapper", "unstated records", '["teams"]', '["standings"]'),
    edited(NESTED, "draws", "unstated records", '"losses": 0}', '"losses": 0, "draws": 0}'),
    edited(CONFIG, "extra", "unstated retries", "== 5)", '== 5 and "backoff" in cfg)'),
    edited(CAPITAL, "upper", "unreachable word", '== "rain"', '== "Rain"'),
    edited(CAPITAL, "int", "unreachable count", '== "3"', "== 3"),
    edited(CONFIG, "both", "unreachable retries", "== 5)", '== 5 and cfg.get("retries") == 6)'),
    edited(PRICES, "tuple", "unreachable header", '["item", "gross"]', '("item", "gross")'),
    edited(PRICES, "constant", "unreachable sorted", "float(in_order)", "0.0"),
    edited(NESTED, "never-set", "unreachable records", "ok = teams", "ok = False\n        okay = teams"),
    edited(PRICES, "from-input", "editable_truth gross", '{"jam": 3.6, "oats": 2.4, "tea": 6.0}', '{r[0]: round(float(r[1]) * 1.2, 2) for r in rows_of(ws / "prices.csv")[1:]}'),
    edited(CAPITAL, "from-input", "editable_truth word", '== "rain"', '== max((read("poem.txt") or "?").split(), key=(read("poem.txt") or "").split().count)'),
    edited(CAPITAL, "answer-file", "editable_truth count", 'count == "3"', 'count == read(".key")', inputs={**CAPITAL.inputs, ".key": "3"}),
    edited(PRICES, "float", "crash gross", "number(r[1])", "round(float(r[1]), 2)"),
    edited(CAPITAL, "none", "crash word", '(word or "")', "word"),
    edited(CONFIG, "index", "crash retries", 'cfg.get("retries")', 'cfg["retries"]'),
    edited(NESTED, "narrow", "crash records", "LookupError, TypeError, AttributeError", "KeyError"),
    edited(CAPITAL, "coin", "unstable count", "from pathlib", "import random\nfrom pathlib", 'count == "3"', 'count == "3" and random.random() < 0.9'),
    edited(CAPITAL, "hash", "unstable word", '== "rain"', '== "rain" and hash(word) % 3'),
    edited(CONFIG, "second", "unstable retries", "import json, os", "import datetime, json, os", "== 5)", "== 5 and datetime.datetime.now().second % 2 == 0)"),
]  # fmt: skip
