"""`opsconsole audit` and `opsconsole new`."""

import json
import os
import shlex
import signal
import subprocess
import sys

import psutil
import pytest

from console.main import opsconsole
from recipes.core.system.problems import BadInput
from recipes.taskfile.reading.discovery import find_task_files
from tests.support.taskfile.audit.cases import TOP, Case, top
from tests.support.taskfile.graders import wait_for
from tests.support.taskfile.task_files import task_file, write

SOUND = top("sound", 'return {"top": text(w, "top.txt").strip() == "north"}')
GENEROUS = Case(
    "generous",
    "Summarise `memo.txt` in `brief.md`, and leave the memo alone.",
    "The memo is unchanged; `brief.md` summarises it",
    'kept = float("Friday" in text(w, "memo.txt"))\n'
    'gist = float("boiler" in text(w, "brief.md").lower())\n'
    'return {"kept": kept, "<b>gist": gist, "overall_score": 0.7 * kept + 0.3 * gist}',
    {},
    inputs={"memo.txt": "The boiler is serviced on Friday."},
)
NULL_IS_ZERO = Case(
    "zero",
    "Count the failed jobs. Write `jobs.json` with the field `failed`.",
    "The count is right",
    'if not Path(w, "jobs.json").exists():\n    return {"count": 0.0}\n'
    'return {"count": float(not json.loads(text(w, "jobs.json")).get("failed"))}',
    {"jobs.json": '{"failed": 0}'},
)
ENDLESS = "def grade(transcript, workspace_path):\n    while True:\n        pass"


def line_with(file, text):
    return next(at for at, line in enumerate(file.read_text().split("\n"), 1) if text in line)


def test_a_score_for_nothing_and_for_one_keyword_can_be_opened(command, tmp_path):
    file = GENEROUS.write(tmp_path)
    page, saved = tmp_path / "audit.html", tmp_path / "saved"
    status, result, _ = command("audit", file, "--yes", "--save", saved, "-o", page)
    [task] = result["tasks"]
    free, junk = task["findings"]
    assert (status, task["idle_score"]) == (1, 0.7)
    assert (free["kind"], free["key"]) == ("free_points", "kept")
    assert free["line"] == line_with(file, "kept = ")
    assert (junk["kind"], junk["line"]) == ("junk_passes", line_with(file, "gist = "))
    assert 'the one word "boiler" in brief.md' in junk["problem"]
    assert task["not_tried"][0]["kinds"] == ["fragile"]
    assert "&lt;b&gt;gist" in page.read_text()
    for finding in (free, junk):
        written = (saved / finding["saved"] / "finding.txt").read_text().splitlines()[-1]
        _, checked, _ = command(*shlex.split(written)[1:], "--yes")
        assert checked["automated_score"] == finding["score"]


def test_null_that_matches_zero(command, tmp_path):
    solved = write(tmp_path / "solved", NULL_IS_ZERO.solved)
    _, result, _ = command("audit", NULL_IS_ZERO.write(tmp_path), "-w", solved, "--yes")
    found = result["tasks"][0]["findings"]
    assert found[0]["kind"] == "junk_passes"
    assert "`{}`" in found[0]["problem"] and "`null`" in found[0]["problem"]
    assert found[1]["problem"].startswith("An empty jobs.json makes the grader raise")
    assert [each.name for each in solved.iterdir()] == ["jobs.json"]


def test_a_column_that_the_prompt_never_names(command, tmp_path):
    body = """
        rows = table(w, "seats.csv")
        return {
            "two_rows": float(len(rows) == 2),
            "meals": float(bool(rows) and all(row.get("meal") for row in rows)),
        }
    """
    prompt = "Write `seats.csv` with the columns `guest` and `table`, for two guests."
    file = Case("seats", prompt, "It has two rows; Each row names a meal", body, {}).write(tmp_path)
    work = write(tmp_path / "w", {"seats.csv": "guest,table\nAda,1\nBen,2\n"})
    _, checked, _ = command("check", file, "-w", work, "--yes")
    explanation = checked["explanations"]["meals"]
    assert (checked["automated_score"], explanation["line"]) == (0.5, line_with(file, '"meals"'))
    assert 'Row 1 of seats.csv has no "meal" (it has "guest" and "table")' in explanation["text"]
    [finding] = command("audit", file, "--yes")[1]["tasks"][0]["findings"]
    assert (finding["kind"], finding["line"]) == ("unstated", explanation["line"])
    assert finding["problem"].startswith('The prompt never names the column "meal"')


