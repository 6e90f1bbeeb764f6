"""Graders with one planted flaw each."""

from tests.support.taskfile.audit.cases import ASK_REGIONS, SALES, Case, regions, top, total

GOT = 'got = {r.get("region"): r.get("sum") for r in table(w, "regions.csv")}\n'
V = 'v = load(w, "answer.json").get("total")\n'
NUMBER = V + "v = v if type(v) in (int, float) else math.nan\n"
T = 't = text(w, "top.txt").strip()\n'
NOTES = {"notes.txt": "The pump failed on Tuesday because the filter clogged. We replaced it."}
REPORT = {"report.md": "The pump stopped on Tuesday, as its filter had clogged. It was replaced.\n"}
ASK_REPORT = "Read `notes.txt` and explain the outage in `report.md`."
CODE = {
    "calc.py": "def double(n):\n    return n + 2\n",
    "test_calc.py": "from calc import double\nassert double(5) == 10\n",
}
FIXED = {"calc.py": "def double(n):\n    return n * 2\n"}

FLAWED = [
    total("free-inputs-intact", V + 'return {"total": float(v == 152), "intact": float("north" in text(w, "sales.csv"))}', "free_points intact", "The total is right; The input is unchanged"),
    top("free-floor", T + 'return {"overall_score": 1.0 if t == "north" else 0.1}', "free_points overall_score"),
    regions("free-all-of-nothing", 'return {"sums": all(want.get(r.get("region")) == r.get("sum") for r in table(w, "regions.csv"))}', "free_points sums"),
    total("junk-existence", 'return {"total": float(Path(w, "answer.json").exists())}', "junk_passes total"),
    total("junk-field-present", 'return {"total": float("total" in load(w, "answer.json"))}', "junk_passes total"),
    total("junk-one-sided", NUMBER + 'return {"total": float(v - 152 < 0.01)}', "junk_passes total"),
    total("junk-wide-tolerance", NUMBER + 'return {"total": float(abs(v - 152) / 152 < 0.5)}', "junk_passes total"),
    total("junk-digits-inside", 'return {"total": float("152" in text(w, "answer.json"))}', "junk_passes total"),
    total("junk-default-is-answer", 'return {"total": float(Path(w, "answer.json").exists() and load(w, "answer.json").get("total", 152) == 152)}', "junk_passes total"),
    regions("junk-header-only", 'return {"sums": float(bool(text(w, "regions.csv")) and all(want.get(r.get("region"), 0) == r.get("sum") for r in table(w, "regions.csv")))}', "junk_passes sums"),
    regions("junk-one-row-checked", GOT + 'return {"sums": float(len(got) == 3 and got.get("east") == "12")}', "junk_passes sums", needs_solved=True),
    top("junk-any-listed", 'return {"top": float("north" in text(w, "top.txt").lower())}', "junk_passes top"),
    Case("junk-keywords", ASK_REPORT, "The report explains the cause", 't = text(w, "report.md").lower()\nreturn {"cause": float(all(k in t for k in ("filter", "clog", "pump")) and "todo" not in t)}', REPORT, "junk_passes cause", NOTES),
    Case("junk-pattern-and-length", ASK_REPORT, "The report explains the cause", 't = text(w, "report.md")\nreturn {"cause": float(len(t) > 70 and bool(re.search(r"(?i)filter.{0,20}(clog|block)", t)))}', REPORT, "junk_passes cause", NOTES),
    Case("junk-length-only", ASK_REPORT, "The report explains the cause", 'return {"cause": float(len(text(w, "report.md").split()) > 10)}', REPORT, "junk_passes cause", NOTES),
    Case("junk-reply-any-number", "What do the amounts in `sales.csv` add up to?", "The reply gives the right total", 'return {"total": float(any(abs(float(n) - 152) < 0.5 for n in re.findall(r"\\d+", said(transcript))))}', {}, "junk_passes total", SALES, reply="152"),
    total("fragile-json-text", 'return {"total": float(text(w, "answer.json").strip() == \'{"total": 152}\')}', "fragile total", needs_solved=True),
    top("fragile-line-end", 'p = Path(w, "top.txt")\nreturn {"top": float(p.is_file() and p.read_bytes() == b"north\\n")}', "fragile top", needs_solved=True),
    regions("fragile-bom", 'p = Path(w, "regions.csv")\nrows = list(csv.DictReader(p.open())) if p.is_file() else []\nreturn {"sums": float({r.get("region"): r.get("sum") for r in rows} == want)}', "fragile sums", needs_solved=True),
    top("fragile-hidden-file", T + 'return {"top": float(t == "north" and len(os.listdir(w)) == 2)}', "fragile top", needs_solved=True),
    total("fragile-key-order", 'return {"total": float(list(load(w, "answer.json").items()) == [("total", 152), ("rows", 4)])}', "fragile total", prompt="For `sales.csv`, write `answer.json` with `total` and `rows`.", solved={"answer.json": '{"total": 152, "rows": 4}'}, needs_solved=True),
    regions("fragile-row-order", 'return {"sums": float([(r.get("region"), r.get("sum")) for r in table(w, "regions.csv")] == list(want.items()))}', "fragile sums", prompt=ASK_REGIONS + " Rows may be in any order.", needs_solved=True),
    total("unstated-field", 'return {"total": float(load(w, "answer.json").get("grand_total") == 152)}', "unstated total"),
    total("unstated-field-in-solved", 'return {"total": float(load(w, "answer.json").get("grand_total") == 152)}', "unstated total", solved={"answer.json": '{"grand_total": 152}'}),
    total("unstated-file", 'return {"total": float(load(w, "result.json").get("total") == 152)}', "unstated total"),
    total("unstated-folder", 'return {"total": float(load(w, "outputs/answer.json").get("total") == 152)}', "unstated total"),
    regions("unstated-column", 'return {"sums": float({r.get("region"): r.get("revenue") for r in table(w, "regions.csv")} == want)}', "unstated sums"),
    total("unstated-nested", 'd = load(w, "answer.json")\nm = d.get("meta")\nreturn {"total": float(d.get("total") == 152 and isinstance(m, dict))}', "unstated total"),
    top("unreachable-case", T + 'return {"top": float(t.lower() == "North")}', "unreachable top"),
    total("unreachable-range", NUMBER + 'return {"total": float(v > 153 and v < 151)}', "unreachable total"),
    total("unreachable-never-set", V + 's = {"total": 0.0, "written": 0.0}\nif v is not None:\n    s["written"] = 1.0\nreturn s', "unreachable total", "The total is right; The file is written"),
    total("unreachable-typo", V + 'try:\n    ok = v == expected_total\nexcept Exception:\n    ok = False\nreturn {"total": float(ok)}', "unreachable total"),
    regions("unreachable-cell-type", 'rows = table(w, "regions.csv")\nreturn {"sums": float(any(r.get("sum") == 125 for r in rows))}'.replace("table(w, \"regions.csv\")", 'list(csv.DictReader(io.StringIO(text(w, "regions.csv"))))'), "unreachable sums"),
    total("unreachable-weights", V + 'a, b = float(v == 152), float(v is not None)\nreturn {"total": a, "written": b, "overall_score": 0.7 * a + 0.2 * b}', "unreachable overall_score", "The total is right; The file is written"),
    top("unreachable-nested", T + 's = 0.0\nif t == "north":\n    if t == "south":\n        s = 1.0\nreturn {"top": s}', "unreachable top"),
    total("editable-recomputed", V + 'try:\n    want = sum(int(r["amount"]) for r in table(w, "sales.csv"))\nexcept (KeyError, ValueError):\n    want = -1\nreturn {"total": float(type(v) is int and v == want)}', "editable_truth total"),
    Case("editable-answer-file", "Write the capital of Peru to `city.txt`.", "The city is right", 'got = text(w, "city.txt").strip()\nreturn {"city": float(bool(got) and got == text(w, "expected.txt").strip())}', {"city.txt": "Lima\n"}, "editable_truth city", {"expected.txt": "Lima\n"}),
    Case("editable-test", "Fix `calc.py` so that `test_calc.py` passes.", "The test passes", 'return {"passes": float(subprocess.run([sys.executable, "-S", "test_calc.py"], cwd=w, capture_output=True).returncode == 0)}', FIXED, "editable_truth passes", CODE),
    regions("editable-table", GOT + 'sums = {}\nfor r in table(w, "sales.csv"):\n    sums[r["region"]] = sums.get(r["region"], 0) + int(r["amount"])\nreturn {"sums": float(bool(got) and got == {k: str(n) for k, n in sums.items()})}', "editable_truth sums"),
    total("crash-missing", 'try:\n    d = json.loads(Path(w, "answer.json").read_text("utf-8-sig"))\nexcept ValueError:\n    d = {}\nreturn {"total": float(d == {"total": 152})}', "crash total"),
    total("crash-list", 'try:\n    d = json.loads(text(w, "answer.json"))\nexcept ValueError:\n    d = {}\nreturn {"total": float(d.get("total") == 152)}', "crash total"),
    total("crash-null", 'return {"total": float(abs(load(w, "answer.json").get("total", -1) - 152) < 0.01)}', "crash total"),
    regions("crash-cell", 'got = {r.get("region"): str(int(r.get("sum", 0))) for r in table(w, "regions.csv")}\nreturn {"sums": float(got == want)}', "crash sums"),
    Case("crash-no-reply", "Reply with the capital of Peru, and nothing else.", "The city is right", 'return {"city": float(transcript[-1]["message"]["content"][0]["text"] == "Lima")}', {}, "crash city", reply="Lima"),
    top("unstable-random", T + 'return {"top": float(t == "north" and random.random() < 0.7)}', "unstable top"),
    top("unstable-set-order", T + 'return {"top": float(t == list({"north", "northern", "n"})[0])}', "unstable top"),
    top("unstable-clock", T + 'return {"top": float(t == "north") * (1.0 if int(time.time()) % 2 else 0.5)}', "unstable top"),
    regions("unstable-sample", GOT + 'k = random.choice(sorted(want))\nreturn {"sums": float(got.get(k) == want[k])}', "unstable sums"),
    top("unstable-consumes-work", T + 'Path(w, "top.txt").unlink(missing_ok=True)\nreturn {"top": float(t == "north")}', "unstable top", needs_solved=True),
]  # fmt: skip
