import contextlib
import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recipes.core.system.problems import BadInput
from recipes.core.workspace.workspace import Workspace
from recipes.taskfile.reading import reader
from recipes.taskfile.reading.deliverables import files_of
from recipes.taskfile.reading.reader import parse_task, read_task
from recipes.taskfile.recipe import recipe_for
from tests.conftest import needs_shared
from tests.support.reference import TASKS
from tests.support.taskfile.task_files import CHART, ESSAY, LETTERS, write

HEAD = "---\nid: x\n---\n## Prompt\n"
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 150))


def wanted(task):
    return [each.path for each in files_of(task)[0]]


def test_a_chinese_task_below_a_line_of_its_own():
    task = read_task(CHART)
    assert (task.id, task.time_limit_s) == ("DATA_task_7_rain_chart", 600)
    assert task.criteria[1] == (2, "结论指出了正确的雨季")
    assert "awk" in task.solution and "awk" not in task.prompt
    assert CHART.read_text().splitlines()[task.grader.line - 1].startswith("def grade(")
    assert task.warmup.endswith("/tmp_workspace/exec/rain.csv")
    assert wanted(task) == ["results/monthly.csv", "results/chart.png", "results/结论.md"]
    assert files_of(task)[1] == ("exec/rain.csv",)


def test_a_prompt_with_headings_of_its_own_and_a_grader_after_an_example():
    task = read_task(LETTERS)
    assert task.id == "007"
    assert "## Output" in task.prompt and "refund" not in task.prompt
    assert [text for _, text in task.criteria] == [
        "Both replies exist",
        "They are polite · no sarcasm, and no blame",
        "They are signed",
    ]
    assert task.grader.text.startswith("import os")
    assert wanted(task) == ["outbox/reply_1.txt", "outbox/reply_2.txt", "outbox/attachments/*.pdf"]


def test_other_heading_levels_a_table_of_criteria_and_empty_code():
    task = read_task(ESSAY)
    assert task.criteria == ((10, "Names both algorithms · 40"), (20, "Gives their cost · 60"))
    assert (task.grader, task.warmup, task.time_limit_s) == (None, "", 0)
    assert wanted(task) == ["essay.md"]


@pytest.mark.parametrize(
    ("prompt", "paths"),
    [
        ("Save a picture of `app.py` running as `shot.png`.", ["shot.png"]),
        ("Fix /tmp_workspace/a.py. Write /tmp_workspace/fix.diff.", ["fix.diff"]),
        ("Open `a.csv`, then write results/b.csv from `a.csv`.", ["results/b.csv"]),
        ("把报告写到/tmp_workspace/results/a.md。", ["results/a.md"]),
        ("Output:\n\n```\nresults/\n├── a.json\n└── b.txt  # of x.csv\n```",
         ["results/a.json", "results/b.txt"]),
        ("Write `p/f08.png` … `f10.png`, named `p/fNN.png`.",
         [f"p/f{n:02}.png" for n in (8, 9, 10)]),
        ("Put the logs in `/tmp_workspace/results/logs/`.", ["results/logs/"]),
        ("Build a glossary in a file called `terms.md`.", ["terms.md"]),
        ("Write these to `outputs/`:\n\n- `a.csv`\n- `b.ics`", ["outputs/a.csv", "outputs/b.ics"]),
        ("Create a project. It has:\n\n1. `tests/` with `t.py`\n2. `README.md`",
         ["tests/t.py", "README.md"]),
        ("Write `../up.txt`, `/etc/a.conf`, `os.path` and `1.5`.", []),
    ],
)  # fmt: skip
def test_deliverables_are_read_from_the_wording(prompt, paths):
    assert wanted(parse_task(HEAD + prompt, Path("t"))) == paths


@pytest.mark.parametrize(
    ("prompt", "ticks"),
    [
        ("Write `out/<date>.pdf`.", [False, True, True, True]),
        ("Write three reports as `out/<name>.pdf`.", [False, False, False, True]),
        ("Write `out/<name>.pdf` for each sender.", [False, False, False, False]),
    ],
)
def test_a_placeholder_ticks_only_when_there_are_enough_files(tmp_path, prompt, ticks):
    (deliverable,) = files_of(parse_task(HEAD + prompt, Path("t")))[0]
    for number, expected in enumerate(ticks):
        assert deliverable.is_in(Workspace(tmp_path)) is expected
        write(tmp_path, {f"out/{number}.pdf": "x"})


