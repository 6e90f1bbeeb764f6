import re

import pytest

from tests.conftest import needs_shared
from tests.support.postgres.forgeries import FORGERIES
from tests.support.recorded import Recorded

each_forgery = pytest.mark.parametrize(
    ("forge", "finding"), FORGERIES, ids=[each[0].__name__ for each in FORGERIES]
)


@each_forgery
def test_verify_finds(tmp_path, forge, finding):
    forge(run := Recorded("postgres", tmp_path))
    found = run.findings()
    assert any(re.match(finding, each) for each in found), found


@needs_shared
@each_forgery
def test_the_grader_gives_full_marks_to(tmp_path, forge, finding):
    forge(run := Recorded("postgres", tmp_path))
    assert run.reference_scores() == [0.6, 1.0]
