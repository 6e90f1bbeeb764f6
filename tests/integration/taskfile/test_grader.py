import hashlib
import json
import queue
import subprocess
import sys
import threading

import pytest

from console.cli.arguments import options
from recipes.core.system import paths
from recipes.core.system.problems import BadInput
from recipes.core.workspace.watch import changes
from recipes.core.workspace.workspace import Workspace
from recipes.review.scoring import score
from recipes.taskfile.grading.background import BackgroundGrader
from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.recipe import with_background_grading
from recipes.taskfile.runner import consent
from recipes.taskfile.runner.result import Graded
from tests.support.taskfile.task_files import CHART, ESSAY, LETTERS, rain, set_up, task_file, write

MARKS = "def grade(**_): return {'overall_score': 1}"


@pytest.fixture
def check(tmp_path, command):
    def run(code):
        return command("check", task_file(tmp_path, code), "-w", tmp_path, "--yes")[:2]

    return run


def test_nothing_runs_without_consent_which_lasts_until_the_code_changes(tmp_path, command):
    task = task_file(tmp_path, MARKS)
    with pytest.raises(BadInput, match=r"private copy(.|\n)*--yes"):
        command("check", task, "-w", tmp_path)
    card = score(options.job(str(task), str(tmp_path)))
    assert card.overall_score is None and "was not run" in card.warnings[0]
    assert command("check", task, "-w", tmp_path, "--yes")[1]["overall_score"] == 1
    task = task_file(tmp_path, MARKS, id="renamed")
    assert command("check", task, "-w", tmp_path)[1]["overall_score"] == 1
    with pytest.raises(BadInput):
        command("check", task_file(tmp_path, MARKS + " # changed"), "-w", tmp_path)


@pytest.mark.parametrize("folder", ["plain", 'it\'s a "工作" {x} \\n $HOME', "tmp_workspace"])
def test_a_grader_that_hard_codes_its_folder(tmp_path, command, folder):
    workspace = rain(tmp_path / folder)
    before = sorted(workspace.rglob("*"))
    status, report, _ = command("check", CHART, "-w", workspace, "--yes")
    assert report["scores"] == {"rows": 12, "table": 1, "雨季": 1, "overall_score": 0.5}
    assert [each["status"] for each in report["criteria"]] == ["unjudged"] * 3
    assert (status, report["recipe"]) == (0, "DATA_task_7_rain_chart")
    assert sorted(workspace.rglob("*")) == before


def test_the_transcript_signature_with_no_overall_score(tmp_path, command):
    write(tmp_path, {"outbox/reply_1.txt": "Sorry.", "v.json": '{"polite": 1}'})
    report = command("check", LETTERS, "-w", tmp_path, "--yes")[1]
    assert (report["overall_score"], report["scores"]) == (None, {"replies": 0.5, "turns": 0})
    assert report["automated_score"] == 0.25
    report = command("check", LETTERS, "-w", tmp_path, "--verdicts", tmp_path / "v.json")[1]
    assert report["scores"] == {"replies": 0.5, "turns": 0, "polite_1": 1, "banned": False}


@pytest.mark.parametrize(
    ("signature", "seen"),
    [
        ("transcript, workspace_path, /", "transcript, workspace_path"),
        ("**given", "given['transcript'], given['workspace_path']"),
        ("folder, strict=[]", "strict, folder"),
        ("log, folder", "log, folder"),
        ("log=None, folder=None", "log, folder"),
        ("*given", "*given"),
        ("workspace_path, transcript=None", "transcript, workspace_path"),
    ],
)
def test_other_signatures(tmp_path, check, signature, seen):
    report = check(f"def grade({signature}): return {{'seen': [{seen}]}}")[1]
    assert report["scores"]["seen"] == [[], str(tmp_path)]


def test_a_task_with_no_checks_needs_no_consent(tmp_path, command):
    status, report, _ = command("check", ESSAY, "-w", tmp_path)
    assert (status, report["overall_score"], report["scores"]) == (0, None, {})
    assert [(each["id"], each["status"]) for each in report["criteria"]] == [
        (10, "unjudged"),
        (20, "unjudged"),
    ]


def test_the_environment_has_no_secrets(check, monkeypatch):
    for name in ("OPENROUTER_API_KEY", "PGPASSWORD", "ANYTHING"):
        monkeypatch.setenv(name, "hunter2")
    seen = check("import os\ndef grade(): return dict(os.environ)")[1]["scores"]
    assert "PATH" in seen and "hunter2" not in json.dumps(seen)


def test_noise_odd_values_and_a_hidden_import_failure(check):
    status, report = check("""
        import dataclasses, fractions, pathlib
        try:
            import no_such_library
        except ImportError:
            pass
        @dataclasses.dataclass
        class Note:
            text: "str"
        def grade():
            print("{ noise\\n" * 100_000)
            odd = {1: pathlib.Path("a"), "set": {2}, "text": "\\ud800"}
            return {**odd, "overall_score": fractions.Fraction(1, 4)}
    """)
    assert (status, report["overall_score"]) == (1, 0.25)
    assert report["scores"].items() >= {"1": "a", "set": [2]}.items()
    assert "without the module no_such_library" in report["warnings"][0]


