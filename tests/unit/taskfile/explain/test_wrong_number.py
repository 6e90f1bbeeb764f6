"""However the grader is written, one wrong number gives the number found and the one wanted."""

import json

import pytest

from tests.support.taskfile.explaining import analysed

FILES = {
    "out.json": json.dumps({"count": 12, "total": 4417, "by": {"north": 31, "south": 4417}}),
    "out.csv": "id,amount\na,31\nb,4417\nc,12\n",
    "report.md": "# Sales in 2024\n\n12 shops in 3 towns, and 31 staff.\nThe total is 4417.\n",
    "gt/truth.json": json.dumps({"count": 12, "total": 4250}),
}
READ = """
data = json.loads((root / "out.json").read_text())
rows = list(csv.DictReader((root / "out.csv").open()))
text = (root / "report.md").read_text().lower()
WANT = {"count": 12, "total": 4250}
AMOUNTS = {"a": 31, "b": 4250, "c": 12}
"""
STYLES = {
    "equality": 'return {"k": data["total"] == 4250}',
    "reversed": 'return {"k": float(4250 == data.get("total"))}',
    "tolerance": 'return {"k": 1.0 if abs(data["total"] - 4250) < 0.5 else 0.0}',
    "relative": 'return {"k": int(abs(data["total"] - 4250) / 4250 <= 0.01)}',
    "quotient": 'return {"k": 0.99 <= data["total"] / WANT["total"] <= 1.01}',
    "quotient less one": 'return {"k": abs(data["total"] / 4250 - 1) < 0.01}',
    "bounds": 'w = 4250\nreturn {"k": w * 0.99 <= data["total"] <= w * 1.01}',
    "signed": 'd = data["total"] - 4250\nreturn {"k": -1 <= d <= 1}',
    "isclose": 'return {"k": math.isclose(data["total"], 4250, rel_tol=0.001)}',
    "squared": 'return {"k": (data["total"] - 4250) ** 2 < 1}',
    "sliding": 'return {"k": max(0.0, 1 - abs(data["total"] - 4250) / 4250)}',
    "decay": 'return {"k": math.exp(-abs(data["total"] - 4250) / 100)}',
    "smaller over larger": 'a, b = data["total"], 4250\nreturn {"k": min(a, b) / max(a, b)}',
    "scaled": 'return {"k": round(data["total"] / 1000, 2) == 4250 / 1000}',
    "spread": 'ok, _ = (*[data["total"] == 4250], "why")\nreturn {"k": ok}',
    "as text": 'return {"k": str(data["total"]).strip() == "4250"}',
    "formatted": 'return {"k": f"{data[\'total\']:.1f}" == f"{4250:.1f}"}',
    "choices": 'return {"k": data["total"] in (4250, 4251)}',
    "dict": 'return {"k": data["by"] == {"north": 31, "south": 4250}}',
    "list": 'return {"k": [int(r["amount"]) for r in rows] == [31, 4250, 12]}',
    "sorted": 'return {"k": sorted(int(r["amount"]) for r in rows) == [12, 31, 4250]}',
    "set": 'return {"k": {int(r["amount"]) for r in rows} == set(AMOUNTS.values())}',
    "tuple": 'return {"k": (data["count"], data["total"]) == (12, 4250)}',
    "all": 'return {"k": all(int(r["amount"]) == AMOUNTS[r["id"]] for r in rows)}',
    "not any": 'return {"k": not any(data[n] != v for n, v in WANT.items())}',
    "any": 'return {"k": any(r["id"] == "b" and float(r["amount"]) == 4250 for r in rows)}',
    "any number": 'return {"k": any(abs(int(n) - 4250) < 2 for n in re.findall(r"\\d+", text))}',
    "share": 'return {"k": sum(data[n] == v for n, v in WANT.items()) / len(WANT)}',
    "tally": 'return {"k": sum(1 for n in WANT if data.get(n) == WANT[n]) / 2}',
    "zip": 'return {"k": all(int(r["amount"]) == w for r, w in zip(rows, AMOUNTS.values()))}',
    "map": 'return {"k": all(map(lambda n: data[n] == WANT[n], WANT))}',
    "filter": 'return {"k": len(list(filter(lambda n: data[n] == WANT[n], WANT))) / 2}',
    "regex": 'return {"k": bool(re.search(r"4,?250", text))}',
    "substring": 'return {"k": "4250" in text or "4,250" in text}',
    "group": 'return {"k": int(re.search(r"total is (\\d+)", text).group(1)) == 4250}',
    "largest error": 'return {"k": max(abs(data[n] - v) for n, v in WANT.items()) < 1}',
    "overlap": """
        got = {(r["id"], int(r["amount"])) for r in rows}
        hit = len(got & set(AMOUNTS.items()))
        p, r = hit / len(got), hit / len(AMOUNTS)
        return {"k": 2 * p * r / (p + r) if p + r else 0.0}
    """,
    "truth file": """
        truth = json.load(open(os.path.join(workspace_path, "gt", "truth.json")))
        return {"k": truth["total"] == data["total"]}
    """,
    "helpers": """
        def number(v):
            try:
                return float(str(v).replace(",", ""))
            except ValueError:
                return None
        def close(a, b, tol=0.01):
            if a is None or b is None:
                return False
            return abs(a - b) <= tol * max(1, abs(b))
        def mark(ok): return 1.0 if ok else 0.0
        scores = {}
        for name, want in WANT.items():
            scores["k" if name == "total" else name] = mark(close(number(data.get(name)), want))
        return {key: round(value, 4) for key, value in scores.items()}
    """,
    "default then set": """
        scores = dict.fromkeys(["k", "count"], 0.0)
        for key, field in (("count", "count"), ("k", "total")):
            if data[field] == WANT[field]:
                scores[key] = 1.0
        return scores
    """,
    "update": """
        scores = {"k": 0.0}
        if data["total"] == 4250:
            scores.update(k=1.0)
        return {**scores, "other": 1.0}
    """,
    "accumulator": """
        points = 0
        for name, weight in (("count", 0.25), ("total", 0.75)):
            if name not in data:
                continue
            if abs(data[name] - WANT[name]) > 0.5:
                continue
            points = points + weight
        return {"k": points}
    """,
    "penalty": """
        score = 1.0
        for name in WANT:
            if data[name] != WANT[name]:
                score -= 0.5
        return {"k": max(0, score)}
    """,
    "errors": """
        errors = []
        for row in rows:
            if int(row["amount"]) != AMOUNTS[row["id"]]:
                errors.append(row["id"])
        return {"k": 0.0 if errors else 1.0}
    """,
    "flag": """
        ok = True
        for name, want in WANT.items():
            if data[name] != want:
                ok = False
                break
        return {"k": float(ok)}
    """,
    "and-ed flag": """
        ok = True
        for name, want in WANT.items():
            ok = ok and data[name] == want
        return {"k": float(ok)}
    """,
    "search": """
        hits = 0
        for id, want in AMOUNTS.items():
            for row in rows:
                if row["id"] == id and int(row["amount"]) == want:
                    hits += 1
                    break
        return {"k": hits / len(AMOUNTS)}
    """,
    "for else": """
        for row in rows:
            if int(row["amount"]) == 4250:
                break
        else:
            return {"k": 0}
        return {"k": 1}
    """,
    "index": """
        by_id = {r["id"]: r for r in rows}
        marks = [float(by_id[i]["amount"]) == w for i, w in AMOUNTS.items() if i in by_id]
        return {"k": sum(marks) / len(AMOUNTS)}
    """,
    "closure": """
        scores = {"k": 0.0}
        def award(key):
            scores[key] = 1.0
        if data["total"] == 4250:
            award("k")
        return scores
    """,
    "recorder": """
        scores, passed = {}, 0
        def check(name, ok):
            nonlocal passed
            passed += bool(ok)
        check("count", data["count"] == 12)
        check("total", data["total"] == 4250)
        return {"k": passed / 2}
    """,
    "table of lambdas": """
        checks = [("k", 2, lambda d: d["total"] == 4250), ("n", 1, lambda d: d["count"] == 12)]
        return {name: float(test(data)) for name, _, test in checks}
    """,
    "weights": """
        parts = {n: float(data[n] == v) for n, v in WANT.items()}
        weights = {"count": 0.3, "total": 0.7}
        return {"k": round(sum(parts[n] * w for n, w in weights.items()), 3)}
    """,
    "pair returned": """
        def check(got, want):
            if got != want:
                return False, "wrong"
            return True, ""
        ok, _ = check(data["total"], 4250)
        return {"k": 1.0 if ok else 0.0}
    """,
    "assert": """
        try:
            assert data["total"] == 4250, "bad total"
            score = 1
        except AssertionError:
            score = 0
        return {"k": score}
    """,
    "raise": """
        def require(ok):
            if not ok:
                raise ValueError("no")
        scores = {"k": 0.0}
        try:
            require(data["total"] == 4250)
            scores["k"] = 1.0
        except ValueError:
            pass
        return scores
    """,
    "recursion": """
        def same(a, b):
            if isinstance(b, dict):
                return isinstance(a, dict) and all(same(a.get(n), b[n]) for n in b)
            return a == b
        return {"k": same(data, {"count": 12, "by": {"north": 31, "south": 4250}})}
    """,
    "class": """
        class Sheet:
            def __init__(self):
                self.marks = {}
                self.earned = 0
            def check(self, name, got, want):
                if got == want:
                    self.earned += 1
        sheet = Sheet()
        for name in WANT:
            sheet.check(name, data[name], WANT[name])
        return {"k": sheet.earned / 2}
    """,
    "generator": """
        def results():
            for name, want in WANT.items():
                yield data[name] == want
        return {"k": all(results())}
    """,
    "ladder": """
        error = abs(data["total"] - 4250)
        if error < 1:
            score = 1.0
        elif error < 500:
            score = 0.5
        else:
            score = 0.0
        return {"k": score}
    """,
    "table of tiers": """
        def tier(error):
            for most, score in ((1, 1.0), (500, 0.5)):
                if error <= most:
                    return score
            return 0.0
        return {"k": tier(abs(data["total"] - 4250))}
    """,
    "looked up": 'return {"k": {True: 1.0, False: 0.0}[data["total"] == 4250]}',
    "counted": 'return {"k": [data[n] == v for n, v in WANT.items()].count(True) / 2}',
    "threshold": """
        wrong = [n for n in WANT if data[n] != WANT[n]]
        return {"k": 1.0 if len(wrong) == 0 else 0.5 if len(wrong) == 1 else 0.0}
    """,
    "next": """
        row = next((r for r in rows if r["id"] == "b"), None)
        return {"k": row is not None and int(row["amount"]) == 4250}
    """,
    "match": """
        match data["total"]:
            case 4250:
                return {"k": 1}
            case _:
                return {"k": 0}
    """,
}


@pytest.mark.parametrize("style", STYLES)
def test_both_numbers_are_told_and_the_wanted_one_can_be_hidden(tmp_path, style):
    lines = STYLES[style].strip("\n").split("\n")
    body = READ + "\n".join(line.removeprefix(" " * 8) for line in lines)
    found = analysed(tmp_path, body, FILES).explanations["k"]
    assert "4417" in found.text
    assert "4250" in found.text
    assert "4250" not in found.spoiler_free
    assert found.files[0] in ("out.json", "out.csv", "report.md")
