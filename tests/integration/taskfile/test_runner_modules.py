from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.runner import consent
from recipes.taskfile.runner.session import GraderSession
from tests.support.taskfile.task_files import task_file

GRADER = """
try:
    from words import tidy
except ImportError:
    tidy = str

def grade(transcript, workspace_path):
    return {"tidied": float(tidy(" Yes ") == "yes")}
"""


def test_a_grader_imports_from_beside_its_runner_and_consent_covers_that(tmp_path):
    for folder in ("tasks", "scripts", "work"):
        (tmp_path / folder).mkdir()
    (tmp_path / "scripts/words.py").write_text("from cases import lower\ntidy = lower")
    (tmp_path / "scripts/cases.py").write_text("def lower(text): return text.strip().lower()")
    task = read_task(task_file(tmp_path / "tasks", GRADER))
    assert "scripts/words.py, scripts/cases.py" in consent.risk(task)
    consent.give(task)
    with GraderSession(task) as session:
        for _ in range(2):
            result = session.run(tmp_path / "work")
            assert (result.scores, result.warnings) == ({"tidied": 1.0}, ())
    (tmp_path / "scripts/cases.py").write_text("lower = str")
    assert consent.is_needed(task)
