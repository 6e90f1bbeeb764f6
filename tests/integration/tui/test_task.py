import pytest

from recipes.core.system import paths
from tests.support.driving import press, text, until
from tests.support.judge_server import completion
from tests.support.taskfile.console import opened, plain_shell, run, solving
from tests.support.taskfile.task_files import CHART, new_user, rain, server, task_file, write

__all__ = ["new_user", "plain_shell", "server"]

SUM = """---
id: sum
grading_type: hybrid
workspace_files:
  - {path: numbers.txt, content: "4000 321"}
  - {source: absent.csv, dest: absent.csv}
sessions:
  - prompt: Write the sum of numbers.txt to `total.txt`.
  - prompt: Now say goodbye.
---
## Grading Criteria
- [ ] The total is right
- [ ] The reply is polite
## Automated Checks
```python
def grade(transcript, workspace_path):
    from pathlib import Path
    print("looked at it")
    file = Path(workspace_path, "total.txt")
    total = int(file.read_text()) if file.exists() else 0
    # The sum is 4321.
    scores = {"total_right": float(total == 4321)}
    scores["reply_polite"] = float("farewell" in str(transcript))
    return scores
```
## LLM Judge Rubric
### Criterion 1: Clarity (Weight: 75%)
**Score 1.0**: Plain words.
**Score 0.0**: Riddles.
### Criterion 2: Tone (Weight: 25%)
**Score 1.0**: Warm.
**Score 0.0**: Cold.
"""


@pytest.fixture
def sums(tmp_path):
    return write(tmp_path / "bench/tasks", {"sum.md": SUM}) / "sum.md", tmp_path / "work"


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_consent_then_a_live_score_and_nothing_runs_or_shows_unasked(tmp_path, size):
    root = tmp_path / "rain"
    async with opened(CHART, root, size) as pilot:
        await until(pilot, "Run the task's grader?")
        assert "七月" not in text(pilot)
        await pilot.press("y")
        await until(pilot, "Score 0.00")
        await until(pilot, "逐日降雨记录")
        assert "七月" not in text(pilot)
        rain(root)
        await until(pilot, "Score 0.50")
        await pilot.press("R", "down", "enter")
        await until(pilot, "雨季是七月")
    assert not (root / "exec/rain.csv").exists()


async def test_a_grader_that_raises_is_reported_and_commands_still_run(tmp_path):
    file = task_file(tmp_path, "def grade(workspace_path): return 1 / 0")
    async with opened(file, tmp_path / "work") as pilot:
        await until(pilot, "Run the task's grader?")
        await pilot.press("y")
        await until(pilot, "ZeroDivisionError")
        await press(pilot, "enter", "leaves the terminal")
        await run(pilot, "expr 6000 + 789", "6789")


async def test_a_task_file_that_is_saved_again_is_read_again(tmp_path):
    code = "def grade(workspace_path): return {'overall_score': %s}"
    async with opened(task_file(tmp_path, code % 0.25), tmp_path / "work") as pilot:
        await until(pilot, "Run the task's grader?")
        await press(pilot, "y", "Score 0.25")
        await press(pilot, "g", "10  def grade")
        await pilot.press("escape")
        task_file(tmp_path, code % 0.75, prompt="Do it better.")
        await until(pilot, "Do it better.")
        await until(pilot, "Score –")
        await press(pilot, "g", "Run the task's grader?")
        await press(pilot, "y", "Score 0.75")
        (tmp_path / "task.md").write_text("half saved")
        await until(pilot, "Score –")
        await until(pilot, "front matter")


async def test_a_trusted_file_is_not_asked_about_again(tmp_path):
    code = "def grade(workspace_path): return {'overall_score': %s, 'odd': float('nan')}"
    async with opened(task_file(tmp_path, code % 0.25), tmp_path / "work") as pilot:
        await until(pilot, "private copy")
        await press(pilot, "c", "10  def grade")
        await press(pilot, "t", "Score 0.25")
        task_file(tmp_path, code % 0.75)
        await until(pilot, "automated_score 0.75")
        assert "NaN" in text(pilot)


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_the_cause_is_shown_and_the_answer_only_on_request(sums, size):
    async with solving(*sums, size) as pilot:
        await press(pilot, "2", "leaves the terminal")
        await run(pilot, "expr 4000 + 99 > total.txt", "✓ total.txt")
        await press(pilot, "ctrl+right_square_bracket", "└ 4099")
        assert "total == •••" in text(pilot)
        assert "Fixing this gains 0.50" in text(pilot)
        assert "4321" not in text(pilot)
        await press(pilot, "a", "total == 4321")
        await press(pilot, "a", lambda: "4321" not in text(pilot))
        await press(pilot, "o", "╭─ total.txt")
        await press(pilot, "escape l", "looked at it")
        await press(pilot, "escape 2", "leaves the terminal")
        await run(pilot, "echo 4321 > total.txt", "Score 0.50")
    assert sorted(each.name for each in sums[1].iterdir()) == ["numbers.txt", "total.txt"]


