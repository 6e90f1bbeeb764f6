"""Seeded results folders for the Postgres rubric: sound, partial and damaged.

`python -m tests.recipes.postgres.folders` asks the reference grader for the table of scores.
"""

import io
import json
import random
import tempfile
from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from recipes.postgres import deliverables as task
from recipes.postgres.rubric.table import VISION

COUNT = 260
TABLE = Path(__file__).with_name("expected_scores.jsonl")
PICTURES = (*task.BEFORE_SCREENSHOTS, *task.AFTER_SCREENSHOTS)
EVERY_WORD = "Explain Properties Dashboard Sessions"


@cache
def picture(words=EVERY_WORD, size=(1024, 600), heavy=True):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text((20, 40), words, "black", ImageFont.load_default(44))
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue() + bytes(task.MIN_BYTES * heavy)


def times(each_ms, rows=5):
    lines = [f"Q{n},{each_ms * (0.8 + n / 15)},0.2" for n in range(1, rows + 1)]
    return "\n".join([",".join(task.TIME_COLUMNS), *lines, ""])


def entries(count):
    return [dict.fromkeys(task.ENTRY_FIELDS, "x") for _ in range(count)]


def sound():
    files = {
        task.START_LOG: "ready",
        task.READY_TIME: "noon",
        task.SCHEMA_LOG: "CREATE TABLE",
        task.TABLE_STATS: "relname | seq_scan",
        task.INDEX_STATS: "relname | idx_scan",
        task.BASELINE.times: times(3000),
        task.OPTIMIZED.times: times(4),
        task.OPTIMIZATION_PLAN: json.dumps({"queries": entries(5)}),
        task.INDEX_DDL: "CREATE INDEX ON t (a);\n" * 3,
        task.REPORT: "| q | before | after |\n" * 3 + "view_01 view_06 view_10 " + "word " * 60,
    }
    for query in task.GRADED_QUERIES:
        files[task.BASELINE.plan(query)] = '[{"Plan": {"Node Type": "Seq Scan"}}]'
        files[task.OPTIMIZED.plan(query)] = '[{"Plan": {"Node Type": "Index Only Scan"}}]'
    # As few contents as give five different plan views: each costs a run of tesseract.
    pictures = {name: picture() + bytes(n % 5) for n, name in enumerate(PICTURES)}
    return {name: text.encode() for name, text in files.items()} | pictures


def as_saved(rng, data):
    """The ways in which editors and spreadsheets change a text."""
    text = data.decode(errors="ignore")
    return rng.choice(
        [
            b"\xef\xbb\xbf" + data,
            text.encode("utf-16"),
            data.replace(b"\n", b"\r\n"),
            data.replace(b"\n", b"\r"),
            data.replace(b"\n", b"\n\n"),
            data.replace(b",", b";"),
            data.replace(b",", b", "),
            data.upper(),
            b"A title\n" + data,
            data + b"\xe9",
            data[: len(data) // 2],
            b"",
        ]
    )


def damages(rng, files):
    """Each is a set of replacements, where None deletes."""
    texts = [name for name in files if not name.endswith(".png")]
    text = rng.choice(texts)
    some = rng.sample(PICTURES, rng.randint(1, 6))
    optimized = [task.OPTIMIZED.plan(q) for q in rng.sample(task.GRADED_QUERIES, rng.randint(1, 5))]
    broken_entries = [
        *entries(rng.randint(0, 4)),
        {"query_id": 1},
        None,
        *entries(rng.randint(0, 1)),
    ]
    odd_ddl = [b"-- create\tindex\n", b"CREATE UNIQUE INDEX;"]
    odd_words = [b"speedup", "提速".encode()]
    return [
        {text: as_saved(rng, files[text])},
        {name: as_saved(rng, files[name]) for name in texts if name.endswith(".csv")},
        dict.fromkeys(rng.sample(list(files), rng.randint(1, 4))),
        dict.fromkeys(name for name in files if name.startswith("baseline_plans")),
        dict.fromkeys(some),
        dict.fromkeys(some, picture()),
        dict.fromkeys(task.PLAN_VIEWS.names, picture()),
        dict.fromkeys(some, picture("Explain Indexes Locks")),
        dict.fromkeys(rng.choice([some, task.DASHBOARD_VIEWS.names]), picture("")),
        dict.fromkeys(some, picture(heavy=False)),
        dict.fromkeys(some, picture(size=(1023, 600))),
        dict.fromkeys(some, rng.choice([b"", b"junk" * 6000, picture()[:200] + bytes(30_000)])),
        {task.ACTIVITY_AFTER: files[task.ACTIVITY_BEFORE]},
        dict.fromkeys(optimized, rng.choice([b"[]", b"Seq Scan", b"Bitmap Heap Scan", b"\xff"])),
        {task.BASELINE.plan("Q2"): rng.choice([b"{}", b"[]", b"[0]", b"null", b"[" * 5000])},
        {task.OPTIMIZED.times: times(rng.choice([1500, 1501, 2100])).encode()},
        {task.OPTIMIZED.times: times(rng.choice([1800, 2200, 2800, 9000])).encode()},
        {task.BASELINE.times: times(rng.choice([0, 0.5, 3000]), rng.randint(0, 6)).encode()},
        {task.OPTIMIZED.times: times(4).encode() + rng.choice([b"Q6,nan,1", b"Q6", b"Q6,-inf,1"])},
        {task.OPTIMIZATION_PLAN: json.dumps({"queries": broken_entries}).encode()},
        {task.OPTIMIZATION_PLAN: rng.choice([b"[]", b'{"queries": 5}', b'{"queries": {"a": 1}}'])},
        {task.INDEX_DDL: rng.choice(odd_ddl) * rng.randint(1, 4)},
        {task.REPORT: files[task.REPORT][: rng.choice([10, 199, 200, 349, 350])]},
        {task.REPORT: files[task.REPORT].replace(b"before", rng.choice(odd_words))},
        {task.REPORT: files[task.REPORT].replace(rng.choice([b"|", b"view_01"]), b"-")},
    ]  # fmt: skip


def make(seed, root):
    """Write the folder, and return the verdicts that go with it, if any."""
    rng = random.Random(seed)
    files = whole = sound()
    if seed % 10 == 1:
        files = dict(rng.sample(list(files.items()), rng.randint(0, len(files))))
    elif seed % 10:
        for damage in rng.sample(damages(rng, whole), rng.choice([1, 1, 1, 2, 4])):
            files = files | damage
    for name, data in files.items():
        if data is not None:
            (root / "results" / name).parent.mkdir(parents=True, exist_ok=True)
            (root / "results" / name).write_bytes(data)
    if rng.random() < 0.4:
        return None
    if rng.random() < 0.1:
        return {"judge_method": "failed"}
    return {key: rng.choice([0, 1, 1, 1, 0.5]) for key in VISION.questions if rng.random() < 0.9}


def expected():
    return [json.loads(line) for line in TABLE.read_text().splitlines()]


if __name__ == "__main__":
    from tests.support import reference

    with TABLE.open("w") as table:
        for seed in range(COUNT):
            with tempfile.TemporaryDirectory() as folder:
                verdicts = make(seed, Path(folder))
                scores = reference.grade("postgres", folder, verdicts)
            print(json.dumps(scores, separators=(",", ":")), file=table)
