"""Each kind of cause, on small graders."""

import pytest

from recipes.taskfile.explain.explainer import explain
from recipes.taskfile.runner.result import Graded
from tests.support.taskfile.explaining import analysed, reply, task_of

SEATS = """
file = root / "seats.csv"
rows = list(csv.DictReader(file.open())) if file.is_file() else []
return {"two": len(rows) == 2, "k": float(bool(rows) and all(r.get("guest") for r in rows))}
"""
SAID = """
parts = [p for e in transcript if e["type"] == "message" for p in e["message"]["content"]]
return {"k": float("Lima" in " ".join(p.get("text", "") for p in parts))}
"""
LOAD = """
scores = {"k": 0.0}
try:
    data = json.loads((root / "a.json").read_text())
    scores["k"] = float(data["n"] == 3)
except Exception:
    pass
return scores
"""
EARLY = """
if not (root / "out/notes.md").exists():
    return {key: 0.0 for key in ("k", "other")}
return {"k": 1.0, "other": 1.0}
"""
TEXT = 'text = (root / "a.txt").read_bytes().decode()\n'
CASES = {
    "no column": (SEATS, {"seats.csv": "row,seat\n1,2\n"}, ['Row 1 of seats.csv has no "guest"']),
    "blank cell": (SEATS, {"seats.csv": "n,guest\n1,Al\n2,\n"}, ["row 2 of seats.csv is empty"]),
    "bom": (SEATS, {"seats.csv": "\ufeffguest\nAl\n"}, ["byte order mark", "without"]),
    "separator": (SEATS, {"seats.csv": "n;guest\n1;Al\n"}, ["semicolons", "use commas"]),
    "case": (SEATS, {"seats.csv": "Guest\nAl\n"}, ["letter case"]),
    "fallback": (SEATS, {"seat.csv": ""}, ["seats.csv is missing", "seat.csv: rename"]),
    "early": (EARLY, {"notes.md": ""}, ["out/notes.md is missing", "notes.md: move", "exists()"]),
    "bad json": (LOAD, {"a.json": "{"}, ["a.json", "JSONDecodeError: Expecting"]),
    "no field": (LOAD, {"a.json": '{"m": 3}'}, ['a.json has no "n" (it has "m")', "KeyError"]),
    "unopened": (LOAD, {}, ["a.json is missing", "FileNotFoundError"]),
    "quoted": (LOAD, {"a.json": '{"n": "3"}'}, ["as a number"]),
    "crlf": (TEXT + 'return {"k": text == "a\\nb"}', {"a.txt": "a\r\nb"}, ["CRLF"]),
    "forbidden": (
        TEXT + 'return {"k": "TODO" not in text}',
        {"a.txt": "TODO"},
        ['contains "TODO"'],
    ),
    "missed": (
        TEXT + 'return {"k": sum(w in text for w in ("oak", "elm", "ash")) / 3}',
        {"a.txt": "elm"},
        ["1 of 3", 'a.txt lacks "oak" and "ash"'],
    ),
    "litter": (
        'return {"k": {e.name for e in root.iterdir()} <= {"a"}}',
        {"a": "", "stray": ""},
        ['should not have "stray"'],
    ),
    "program": (
        """
        done = subprocess.run([sys.executable, "-S", root / "job.py"], capture_output=True)
        return {"k": done.returncode == 0}
        """,
        {"job.py": "raise SystemExit('out of paper')"},
        ["job.py` exited with status 1", "out of paper"],
    ),
    "usage after the error": (
        'run = subprocess.run([sys.executable, root / "job.py"], capture_output=True)\n'
        'return {"k": float(run.returncode == 0)}',
        {"job.py": "exit('fatal: no such branch\\nusage: job [-a]\\n\\n  -a  all\\n  -b  bare')"},
        ['its last output was "fatal: no such branch"'],
    ),
    "usage before the error": (
        'run = subprocess.run([sys.executable, root / "job.py"], capture_output=True)\n'
        'return {"k": float(run.returncode == 0)}',
        {"job.py": "exit('Starting\\nusage: job [-a]\\njob: error: -b is unknown')"},
        ["-b is unknown"],
    ),
    "a wrong number in prose": (
        'return {"k": float(bool(re.search(r"refunds.*\\b420\\b", (root / "r.md").read_text())))}',
        {"r.md": "".join(f"Shop {n} sold {400 + n}.\n" for n in range(19)) + "All refunds: 9077"},
        ["another number in place of 9077;"],
    ),
    "nan": ('return {"k": float("nan")}', {}, ["NaN"]),
    "constant": ('return {"k": 0.0}', {}, ["nothing that ran could raise it"]),
}


@pytest.mark.parametrize("case", CASES)
def test_the_cause_is_named(tmp_path, case):
    body, files, words = CASES[case]
    text = analysed(tmp_path, body, files).explanations["k"].text
    assert [each for each in words if each not in text] == [], text


def test_a_name_that_the_prompt_never_gives_is_noted(tmp_path):
    files = {"seats.csv": "row,seat\n1,2\n3,4\n"}
    found = analysed(tmp_path, SEATS, files, prompt="Write seats.csv.")
    short = found.explanations["k"]
    assert list(found.explanations) == ["k"]
    assert (short.line, short.files, short.gain) == (14, ("seats.csv",), 0.5)
    assert short.notes == ('The prompt never mentions "guest".',)
    assert found.sources["two"].files == ("seats.csv",)
    assert found.sources["two"].checks_content
    assert not found.reads_reply
    assert not analysed(tmp_path, SEATS, prompt="Name each guest.").explanations["k"].notes


