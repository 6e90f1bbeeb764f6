"""What a user gives is read as it was meant, or refused by name."""

import errno
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.core.grading.verdicts import read_verdicts
from recipes.core.system.files import decode
from recipes.core.system.problems import FREE_SPACE, BadInput, Problem
from recipes.postgres.plans.reader import read_plan
from recipes.postgres.sql.workload import read_queries
from recipes.pyspy.profiles.reader import read_profile, read_profile_argument
from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.reading.transcript import read_reply, read_transcript

READERS = [
    read_queries, read_plan, read_profile, read_profile_argument, read_task, read_reply,
    read_transcript, read_verdicts,
]  # fmt: skip


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"], ids=["plain", "bom"])
def test_latin_1_is_refused_with_the_file_the_line_and_the_fix(tmp_path, read, start):
    file = tmp_path / "given.md"
    file.write_bytes(start + "SELECT 1;\r\n\r\nSELECT 'Zürich';".encode("latin-1"))
    with pytest.raises(BadInput, match=f"Line 3 of {file} is not UTF-8 text.\nSave the file as"):
        read(file)


@given(st.text(), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_unicode_is_read_as_written(text, encoding):
    text = f"a\ufffd{text}"
    assert decode(text.encode(encoding)) == text


def test_utf_16_that_is_cut_short():
    with pytest.raises(BadInput, match="Line 2 of it is not UTF-16"):
        decode("a\nb".encode("utf-16")[:-1], "it")


@pytest.mark.parametrize("key", ["vlm_seen", "has_legend"])
@pytest.mark.parametrize(
    "answer", [100, -1, 1.01, float("nan"), 10**400, "yes", "1"], ids=lambda a: str(a)[:5]
)
def test_a_verdict_outside_0_to_1_is_refused(tmp_path, key, answer):
    (file := tmp_path / "verdicts.json").write_text(json.dumps({key: answer}))
    with pytest.raises(BadInput, match=f"answer to {key} is .* not a number from 0 to 1"):
        read_verdicts(file)


def test_a_judges_notes_are_not_verdicts(tmp_path):
    given = {"vlm_a": 0.5, "b": True, "notes": "Seen.", "judge_seconds": 12}
    (file := tmp_path / "verdicts.json").write_text(json.dumps(given))
    assert read_verdicts(file).answers == {"vlm_a": 0.5, "b": 1}


def test_a_full_disk_gets_its_own_advice_whoever_met_it():
    cause = f"Postgres refused: could not extend file: {os.strerror(errno.ENOSPC)}."
    assert Problem(cause, "Correct the query.").fix == FREE_SPACE
