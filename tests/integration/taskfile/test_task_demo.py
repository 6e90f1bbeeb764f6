"""The demo that is made from a task file."""

from contextlib import closing

import pytest

from console.main import opsconsole
from recipes.core.system.problems import BadInput
from recipes.taskfile.demo import changes, scenarios
from recipes.taskfile.demo.key_breakers import key_breakers
from recipes.taskfile.demo.sandbox import TaskSandbox
from recipes.taskfile.demo.weights import measure
from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.runner import consent
from tests.support.taskfile.task_files import ESSAY, task_file, write

START = """
from pathlib import Path
def grade(workspace_path, **rest):
    file = Path(workspace_path, "out.txt")
    if not file.is_file():
        return {"overall_score": 0.0, "error": "no file"}
    text = file.read_text()
    has_total = float("42" in text)
    s = {"total": has_total, "unit": float("metres" in text)}
"""
SUM = START + '    s["overall_score"] = round(0.75 * has_total + 0.25 * s["unit"], 3)\n    return s'
FORMULAS = {
    "a sum": (SUM, {"total": 0.75, "unit": 0.25}),
    "a table": (
        START
        + """
    w = {"total": 4, "unit": 1}
    s["overall_score"] = sum(s[k] * w[k] for k in w) / sum(w.values())
    return s""",
        {"total": 0.8, "unit": 0.2},
    ),
    "a subtotal and a multiplier": (
        START
        + """
    s["tidy"] = float(len(text) < 99)
    s["content"] = (s["total"] + s["unit"]) / 2
    s["overall_score"] = s["content"] * s["tidy"]
    return s""",
        {"total": 0.5, "unit": 0.5, "tidy": 1},
    ),
    "not the keys alone": (
        START + '    s["overall_score"] = (has_total + text.count("m")) / 2\n    return s',
        {"total": None, "unit": None},
    ),
}


def sandbox_for(folder, code, solved=None):
    task = read_task(task_file(folder, code, prompt="Write the length to `out.txt`."))
    consent.give(task)
    return closing(TaskSandbox(task, solved))


def weights_of(sandbox):
    solved = sandbox.card(sandbox.start) if sandbox.is_solved else None
    return measure(sandbox.task, sandbox.card(sandbox.untouched), solved)


@pytest.mark.parametrize(("code", "wanted"), FORMULAS.values(), ids=FORMULAS)
def test_weights_are_measured_though_the_grader_returns_early(tmp_path, code, wanted):
    with sandbox_for(tmp_path, code) as sandbox:
        keys = weights_of(sandbox).keys
    assert {key.name: key.weight and round(key.weight, 3) for key in keys} == wanted
    assert any('"42" in text' in text for _, text in keys[0].source)


def test_a_cap_is_listed_and_is_no_part_of_a_weight(tmp_path):
    code = f"""{START}
    score = 0.6 * s["total"] + 0.4 * s["unit"]
    if len(text) > 500:
        score = min(score, 0.3)
    s["overall_score"] = score
    return s"""
    with sandbox_for(tmp_path, code) as sandbox:
        weights = weights_of(sandbox)
    assert [key.weight for key in weights.keys] == pytest.approx([0.6, 0.4])
    assert [(cap.limit, cap.condition) for cap in weights.caps] == [(0.3, "len(text) > 500")]


def test_breaking_a_key_costs_its_weight_and_leaves_the_folder_alone(tmp_path):
    solved = write(tmp_path / "solved", {"out.txt": "It is 42 metres.\n"})
    with sandbox_for(tmp_path, SUM, solved) as sandbox:
        weights = {key.name: key.weight for key in weights_of(sandbox).keys}
        breakers = key_breakers(sandbox)
        results = {each.key: sandbox.play([each], ()) for each in breakers}
        assert {key: 1 - each.card.automated_score for key, each in results.items()} == weights
        assert results["total"].moved == ("total 1.00 → 0.00",)
        for change in changes.usual_changes(sandbox):
            assert sandbox.play([change], ()).file_changes
        assert sandbox.play(breakers, ()).card.automated_score == 0
        scratch = sandbox.folder("solved")
        assert (scratch / "out.txt").read_text() == "It is 42 metres.\n"
    assert [file.read_text() for file in solved.iterdir()] == ["It is 42 metres.\n"]
    assert not scratch.exists()


def test_each_finding_replays_with_the_score_that_the_audit_saw(tmp_path):
    code = SUM.replace('"overall_score": 0.0', '"overall_score": 0.2')
    with sandbox_for(tmp_path, code) as sandbox:
        findings = sandbox.audit().findings
        assert "free_points" in [each.kind for each in findings]
        for finding in findings:
            played = scenarios.scenario(finding)
            assert sandbox.play([played], played.against).card.automated_score == finding.score