def test_an_early_return_explains_every_key_at_its_condition(tmp_path):
    found = analysed(tmp_path, EARLY)
    assert {key: each.line for key, each in found.explanations.items()} == {"k": 12, "other": 12}
    assert [(each.path, each.found) for each in found.looked_for] == [("out/notes.md", False)]


def test_a_key_that_reads_the_reply_says_how_to_give_one(tmp_path):
    found = analysed(tmp_path, SAID)
    assert found.reads_reply
    assert "reply box" in found.explanations["k"].text
    assert "--reply FILE" in found.explanations["k"].text
    wrong = analysed(tmp_path, SAID, transcript=reply("Quito")).explanations["k"]
    assert wrong.text == 'The reply lacks "Lima"; it is "Quito".'
    assert "Lima" not in wrong.spoiler_free
    assert not analysed(tmp_path, SAID, transcript=reply("Lima")).explanations


@pytest.mark.parametrize("transcript", [(), reply("Done.")])
def test_a_key_that_needs_a_tool_call_says_so(tmp_path, transcript):
    body = """
    used = False
    for event in transcript:
        for part in event["message"]["content"]:
            if part["type"] != "toolCall":
                continue
            if part["name"] == "browse":
                used = True
    return {"k": float(used)}
    """
    found = analysed(tmp_path, body, transcript=transcript)
    assert found.tool_call_keys == {"k"}
    assert '"browse"' in found.explanations["k"].text


def test_a_key_that_rests_on_a_judge_says_so(tmp_path):
    body = """
    scores = {"k": 0.0, "file": float((root / "a").exists())}
    try:
        from _judge_helper import llm_score_text
        scores["k"] = llm_score_text("text", {"k": "Good?"})["k"]
    except ImportError:
        pass
    return scores
    """
    assert analysed(tmp_path, body).judge_keys == {"k"}


@pytest.mark.parametrize(
    "capping",
    [
        "if not b:\n    total = min(total, 0.3)",
        "if not b:\n    total = 0.3",
        "cap = 1.0 if b else 0.3\ntotal = min(total, cap)",
    ],
)
def test_a_cap_gives_the_score_before_the_limit_and_the_condition(tmp_path, capping):
    body = 'a, b, c = (float((root / n).exists()) for n in "abc")\n'
    body += f"total = 0.7 * a + 0.2 * b + 0.1 * c\n{capping}\n"
    body += 'return {"a": a, "b": b, "c": c, "overall_score": total}'
    found = analysed(tmp_path, body, {"a": ""})
    [cap] = found.caps
    assert (cap.before, cap.limit, cap.condition) == (0.7, 0.3, "b is missing.")
    assert "from 0.7 to 0.3, because b is missing" in found.explanations["overall_score"].text
    assert found.explanations["b"].gain == pytest.approx(0.6)
    assert found.explanations["c"].gain == 0


def test_the_gain_of_points_that_are_added_beside_the_key(tmp_path):
    body = """
    scores, total = {"k": 0.0}, 0.0
    if (root / "a").exists():
        scores["k"] = 1.0
        total += 0.35
    return {**scores, "overall_score": total}
    """
    assert analysed(tmp_path, body).explanations["k"].gain == pytest.approx(0.35)


@pytest.mark.parametrize(
    "check",
    [
        'return {"k": all(int(r["n"]) == 7 for r in rows)}',
        'ok = 0\nfor r in rows:\n    if int(r["n"]) == 7:\n        ok += 1\n'
        'return {"k": ok / len(rows)}',
    ],
)
def test_the_offending_row_is_found_deep_in_a_long_file(tmp_path, check):
    files = {"a.csv": "n\n" + "7\n" * 15_000 + "9\n" + "7\n" * 5_000}
    body = 'rows = list(csv.DictReader((root / "a.csv").open()))\n' + check
    assert (
        "row 15,001 of a.csv is 9, but 7" in analysed(tmp_path, body, files).explanations["k"].text
    )


def test_explanations_are_withheld_if_the_traced_scores_differ():
    traced = Graded({"k": 0.25}, trace={"keys": {}})
    found = explain(task_of("pass"), Graded({"k": 0.5}), lambda _: traced)
    assert not found.explanations
    assert "0.25, not 0.5" in found.withheld


@pytest.mark.parametrize(
    ("test", "files", "words"),
    [
        ("in (int, float)", {}, "a.json is missing"),
        ("in {int, float}", {"a.json": '{"n": "3"}'}, 'is "3", but a number is wanted'),
        ("is int", {"a.json": '{"n": true}'}, "is True, but a whole number is wanted"),
        ("!= str", {"a.json": '{"n": "3"}'}, "must not be text"),
    ],
)
def test_a_compared_type_is_explained_by_its_value(tmp_path, test, files, words):
    body = f"""
    try:
        data = json.loads((root / "a.json").read_text())
    except OSError:
        data = {{}}
    return {{"k": float(type(data.get("n")) {test})}}
    """
    said = repr(analysed(tmp_path, body, files))
    assert words in said and "a type" not in said