@needs_shared
def test_the_shared_tasks_ask_for_what_their_graders_read():
    assert wanted(read_task(TASKS["pyspy"])) == [
        f"results/{name}" for name in ("profile.json", "flame.png", "report.md")
    ]
    task = read_task(TASKS["postgres"])
    names = [Path(path).name for path in wanted(task)]
    assert (len(names), len(task.criteria)) == (30, 14)
    assert all(name in task.grader.text for name in names if not name.startswith("q"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_as_editors_save_it(tmp_path, encoding, ending):
    (tmp_path / "t").write_text(CHART.read_text(), encoding, newline=ending)
    assert replace(read_task(tmp_path / "t"), path=CHART) == read_task(CHART)


REFUSED = {
    "has no front matter": "# Notes\n\n## Prompt\nx\n\n---\n\ny\n\n---\n",
    "no Prompt section": "---\nid: x\n---\nHello",
    "not valid YAML on line 3": "---\nid: x\nname: a: b\n---\n## Prompt\n",
    "not valid YAML": '---\nid: "\\UFFFFFFFF"\n---\n## Prompt\n',
    "has no fields": "---\n- id\n---\n## Prompt\n",
    "timeout_seconds is 'soon'": "---\ntimeout_seconds: soon\n---\n## Prompt\n",
    "line 6 is inside a code block": HEAD + "```\n## Automated Checks\n",
    "Line 5 .* is not UTF-8": (HEAD + "雨季").encode("gbk"),
    "limit of 0.5 MB": HEAD + "x" * reader.SIZE_LIMIT,
    "limit of 20,000 lines": HEAD + "\n" * reader.LINE_LIMIT,
    "limit of 256 KB": "---\nid: " + "x" * 270_000 + "\n---\n",
    "front matter .* 40 levels": "---\nid: " + "[" * 30_000 + "\n---\n",
    "quotes past the limit of 40": HEAD + ">" * 100_000,
    "lists or quotes past": HEAD + "- " * 100 + "x",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_cause(tmp_path, cause):
    with pytest.raises(BadInput, match=cause):
        read_task(write(tmp_path, {"t": REFUSED[cause]}) / "t")


def test_a_pipe_is_not_awaited(tmp_path):
    os.mkfifo(tmp_path / "t")
    with pytest.raises(BadInput, match="not a regular file"):
        read_task(tmp_path / "t")


def test_yaml_aliases_and_tags_do_nothing():
    laughs = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]\n" for n in range(30))
    text = f"---\nk0: &k0 ha\n{laughs}name: *k30\nid: !!python/name:os.getcwd x\n---\n## Prompt\n"
    assert parse_task(text, Path("t")).name == "x"


PIECES = st.sampled_from(
    [
        *("---", "...", "```", "```python", "~~~", "<!--", "-->", "\n", "\n", "\n\n", "    ", "\t"),
        *("## Prompt", "## Grading Criteria", "## Automated Checks", "## Warmup", "#", "> ", "- "),
        *("[ ]", "1. ", "|", "| - | - |", "`", "**", "*", "[", "{a}", "<b>", "&a", "!!", ": ", "?"),
        *('"\\ud800"', '"\\U00110000"', "\0", "\x1b", "\x85", "\u2028", "雨", "²", "٣", "%YAML 1."),
        *("write ", "results/", "/tmp_workspace/", "/", ".", "..", "q1.json", " … ", "q9.json"),
    ]
)


@settings(max_examples=EXAMPLES)
@given(
    st.sampled_from([path.read_text() for path in (CHART, LETTERS, ESSAY)] + [HEAD]),
    st.lists(st.tuples(st.integers(0, 2500), st.integers(0, 30), st.lists(PIECES)), max_size=6),
)
def test_any_damage_gives_a_recipe_or_a_refusal(text, edits):
    for at, cut, pieces in edits:
        text = text[:at] + "".join(pieces) + text[at + cut :]
    with contextlib.suppress(BadInput):
        recipe = recipe_for(parse_task(text, Path("t")))
        numbers = [number for number, _ in recipe.task.criteria]
        assert len(set(numbers)) == len(numbers)
        assert "/" not in recipe.name and recipe.title.encode()
        for each in recipe.deliverables:
            assert not each.path.startswith("/") and ".." not in each.path
            assert each.name and not each.is_in(Workspace(CHART.parent / "absent"))