FAILURES = {
    "raised ZeroDivisionError on line 11 of task.md": "def grade():\n  1 / 0",
    "raised SyntaxError on line 10": "def grade(:",
    "No module named 'no_such_library'": "import no_such_library",
    "needs a judge": "import _judge_helper",
    "define no grade()": "x = 1",
    "returned [1] in place of a dict": "def grade(): return [1]",
    "raised SystemExit": "def grade(): raise SystemExit(0)",
    "without a result (exit status 3)": "import os; os._exit(3)",
    "without a result (signal 6)": "import os; os.abort()",
    "raised EOFError": "input()",
    "more than the limit of 1 MB": "def grade(): return {'x': 'y' * 2**21}",
    "ran out of memory: the limit is 100 MB": "import time; x = b'x' * 2**28; time.sleep(50)",
}


@pytest.mark.parametrize("cause", FAILURES)
def test_a_failing_grader_is_reported(check, cause):
    set_up("[grader]\nmemory_mb = 100")
    status, report = check(FAILURES[cause])
    assert (status, report["overall_score"]) == (1, None)
    assert cause in report["warnings"][0]


def test_a_trusted_file_may_be_edited_but_lends_nothing_to_another(tmp_path):
    consent.trust_file(read_task(task_file(tmp_path, MARKS)))
    edited = read_task(task_file(tmp_path, MARKS + " # edited"))
    assert not consent.is_needed(edited)
    assert consent.is_needed(read_task(task_file(tmp_path / "other", MARKS)))
    consent.distrust_file(edited)
    assert consent.is_needed(edited)


def test_a_consent_that_0_1_0_stored_holds(tmp_path):
    task = read_task(task_file(tmp_path, MARKS))
    name = hashlib.sha256(f"{MARKS}\n".encode()).hexdigest()
    write(paths.state(), {f"graders/{name}.json": '{"version": 1, "task": "/elsewhere.md"}'})
    assert not consent.is_needed(task)


def test_a_wrong_setting_is_named(check):
    set_up("[grader]\ntimeout = 'long'")
    with pytest.raises(BadInput, match=r"grader\.timeout"):
        check(MARKS)


def test_a_grader_that_writes_settles_and_follows_the_last_of_many_files(tmp_path):
    code = """
        def grade():
            open("log", "a").write("x")
            return {"overall_score": len(open(".z/answer").read().strip()) / 2}
    """
    ready = queue.Queue()
    files = {f"many/{number}": "" for number in range(5100)}
    workspace = write(tmp_path / "work", files | {".z/answer": "a "})
    job = with_background_grading(
        options.job(str(task_file(tmp_path, code)), workspace), lambda: ready.put(1)
    )
    consent.give(job.recipe.task)

    def settled():
        while (card := score(job)).grading:
            ready.get(timeout=120)
        return card.overall_score

    assert score(job).grading
    assert settled() == 0.5
    write(workspace, {".z/answer": "ab"})
    assert settled() == 1
    assert not (workspace / "log").exists()
    set_up("[grader]\ncopy_files = 5000")
    assert settled() is None
    assert "more than 5,000 files" in score(job).failure


def test_a_score_comes_while_a_program_keeps_writing(tmp_path):
    def grade(workspace, _):
        with (workspace.root / "server.log").open("a") as log:
            log.write("x")
        return Graded({"done": 1})

    ready = queue.Queue()
    background = BackgroundGrader(grade, lambda: ready.put(1), journal=False)
    for _ in range(2):
        assert not background.latest(Workspace(tmp_path), None)[1]
        ready.get(timeout=120)
    assert background.latest(Workspace(tmp_path), None) == (Graded({"done": 1}), True)


@pytest.mark.parametrize("saved", ["work/.deep/er/still/answer.txt", "task.md"])
def test_a_save_anywhere_is_noticed(tmp_path, saved):
    write(tmp_path, {"work/.deep/er/still/answer.txt": "", "task.md": ""})
    stop = threading.Event()
    watch = changes(Workspace(tmp_path / "work"), stop, [tmp_path / "task.md"])
    next(watch)
    write(tmp_path, {saved: "new"})
    next(watch)
    stop.set()
    assert list(watch) == []


def test_run_does_not_warm_up_and_says_what_is_left(tmp_path, command):
    status, report, said = command("run", CHART, "-w", tmp_path / "new", "--yes")
    assert (status, report["overall_score"]) == (1, 0)
    assert "Still to make: results/monthly.csv" in said
    assert not (tmp_path / "new/exec").exists()


def test_watch_follows_a_folder_of_the_tasks_own(tmp_path):
    workspace = write(tmp_path / "work", {"outbox/reply_1.txt": "Sorry."})
    arguments = ["check", LETTERS, "-w", workspace, "--yes", "--watch"]
    program = [sys.executable, "-P", "-m", "console", *arguments]
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as watch:
        try:
            shares = (line.split() for line in watch.stdout if line[2:].startswith("replies"))
            # Once with the score alone, and again with its explanation.
            assert next(shares) == next(shares) == ["◐", "replies", "0.50"]
            write(workspace, {"outbox/reply_2.txt": "Sorry."})
            assert next(shares) == ["✓", "replies", "1.00"]
        finally:
            watch.terminate()
