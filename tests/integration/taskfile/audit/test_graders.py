"""Every planted flaw is found, and a sound grader gets no finding."""

import pytest

from recipes.taskfile.audit.runs import Worker
from tests.support.taskfile.audit.flawed import FLAWED
from tests.support.taskfile.audit.fresh import FRESH
from tests.support.taskfile.audit.runner_style import RUNNER_STYLE
from tests.support.taskfile.audit.script_style import SCRIPT_STYLE
from tests.support.taskfile.audit.short_style import SHORT_STYLE
from tests.support.taskfile.audit.sound import SOUND
from tests.support.taskfile.audit.whole_flawed import WHOLE_FLAWED
from tests.support.taskfile.audit.whole_sound import WHOLE_SOUND

CASES = [
    *FLAWED,
    *SOUND,
    *FRESH,
    *WHOLE_FLAWED,
    *WHOLE_SOUND,
    *RUNNER_STYLE,
    *SCRIPT_STYLE,
    *SHORT_STYLE,
]
WITH_SOLVED = [(case, True) for case in CASES]
WITHOUT = [
    pytest.param(case, False, marks=pytest.mark.matrix) for case in CASES if not case.needs_solved
]


@pytest.fixture(scope="module")
def worker():
    with Worker() as one:
        yield one


@pytest.mark.parametrize(("case", "with_solved"), [*WITH_SOLVED, *WITHOUT], ids=str)
def test_the_audit_finds_the_planted_flaw_or_nothing(case, with_solved, worker, tmp_path):
    audit = case.audit(tmp_path, with_solved, worker)
    assert not audit.error
    if case.flaw:
        assert case.flaw in [f"{each.kind} {each.key}" for each in audit.findings]
    else:
        assert [each.problem for each in audit.findings] == []
        assert audit.solved_score == (1 if with_solved else None)
