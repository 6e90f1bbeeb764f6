"""A task as its runner sees it, through the commands."""

import queue
import shutil

import pytest

from console.cli.arguments import options
from console.main import opsconsole
from recipes.review.scoring import score
from recipes.taskfile.recipe import with_background_grading
from recipes.taskfile.runner import consent
from recipes.taskfile.workspace.replies import current_turn, save_reply
from tests.support.taskfile.task_files import OLD_STATE, task_file, write

HYBRID = """---
id: orchard
grading_type: hybrid
grading_weights: {automated: 0.6, llm_judge: 0.4}
workspace_files: [{path: trees.txt, content: "pear"}]
sessions: [Count the trees., {prompt: Write `plan.md`., new_session: true}]
---
## Prompt
See the sessions.
## Automated Checks
```python
import os
def grade(transcript, workspace_path):
    print("looking")
    said = [event["message"]["content"][0]["text"] for event in transcript]
    return {"has_input": os.path.exists(workspace_path + "/trees.txt"), "said": said == ["1", "ok"]}
```
## LLM Judge Rubric
### Criterion 1: Care (Weight: 75%)
**Score 1.0**: Careful.
**Score 0.0**: Careless.
### Criterion 2: Style (Weight: 25%)
"""


@pytest.fixture
def orchard(tmp_path):
    return write(tmp_path, {"task.md": HYBRID}) / "task.md", "-w", tmp_path / "w", "--yes"


def test_inputs_are_laid_out_and_replies_are_graded(tmp_path, command, orchard):
    status, report, _ = command("run", *orchard)
    assert (status, report["automated_score"], report["blended_score"]) == (1, 0.5, None)
    assert (report["next_fix"], report["printed"]) == ("said", "looking")
    assert [each.name for each in (tmp_path / "w").iterdir()] == ["trees.txt"]
    write(tmp_path, {"1": "1\r\n", "2": "ok"})
    replies = ["--reply", tmp_path / "1", "--reply", tmp_path / "2"]
    status, report, _ = command("check", *orchard, *replies)
    assert (status, report["automated_score"], report["overall_score"]) == (0, 1, None)


def test_the_rubric_is_scored_by_the_operator_or_a_judge_and_lapses(command, server, orchard):
    command("run", *orchard)
    report = command("check", *orchard, "--rubric-scores", "1,0")[1]
    assert report["blended_score"] == pytest.approx(0.6 * 0.5 + 0.4 * 0.75)
    assert report["basis"] == "operator's verdict"
    write(orchard[2], {"plan.md": "Prune in March."})
    report = command("check", *orchard)[1]
    assert report["blended_score"] is None and "lapsed" in report["warnings"][-1]
    server.denied = {"criterion_1"}
    report = command("check", *orchard, "--judge")[1]
    assert report["blended_score"] == pytest.approx(0.6 * 0.5 + 0.4 * 0.25)
    assert "Prune in March." in server.parts("text")[0]
    server.replies = [(403, "")]
    assert "HTTP 403" in command("check", *orchard, "--judge")[1]["warnings"][0]
    assert command("check", *orchard)[1]["judge_rubric"]["by"] == "little-eye"


def test_attempts_side_by_side_with_the_judges_part(command, server, orchard, tmp_path):
    task, both = orchard[0], ["-w", tmp_path / "a", "-w", tmp_path / "b"]
    for name in "ab":
        command("run", task, "-w", tmp_path / name, "--yes")
        write(tmp_path / name, {"plan.md": f"Plan {name}."})
    report = command("check", task, *both, "--rubric-scores", "1,0")[1]
    assert [each["blended_score"] for each in report["attempts"]] == [None, pytest.approx(0.6)]
    assert report["rows"][-2]["values"] == [None, 1]
    report = command("check", task, *both, "--rubric-scores", "0,0", "--rubric-scores", "1,0")[1]
    care, style = report["rows"][-2:]
    assert (care["key"], care["values"], care["differs"]) == ("Rubric: Care", [0, 1], True)
    assert "Careless." in care["causes"][0] and not style["differs"]
    server.denied = {"criterion_1"}
    report = command("check", task, *both, "--judge")[1]
    assert [each["blended_score"] for each in report["attempts"]] == pytest.approx([0.4, 0.4])
    assert len(server.requests) == 2


def test_stored_replies_regrade_with_the_score_before_its_explanations(orchard):
    ready = queue.Queue()
    job = with_background_grading(options.job(str(orchard[0]), orchard[2]), lambda: ready.put(1))
    task = job.recipe.task
    consent.give(task)
    for reply, expected in (("1", False), ("ok", True)):
        save_reply(task, job.workspace, reply, current_turn(task, job.workspace))
        while (card := score(job)).grading:
            ready.get(timeout=120)
        assert (card.scores["said"], card.explaining) == (expected, True)
        while score(job).explaining:
            ready.get(timeout=120)


def test_old_state_never_lowers_the_score_and_only_run_moves_it(tmp_path, command):
    code = "import os\ndef grade(workspace_path): return {'tidy': os.listdir() == ['results']}"
    root = write(tmp_path / "w", {"results/note.txt": "done\n"})
    old = shutil.copytree(OLD_STATE, root / ".opsconsole")
    for name, stays in (("check", True), ("run", False)):
        status, report, _ = command(name, task_file(tmp_path, code), "-w", root, "--yes")
        assert (status, report["automated_score"], old.exists()) == (0, 1, stays)


def test_export_has_the_prompt_the_work_and_the_score(tmp_path, command, orchard):
    command("run", *orchard)
    write(orchard[2], {"notes.txt": "<script>prune"})
    opsconsole(["export", *map(str, orchard), "-o", f"{tmp_path}/p.html"], standalone_mode=False)
    page = (tmp_path / "p.html").read_text()
    for words in ("Count the trees.", "&lt;script&gt;prune", '"score">0.50', "Careless."):
        assert words in page


@pytest.mark.parametrize("id", ["mine", "pyspy"])
def test_a_task_file_saved_unreadable_says_so(tmp_path, id):
    ready = queue.Queue()
    task = task_file(tmp_path, "def grade(): return {}", id=id)
    job = with_background_grading(options.job(str(task), tmp_path / "w"), lambda: ready.put(1))
    score(job)
    task.write_text("half saved")
    ready.get(timeout=120)
    assert "has no front matter" in score(job).as_json()["warnings"][0]


def test_a_short_key_is_explained_and_its_criterion_fails(tmp_path, command):
    code = """
        import csv
        def grade(workspace_path):
            rows = list(csv.DictReader(open(workspace_path + "/beds.csv")))
            return {"any": float(bool(rows)), "done": float(all(row.get("crop") for row in rows))}
    """
    root = write(tmp_path / "w", {"beds.csv": "bed,sun\n1,full\n"})
    status, report, _ = command("check", task_file(tmp_path, code), "-w", root, "--yes")
    assert (status, report["automated_score"], report["criteria"][0]["status"]) == (1, 0.5, "fail")
    explanation = report["explanations"]["done"]
    assert (explanation["line"], explanation["files"]) == (13, ["beds.csv"])
    assert "crop" in explanation["text"] and explanation["gain"] == 0.5