async def test_each_prompt_has_its_reply_which_is_graded_and_kept(sums):
    async with solving(*sums) as pilot:
        await press(pilot, "r", "Reply 1 of 2")
        await pilot.press(*"farewell")
        await until(pilot, "Score 0.50")
        await press(pilot, "ctrl+n", "Now say goodbye.")
        await pilot.press(*"ciao")
    async with solving(*sums) as pilot:
        await until(pilot, "ciao")
        await press(pilot, "ctrl+b", "│ farewell")


async def test_the_rubric_is_scored_by_the_operator_or_the_judge(sums, server):
    async with solving(*sums) as pilot:
        await until(pilot, "blended_score   ? unjudged")
        await press(pilot, "j", "Clarity · weight 75%")
        await press(pilot, "enter down enter", "Rubric score 0.75 (operator's verdict)")
        await press(pilot, "escape", "blended_score   0.38 operator's verdict")
        await press(pilot, "j a", "Rubric score 1.00 (judged by little-eye)")
        await press(pilot, "escape", "blended_score   0.50 judged by little-eye")


async def test_a_missing_source_is_named_and_reset_brings_inputs_back(sums):
    numbers = sums[1] / "numbers.txt"
    async with solving(*sums) as pilot:
        await until(pilot, "✗ absent.csv")
        await until(pilot, "The input absent.csv is missing")
        numbers.write_text("edited")
        await press(pilot, "x", "Bring back numbers.txt")
        await press(pilot, "down enter", lambda: numbers.read_text() == "4000 321")
    assert [each.read_text() for each in paths.state().rglob("before-reset/*/*")] == ["edited"]


async def test_the_warm_up_runs_when_allowed_and_screenshots_are_offered(tmp_path):
    async with solving(CHART, tmp_path / "rain", (80, 24)) as pilot:
        await press(pilot, "w", "mkdir -p")
        await press(pilot, "y", lambda: (tmp_path / "rain/exec/rain.csv").exists())
        await until(pilot, lambda: not pilot.app.screen.running)
        await press(pilot, "2", "leaves the terminal")
        await run(pilot, "expr 6000 + 789", "6789")
        await press(pilot, "ctrl+right_square_bracket s", "Take it")


async def test_of_two_answers_typed_together_the_first_counts(sums):
    async with opened(*sums) as pilot:
        await until(pilot, "Run the task's grader?")
        review = pilot.app.screen.query_one("GraderReview")
        review.action_decide(True)
        review.action_decide(False)
        await until(pilot, "Score 0.00")


async def test_the_help_leaves_out_keys_that_mean_something_else_here(sums):
    async with solving(*sums) as pilot:
        await press(pilot, "question_mark", "Type to search")
        await pilot.press(*"console.reset")
        await until(pilot, lambda: "task.zoom" not in text(pilot))
        await until(pilot, "Bring the task's inputs back")
        assert "Remove what the console made" not in text(pilot)


async def test_the_parting_message_names_the_folder_that_holds_the_work(sums):
    async with solving(*sums) as pilot:
        assert pilot.app.screen.exit_message.startswith(f"Results are in {sums[1]}\n")


async def test_a_graders_chat_request_is_for_a_judge_and_not_a_yes_or_no(tmp_path, server):
    code = """
        from openai import OpenAI
        def grade():
            try:
                asked = [{"role": "user", "content": "Mark this essay."}]
                reply = OpenAI().chat.completions.create(model="any", messages=asked)
            except Exception:
                return {"judged": 0.0}
            return {"judged": float(reply.choices[0].message.content)}
    """
    server.replies = [(200, completion("0.75"))]
    async with solving(task_file(tmp_path, code), tmp_path / "work") as pilot:
        await until(pilot, "j Judge")
        await press(pilot, "j", "Request 1 wants a written reply")
        assert "Answer yourself" not in text(pilot) and "y Yes" not in text(pilot)
        await press(pilot, "y a", "The grader has the replies of little-eye")
        await until(pilot, "Score 0.75")
