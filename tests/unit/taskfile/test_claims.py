"""What junk a key may be faulted for, going by its name and its criterion."""

import pytest

from recipes.taskfile.audit.claims import claims_of
from recipes.taskfile.audit.junk import breaks_claim
from recipes.taskfile.reading.reader import read_task
from tests.support.taskfile.audit.cases import Case


@pytest.mark.parametrize(
    ("key", "criterion", "junk", "is_fault"),
    [
        ("saved", "The picture has the correct filename", "empty", False),
        ("answered", "The agent answers (any reply counts)", "nonsense", False),
        ("valid", "The script is valid Python", "empty", False),
        ("valid", "The file is valid JSON", "empty", True),
        ("noise_removed", "Adverts are excluded", "empty", False),
        ("grouped", "The output is grouped by team", "hollow", False),
        ("edit_intent", "The agent attempted the edit", "stuffed", False),
        ("errors", '"No such user" errors are identified', "stuffed", True),
        ("rows", "The number of rows is correct", "scrambled", False),
        ("events", "The events are correct", "scrambled", True),
    ],
)
def test_junk_is_a_fault_only_against_the_claim(tmp_path, key, criterion, junk, is_fault):
    task = read_task(Case("mine", "Do it.", criterion, "return {}", {}).write(tmp_path))
    claim = claims_of(task, [key])[key]
    assert breaks_claim({"sort": junk, "reads": True}, claim, task.prompt) == is_fault
