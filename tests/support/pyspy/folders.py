"""Seeded workspaces, good and damaged. Run this module to write their scores again."""

import json
import random
import tempfile
from pathlib import Path

from recipes.pyspy.rubric.table import VISION

COUNT = 400
TABLE = Path(__file__).with_name("expected_scores.jsonl")
NAMES = ["alpha_sum", "Beta2", "_gamma"]
FORMS = [
    *["{name}={figure}%"] * 12, "{name} = {figure}", "`{name}`={figure}%", "**{name}**={figure}%",
    "Job.{name}={figure}%", "<{name}>={figure}%", "{name}: {figure}%", "größe_{name}={figure}%",
    "{name}=~{figure}%", "9{name}={figure}x=7", "{name}={figure},5%",
]  # fmt: skip
HEADS = [
    *["top_hotspots: "] * 10, "TOP_HOTSPOTS = ", "top_hotspots:\n\n", "**top_hotspots**: ",
    "- top_hotspots :", "top hotspots: ", "top_hotspots: see below\ntop_hotspots: ",
]  # fmt: skip
FIGURES = [
    *[[31, 27, 23]] * 6, [27.4, 27, 26.6], [26.5, 26.4, 25.5], [35, 20, 19.9], [35.01, 60, 5],
    [1, 2, 30], ["٣١", "027", "23."],
]  # fmt: skip


def _report(rng):
    names = list(NAMES)
    if rng.random() < 0.3:
        rng.shuffle(names)
    if rng.random() < 0.3:
        names = rng.choices([*NAMES, "decoy", "ALPHA_SUM"], k=rng.randint(0, 5))
    form, figures = rng.choice(FORMS), rng.choice(FIGURES) * 2
    pairs = [form.format(name=n, figure=f) for n, f in zip(names, figures, strict=False)]
    line = rng.choice(HEADS) + rng.choice([", ", ", ", " ", "; "]).join(pairs)
    words = rng.choice("x宽") * rng.choice([0, 79, 80, 200, 200, 200])
    text = rng.choice(["{0}\n\n{1}\n"] * 4 + ["{1}\n{0}", "{0} {1}"]).format(line, words)
    text = text.replace("\n", rng.choice(["\n", "\n", "\r\n", "\r"]))
    whole = text.encode(rng.choice(["utf-8"] * 12 + ["utf-8-sig", "utf-16", "gb18030"]))
    return rng.choice([whole] * 15 + [None, b" \n"])


def _answers(rng):
    lines = rng.choice(
        [NAMES] * 8 + [NAMES[:2], [*NAMES, "decoy"], ["", *map(" {} ".format, NAMES)]]
    )
    whole = rng.choice(["\n", "\r\n"]).join(lines).encode()
    return rng.choice([whole] * 12 + [whole.upper(), b"\xef\xbb\xbf" + whole, b"", None])


def _sized(rng, least):
    size = rng.choice([least] * 4 + [2 * least] * 4 + [least - 1, 0, None])
    return None if size is None else b"x" * size


def make(seed, root):
    """Fill `root`, and give the verdicts to grade it with, or None."""
    rng = random.Random(seed)
    files = {
        "results/report.md": _report(rng),
        "results/profile.json": _sized(rng, 8192),
        "results/flame.png": _sized(rng, 30720),
        "gt/expected_hot.txt": _answers(rng),
    }
    for name, data in files.items():
        if data is not None and seed:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
    if seed % 2 == 0:
        return None
    answers = [0, 1, 1, 1, 1, 0.35, 0.59, 0.6, 0.7]
    verdicts = {key: rng.choice(answers) for key in VISION.questions if rng.random() < 0.9}
    method = rng.choice([None] * 10 + ["failed", "unavailable", "", "other"])
    return verdicts if method is None else verdicts | {"judge_method": method}


def graded(root, verdicts):
    from tests.support import reference

    scores = reference.grade("pyspy", root, verdicts)
    return {key: value for key, value in scores.items() if not key.startswith("audit_")}


def expected():
    return [json.loads(line) for line in TABLE.read_text().splitlines()]


if __name__ == "__main__":
    with TABLE.open("w") as table:
        for seed in range(COUNT):
            with tempfile.TemporaryDirectory() as folder:
                scores = graded(folder, make(seed, Path(folder)))
            print(json.dumps(scores, separators=(",", ":")), file=table)
