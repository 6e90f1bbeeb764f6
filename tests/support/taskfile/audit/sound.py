"""Graders that must get no finding."""

from tests.support.taskfile.audit.cases import (
    ASK_REGIONS,
    ASK_TOP,
    ASK_TOTAL,
    SALES,
    Case,
    regions,
    top,
    total,
)
from tests.support.taskfile.audit.flawed import CODE, FIXED, GOT, NUMBER, T, V

DIGEST = "hashlib.sha256(text(w, 'sales.csv').encode()).hexdigest()"
PEOPLE = {"people.txt": "Ada 36\nBo 12\nCy 51\n"}

SOUND = [
    total("exact-field", V + 'return {"total": float(v == 152)}'),
    total("exists-and-value", V + 'return {"answer": float(Path(w, "answer.json").is_file()), "total": float(v == 152)}', criteria="`answer.json` exists; The total is right"),
    total("valid-json-key", 'd = load(w, "answer.json")\nreturn {"valid_json": float(bool(d)), "has_total": float("total" in d), "total_correct": float(d.get("total") == 152)}', criteria="The file is a JSON object; It has the field total; The total is right"),
    total("stated-tolerance", NUMBER + 'return {"total": float(abs(v - 152) <= 46)}', prompt=ASK_TOTAL + " An estimate within 30% will do."),
    total("weighted", V + 'a, b = float(Path(w, "answer.json").exists()), float(v == 152)\nreturn {"saved": a, "total": b, "overall_score": round(0.1 * a + 0.9 * b, 3)}', criteria="The file is saved; The total is right"),
    total("points-as-shares", V + 's = {"saved": 0.25 * Path(w, "answer.json").exists(), "total": 0.75 * (v == 152)}\nreturn {**s, "overall_score": sum(s.values())}', criteria="The file is saved; The total is right"),
    total("free-text-field", 'd = load(w, "answer.json")\nok = isinstance(d.get("note"), str) and bool(d["note"])\nreturn {"note": float(ok), "total": float(ok and d.get("total") == 152)}', criteria="There is a note; The total is right", prompt=ASK_TOTAL + " Add a `note` in your own words.", solved={"answer.json": '{"total": 152, "note": "I added the four rows."}'}),
    total("other-names-accepted", 'd = load(w, "answer.json") or load(w, "result.json")\nreturn {"total": float(d.get("grand_total", d.get("total")) == 152)}'),
    total("recomputed-from-checked-input", V + f'if {DIGEST} != hashlib.sha256({SALES["sales.csv"]!r}.encode()).hexdigest():\n    return {{"total": 0.0}}\nreturn {{"total": float(v == sum(int(r["amount"]) for r in table(w, "sales.csv")))}}'),
    total("format-is-fixed", 'return {"total": float(text(w, "answer.json").strip() == \'{"total":152}\')}', prompt=ASK_TOTAL + " Write it compactly, with no spaces.", solved={"answer.json": '{"total":152}'}),
    total("table-of-tests", V + 'tests = [("written", lambda: Path(w, "answer.json").exists()), ("total", lambda: v == 152)]\ns = dict.fromkeys(("written", "total"), 0.0)\nfor key, test in tests:\n    s[key] = float(test())\nreturn s', criteria="The file is written; The total is right"),
    regions("table-as-dict", GOT + 'return {"sums": float(got == want)}'),
    regions("share-of-rows", GOT + 'return {"header": float(text(w, "regions.csv").replace(\'"\', "").split()[:1] == ["region,sum"]), "sums": sum(got.get(k) == n for k, n in want.items()) / max(len(got), 3)}', criteria="The header is right; Each sum is right"),
    regions("order-is-fixed", 'return {"sums": float([(r.get("region"), r.get("sum")) for r in table(w, "regions.csv")] == list(want.items()))}', prompt=ASK_REGIONS + " Sort the rows by region."),
    regions("seeded-sample", GOT + 'keys = random.Random(4).sample(sorted(want), 3)\nreturn {"sums": float(len(got) == 3 and all(got.get(k) == want[k] for k in set(keys)))}'),
    top("one-word", T + 'return {"top": t.lower() == "north"}'),
    top("bytes-are-fixed", 'p = Path(w, "top.txt")\nreturn {"top": float(p.is_file() and p.read_bytes() == b"north\\n")}', prompt=ASK_TOP + " Write exactly the name and one LF."),
    top("tidiness-is-asked", T + 'return {"top": float(t == "north" and len(os.listdir(w)) == 2)}', prompt=ASK_TOP + " Create no other file."),
    top("labelled-line", 'found = re.findall(r"^Top: (\\w+)\\s*$", text(w, "top.txt"), re.M)\nreturn {"top": float(found == ["north"])}', prompt="Which region of `sales.csv` sold most? Write the line `Top: NAME` to `top.txt`.", solved={"top.txt": "Top: north\n"}),
    top("timed-and-sleeping", 'began = time.time()\ntime.sleep(0.01)\n' + T + 'return {"top": float(t == "north" and time.time() - began < 600)}'),
    Case("reply-one-number", "What do the amounts in `sales.csv` add up to? Reply with that number.", "The reply gives the right total", 'return {"total": float(re.findall(r"\\d+", said(transcript)) == ["152"])}', {}, "", SALES, reply="152"),
    Case("set-of-names", "List the adults of `people.txt` in `adults.json`, as an array of names.", "The adults are right", 'names = load(w, "adults.json", list)\nreturn {"adults": float(sorted(map(str, names)) == ["Ada", "Cy"])}', {"adults.json": '["Ada", "Cy"]'}, "", PEOPLE),
    Case("only-files", "Create the empty files `src/app.py` and `docs/index.md`.", "`src/app.py` is created; `docs/index.md` is created", 'return {"app": Path(w, "src/app.py").is_file(), "index": Path(w, "docs/index.md").is_file()}', {"src/app.py": "", "docs/index.md": ""}),
    Case("moved-file", "Move `people.txt` into the folder `old/`.", "The file is moved", 'return {"moved": float(text(w, "old/people.txt").startswith("Ada") and not Path(w, "people.txt").exists())}', {"old/people.txt": PEOPLE["people.txt"]}, "", PEOPLE),
    Case("mention-and-length", "Write a thank-you note of at least 5 words to Ada in `note.md`.", "The note mentions Ada; It is at least 5 words long", 't = text(w, "note.md")\nreturn {"mentions_ada": float("Ada" in t), "length": float(len(t.split()) >= 5)}', {"note.md": "Thank you for the flowers, Ada.\n"}),
    Case("own-test-of-code", "Fix `calc.py`: `double` must double.", "double gives the right results", 'test = "from calc import double; print([double(n) for n in (1, 5)])"\nout = subprocess.run([sys.executable, "-S", "-c", test], cwd=w, capture_output=True, text=True).stdout\nreturn {"doubles": float(out.strip() == "[2, 10]")}', FIXED, "", CODE),
]  # fmt: skip
