import json
import subprocess
import sys
from pathlib import Path

import pytest

from recipes.core.system.problems import BadInput
from recipes.pyspy.profiles.joining import join_recordings
from recipes.pyspy.profiles.reader import parse_profile
from tests.support.pyspy.profiles import evented, shares, speedscope

PROGRAM = """
import time
def spin():
    end = time.monotonic() + 0.6
    while time.monotonic() < end:
        pass
spin()
"""


def test_threads_go_on_with_their_frames_renumbered():
    first = speedscope({'Thread 1 "Main"': ["m;a"], 'Thread 2 "Pool"': ["c"]})
    second = speedscope({'Thread 0x9F "Main"': ["b", "m;a"]})
    joined = join_recordings([first, speedscope({}), second])
    profile = parse_profile(joined)
    assert shares(profile) == {"a": (50, 50), "b": (25, 25), "c": (25, 25), "m": (0, 50)}
    assert [len(thread.samples) for thread in profile.threads] == [3, 1]
    assert json.loads(joined)["profiles"][0]["endValue"] == pytest.approx(0.03)


def test_a_restarted_process_is_one_frame():
    runs = [speedscope({"main": [f"process {pid};work"]}, file="") for pid in (41, 52)]
    assert shares(parse_profile(join_recordings(runs)))["process 41"] == (0, 100)


@pytest.mark.parametrize("bad", [b'{"prof', evented(("O", 0, 0), ("C", 0, 1))])
def test_a_bad_recording_is_named(bad):
    with pytest.raises(BadInput, match="Recording 2"):
        join_recordings([speedscope({"main": ["a"]}), bad])


def test_two_real_runs_join_into_one_thread(tmp_path):
    (tmp_path / "job.py").write_text(PROGRAM)
    py_spy = Path(sys.executable).with_name("py-spy")
    recordings = []
    for name in "12":
        record = [py_spy, "record", "-s", "-f", "speedscope", "-o", name, "--"]
        subprocess.run([*record, sys.executable, "job.py"], cwd=tmp_path, capture_output=True)
        recordings.append((tmp_path / name).read_bytes())
    profile = parse_profile(join_recordings(recordings))
    assert profile.sample_count == sum(parse_profile(data).sample_count for data in recordings)
    assert profile.functions[0].name == "spin"
    assert len(profile.threads) == 1
