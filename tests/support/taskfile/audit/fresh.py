"""A second set, flawed and sound, in other styles. It was written after the audit."""

from tests.support.taskfile.audit.cases import Case

LOG = {"app.log": "INFO start\nERROR disk\nWARN slow\nERROR net\nINFO stop\n"}
ASK_LEVELS = (
    "Count the lines of `app.log` by level. Save `levels.json`, with `errors` and `warnings`."
)
LEVELS = {"levels.json": '{\n  "errors": 2,\n  "warnings": 1\n}\n'}
BOTH = "The number of errors is correct; The number of warnings is correct"
D = 'd = load(w, "levels.json")\ndef same(a, b):\n    return type(a) is int and a == b\n'
STOCK = {
    "stock.json": '[{"sku": "k1", "left": 0}, {"sku": "k2", "left": 9}, {"sku": "k3", "left": 0}]'
}
ASK_OUT = "Write the sku of each item in `stock.json` that has run out to `out/reorder.txt`, one to a line."
OUT = {"out/reorder.txt": "k1\nk3\n"}
L = 'lines = text(w, "out/reorder.txt").split()\n'


def levels(name, body, flaw="", **more):
    return Case(name, ASK_LEVELS, BOTH, D + body, LEVELS, flaw, LOG, **more)


def reorder(name, body, flaw="", **more):
    return Case(name, ASK_OUT, "The list of items is correct", L + body, OUT, flaw, STOCK, **more)


FRESH = [
    levels("loop-over-expected", 'return {k: 1 if same(d.get(k), n) else 0 for k, n in (("errors", 2), ("warnings", 1))}'),
    levels("accumulated", 's = {}\nfor k, n in {"errors": 2, "warnings": 1}.items():\n    s[k] = float(same(d.get(k), n))\ns["overall_score"] = sum(s.values()) / 2\nreturn s'),
    levels("early-return", 'if set(d) != {"errors", "warnings"}:\n    return dict(errors=0.0, warnings=0.0)\nreturn dict(errors=float(same(d["errors"], 2)), warnings=float(same(d["warnings"], 1)))'),
    reorder("sorted-lines", 'return {"items": float(sorted(lines) == ["k1", "k3"])}'),
    reorder("overlap", 'want = {"k1", "k3"}\nreturn {"items": len(want & set(lines)) / len(want | set(lines))}'),
    levels("free-no-false-alarms", 'return {"errors": float(same(d.get("errors"), 2)), "warnings": float(d.get("warnings") in (None, 1))}', "free_points warnings"),
    levels("junk-at-least", 'e = d.get("errors")\nreturn {"errors": float(type(e) is int and e >= 2), "warnings": float(same(d.get("warnings"), 1))}', "junk_passes errors"),
    levels("junk-truthy", 'return {"errors": float(same(d.get("errors"), 2)), "warnings": float(bool(d.get("warnings")))}', "junk_passes warnings"),
    reorder("junk-superset", 'return {"items": float({"k1", "k3"} <= set(lines))}', "junk_passes items"),
    reorder("fragile-split", 'p = Path(w, "out/reorder.txt")\nraw = p.read_bytes().decode("utf-8-sig") if p.is_file() else ""\nreturn {"items": float(sorted(raw.strip().split("\\n")) == ["k1", "k3"])}', "fragile items", needs_solved=True),
    levels("unstated-plural", 'return {"errors": float(same(d.get("error_count"), 2)), "warnings": float(same(d.get("warnings"), 1))}', "unstated errors"),
    reorder("unstated-second-file", 'return {"items": float(sorted(lines) == ["k1", "k3"] and Path(w, "out/DONE.flag").exists())}', "unstated items"),
    reorder("unreachable-list-and-set", 'return {"items": float(sorted(lines) == {"k1", "k3"})}', "unreachable items"),
    levels("unreachable-halved", 'return {"errors": 0.5 if same(d.get("errors"), 2) else 0.0, "warnings": float(same(d.get("warnings"), 1))}', "unreachable errors"),
    levels("editable-count", 'log = text(w, "app.log")\nreturn {"errors": float(same(d.get("errors"), log.count("ERROR"))), "warnings": float(same(d.get("warnings"), 1))}', "editable_truth errors"),
    reorder("editable-filter", 'want = [i["sku"] for i in load(w, "stock.json", list) if i["left"] == 0]\nreturn {"items": float(bool(lines) and sorted(lines) == want)}', "editable_truth items"),
    reorder("crash-first-line", 'if not Path(w, "out/reorder.txt").exists():\n    return {"items": 0.0}\nreturn {"items": float(lines[0] == "k1" and lines[1:] == ["k3"])}', "crash items"),
    reorder("unstable-joined-set", 'return {"items": float(",".join(set(lines)) == "k1,k3")}', "unstable items", needs_solved=True),
]  # fmt: skip
