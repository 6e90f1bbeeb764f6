import os

import pytest

from recipes.core.system.problems import BadInput
from recipes.pyspy.profiles.model import Function
from recipes.pyspy.profiles.source import MAX_LINES, SOURCE_LIMIT, read_source

SOURCE = "x = 1\r\n\r\ndef work(\r\n    n,\r\n):\r\n\treturn '\x1b'\r\n\r\ndef other(): ...\r\n"


@pytest.mark.parametrize("file", ["job.py", "/another/machine/job.py", "C:\\src\\job.py"])
def test_the_whole_def_is_found_under_the_given_folder(tmp_path, file):
    (tmp_path / "job.py").write_text(SOURCE)
    excerpt = read_source(Function("Job.work", file, line=6), tmp_path)
    assert (excerpt.first, excerpt.lines) == (3, ["def work(", "    n,", "):", "    return '�'"])


def test_a_long_function_is_cut_around_its_hottest_line(tmp_path):
    (tmp_path / "job.py").write_text("def work():\n" + "    pass\n" * 5000)
    excerpt = read_source(Function("work", "job.py", line=2, lines={2: 1, 3000: 9}), tmp_path)
    assert len(excerpt.lines) == MAX_LINES
    assert excerpt.first < 3000 < excerpt.first + MAX_LINES


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("<frozen os>", "no source"),
        ("pipe.py", "Can't find"),
        ("x" * 5000, "Can't find"),
        ("huge.py", "larger than"),
        ("short.py", "no line 50"),
    ],
    ids=lambda value: value[:12],
)
def test_why_there_is_no_source(tmp_path, file, cause):
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "huge.py").write_bytes(b"#" * (SOURCE_LIMIT + 1))
    (tmp_path / "short.py").write_text("pass\n")
    with pytest.raises(BadInput, match=cause):
        read_source(Function("work", file, line=50), tmp_path)