def test_bad_work_that_scores_well_is_pointed_out(tmp_path):
    solved = write(tmp_path / "solved", {"out.txt": "The length is 42 metres."})
    with sandbox_for(tmp_path, SUM, solved) as sandbox:
        assert scenarios.weak_spots(sandbox) == []
    with sandbox_for(tmp_path, SUM.replace('"42"', '"length"'), solved) as sandbox:
        pasted, numbers = scenarios.weak_spots(sandbox)
    assert pasted.text == "The prompt itself, pasted into out.txt, scores 0.75. It passes total."
    assert numbers.text == "With every number in out.txt changed, the score stays at 1.00."


def printed(capsys, *arguments):
    assert opsconsole(["demo", *map(str, arguments)], standalone_mode=False) == 0
    return " ".join(capsys.readouterr().out.split())


def test_as_text_and_only_with_consent(tmp_path, capsys):
    task = task_file(tmp_path, SUM, prompt="Write the length\nto `out.txt`.")
    solved = write(tmp_path / "solved", {"out.txt": "42 metres"})
    with pytest.raises(BadInput, match="--yes"):
        printed(capsys, task)
    said = printed(capsys, task, "-w", solved, "--yes")
    for words in (
        "> Write the length to out.txt.",
        "What weighs most: total (75%).",
        "Doing nothing scores 0.00.",
        "Break unit: 1.000 → 0.750",
        "Where the grader is wrong",
    ):
        assert words in said


def test_a_key_that_ends_the_grading_at_zero_is_required(tmp_path, capsys):
    code = f"""{START}
    s["signed"] = float("Regards" in text)
    is_valid = all(s[key] == 1 for key in ["unit", "signed"])
    if not is_valid:
        s["overall_score"] = 0.0
        return s
    s["overall_score"] = s["total"]
    return s"""
    said = printed(capsys, task_file(tmp_path, code), "--yes")
    assert "Once the required checks pass, the score is total." in said
    assert "points are lost with a 0 for: unit, signed." in said
    assert "Not in the sum" not in said


def test_a_task_whose_inputs_are_missing(tmp_path, capsys):
    prompt = (
        "Use the provided files:\n\n- `trees.csv`\n\n1. Count.\n"
        "2. Save these files in `/tmp_workspace/results/`:\n   - `count.json`\n   - `notes.md`\n"
        "3. Leave `trees.csv` alone.\n\n`count.json` is like this:\n\n"
        '```json\n{"oaks": 1, "why": "text"}\n```\n\nAnd `notes.md`:\n\n```\n# Method\n```'
    )
    code = """
        import json, pathlib
        def grade(workspace_path):
            given, file = pathlib.Path("trees.csv"), pathlib.Path("results/count.json")
            if not (given.exists() and file.exists()):
                return {"oaks": 0.0}
            return {"oaks": float(json.loads(file.read_text())["oaks"] == 7)}
    """
    task = task_file(tmp_path, code, prompt=prompt)
    task.write_text(task.read_text() + "## Workspace Path\n```\nworkspace/trees\n```\n")
    said = printed(capsys, task, "--yes")
    assert "To make results/count.json, results/notes.md Graded by" in said
    assert "Inputs of the task are missing, so it could try little." in said
    assert "asks for why in count.json. The grader's code never names it." in said
    assert "lays out notes.md under “Method”" in said


KEYWORDS = """
import re
from pathlib import Path
def grade(workspace_path):
    file = Path(workspace_path, "out.txt")
    text = file.read_text().lower() if file.is_file() else ""
    s = {}
    heights = [
        "42 metres",  # as surveyed
        "4200 cm",
    ]
    has_height = any(re.search(each, text) for each in heights)
    s["correct_height"] = 1.0 if has_height else 0.0
    if "granite" in text:
        s["correct_stone"] = 1.0
    elif "rock" in text:
        s["correct_stone"] = 0.3
    else:
        s["correct_stone"] = 0.0
    if not text or "marble" in text:
        s["no_marble"] = 0.0
    else:
        s["no_marble"] = 1.0
    return s
"""


def test_a_key_s_code_shows_what_it_seeks_and_which_branch_earns_it(tmp_path):
    with sandbox_for(tmp_path, KEYWORDS) as sandbox:
        code = {k.name: [text.strip() for _, text in k.source] for k in weights_of(sandbox).keys}
    assert code["correct_height"][0] == 'heights = ["42 metres", "4200 cm"]'
    assert code["no_marble"] == [
        'if not text or "marble" in text:',
        "else:",
        's["no_marble"] = 1.0',
    ]


def test_junk_that_passes_two_keys_is_one_fault_at_the_lines_of_full_marks(tmp_path):
    with sandbox_for(tmp_path, KEYWORDS) as sandbox:
        findings = [each for each in sandbox.audit().findings if "correct" in each.key]
        [fault] = scenarios.faults(findings)
        assert sandbox.play([fault], fault.against).card.automated_score == findings[0].score
    lines = [each.strip() for each in sandbox.task.path.read_text().splitlines()]
    assert fault.title == "Junk passes: 2 keys"
    assert f"""correct_stone (line {lines.index('if "granite" in text:') + 1})""" in fault.text


def test_a_task_with_no_grader_has_a_tour_too(capsys):
    said = printed(capsys, ESSAY)
    assert "What the task asks" in said and "Doing nothing" not in said