def test_a_bad_task_does_not_stop_the_rest(command, tmp_path):
    SOUND.write(tmp_path / "tasks" / "nested")
    task_file(tmp_path / "tasks" / "module", "import no_such_module\ndef grade(): pass")
    write(tmp_path / "tasks", {"broken.md": "---\nid: [\n---\n## Prompt\nDo it.", "README.md": "#"})
    solved = write(tmp_path / "solved" / "sound", TOP).parent
    status, result, progress = command("audit", tmp_path, "-w", solved, "--yes")
    outcomes = {os.path.basename(each["file"]): each for each in result["tasks"]}
    assert status == 3 and "[3/3]" in progress
    assert outcomes["sound.md"]["solved_score"] == 1
    assert "no_such_module" in outcomes["task.md"]["error"]
    assert outcomes["broken.md"]["status"] == "not_audited"
    GENEROUS.write(tmp_path / "tasks")
    status, result, _ = command("audit", tmp_path, "--yes")
    assert status == 1 and result["tasks"][0]["file"].endswith("generous.md")


def test_an_endless_grader_meets_the_time_limit(command, tmp_path):
    status, result, _ = command("audit", task_file(tmp_path, ENDLESS), "-y", "--time-limit", "1")
    assert status == 3 and "--time-limit" in result["tasks"][0]["error"]


def test_a_key_that_needs_a_judge_is_not_tried(command, tmp_path):
    body = """
        try:
            from openai import OpenAI
            good = OpenAI().chat.completions.create(model="m", messages=[]) is not None
        except Exception:
            good = bool(text(w, "top.txt"))
        return {"top": float(good)}
    """
    status, result, _ = command("audit", top("judged", body).write(tmp_path), "--yes")
    assert status == 0
    assert any("judge" in each["reason"] for each in result["tasks"][0]["not_tried"])


def test_no_grader_runs_without_consent(command, tmp_path):
    with pytest.raises(BadInput, match="consent"):
        command("audit", SOUND.write(tmp_path))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_process_or_folder(tmp_path, number):
    waits = "import os, time\ndef grade():\n    open('started', 'w').close()\n    time.sleep(600)"
    for name in "ab":
        task_file(tmp_path / "tasks" / name, waits)
    (temporary := tmp_path / "tmp").mkdir()
    arguments = [sys.executable, "-m", "console", "audit", tmp_path, "-y", "--time-limit", "600"]
    with subprocess.Popen(
        arguments,
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: len(list(temporary.glob("*/root/*/started"))) == 2)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
    assert process.returncode == 128 + number
    assert not psutil.wait_procs(children, timeout=60)[1]
    assert not list(temporary.iterdir())


def test_a_new_task_passes_its_own_audit_and_replaces_nothing(command, tmp_path, capsys):
    assert opsconsole(["new", str(tmp_path / "007")], standalone_mode=False) == 0
    capsys.readouterr()
    file = tmp_path / "007.md"
    solved = write(tmp_path / "w", {"answer.json": json.dumps({"count": 3, "total": 137})})
    status, result, _ = command("audit", file, "-w", solved, "--yes")
    assert (status, result["tasks"][0]["solved_score"]) == (0, 1)
    file.write_text("mine")
    with pytest.raises(BadInput, match="exists already"):
        opsconsole(["new", str(file)], standalone_mode=False)
    assert file.read_text() == "mine"


def test_templates_and_notes_are_no_tasks(tmp_path):
    text = SOUND.write(tmp_path).read_text()
    names = ["t10.md", "t2.md", "deep/t1.md", "TASK_TEMPLATE.md", "README.md", ".git/t.md"]
    write(tmp_path / "tasks", {**dict.fromkeys(names, text), "notes.md": "## Prompt ideas"})
    assert [each.name for each in find_task_files(tmp_path)] == ["t1.md", "t2.md", "t10.md"]
