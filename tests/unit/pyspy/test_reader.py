import json
import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recipes.core.system.problems import BadInput
from recipes.pyspy.profiles.formats.builder import DEPTH_LIMIT
from recipes.pyspy.profiles.formats.collapsed import LINE_LIMIT
from recipes.pyspy.profiles.layout import Flame
from recipes.pyspy.profiles.ranking import rank
from recipes.pyspy.profiles.reader import SIZE_LIMIT, parse_profile, read_profile
from tests.conftest import SHARED, needs_shared
from tests.support.pyspy.profiles import evented, named, sampled, shares, speedscope

GOOD = speedscope({"main": ["main;a", "main;b", "main;a", ""]})
EVENTS = evented(("O", 0, 0), ("O", 1, 1), ("C", 1, 4), ("C", 0, 4), ("O", 2, 6), ("C", 2, 10))


@needs_shared
def test_public_profiles_read_as_expected():
    folder = SHARED / "samples/profiles"
    expected = json.loads((folder / "expected.json").read_text())
    assert len(expected) >= 12
    for name, top in expected.items():
        found = [(f.name, round(f.self_percent, 2)) for f in read_profile(folder / name).functions]
        assert [share for _, share in found[: len(top)]] == [f["self_percent"] for f in top], name
        assert {(f["name"], f["self_percent"]) for f in top} <= set(found), name


@pytest.mark.parametrize("data", [GOOD, b"main;a 2\nmain;b 1\n 1\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_empty_stacks_count_in_the_total(data, encoding):
    profile = parse_profile(data.decode().replace("\n", " \r\n\r\n").encode(encoding))
    assert shares(profile) == {"a": (50, 50), "b": (25, 25), "main": (0, 75)}
    assert profile.sample_count == 4


def test_events_become_time_and_gaps_count():
    assert shares(parse_profile(EVENTS)) == {"c": (40, 40), "b": (30, 30), "a": (10, 40)}


def test_a_function_split_by_line_is_one_function():
    work = sampled("main;work:7", "main;work:9", "main;work:9", "main").functions[0]
    assert (work.name, work.self_percent, work.line) == ("work", 75, 7)
    assert work.lines == pytest.approx({7: 25, 9: 50})


def test_namesakes_in_different_files_stay_apart():
    profile = parse_profile(b"run (a.py:1) 2\nrun (b.py:1) 1\nrun (a.py:5) 1\n")
    assert [(f.file, f.self_percent) for f in profile.functions] == [("a.py", 75), ("b.py", 25)]


def test_the_busiest_thread_keeps_its_index_in_the_file():
    profile = parse_profile(speedscope({"none": [], "idle": [""] * 9, "busy": ["a", "a"]}))
    assert (profile.busiest.name, profile.busiest.index) == ("busy", 2)


def test_units_are_converted_or_left_out_with_a_note():
    document = json.loads(speedscope({"s": ["a"], "ms": ["b"], "heap": ["c"]}))
    document["profiles"][1] |= {"unit": "milliseconds", "weights": [30]}
    document["profiles"][2] |= {"unit": "bytes"}
    profile = parse_profile(json.dumps(document).encode())
    assert shares(profile) == {"b": (75, 75), "a": (25, 25)}
    assert "heap" in profile.notes[0]


@pytest.mark.parametrize(
    ("frame", "name", "file"),
    [
        ("[bold]x[/] (a b/[red].py:3)", "[bold]x[/]", "a b/[red].py"),
        ("step 2 (job 10.py:3)", "step 2", "job 10.py"),
        ("f (x) (copy (1)/a.py:3)", "f (x)", "copy (1)/a.py"),
        ("f (C:\\Program Files (x86)\\a.py:3)", "f", "C:\\Program Files (x86)\\a.py"),
        ("f (1) draft/a.py:3)", "f", "1) draft/a.py"),
        ("f (a.py)", "f", "a.py"),
        ("operator() (int, char)", "operator() (int, char)", ""),
        ("{main}", "{main}", ""),
        ("pass 12", "pass 12", ""),
    ],
)
def test_odd_names(frame, name, file):
    (function,) = parse_profile(f"{frame} 5\n".encode()).functions
    assert (function.name, function.file) == (name, file)


def test_recursion_counts_once_however_deep():
    profile = sampled(";".join(["walk"] * 2000), "other")
    assert shares(profile)["walk"] == (50, 50)
    for time_order in (False, True):
        assert len(list(Flame(profile, time_order=time_order).rows(80))) == 2001


REFUSED = [
    (b"", "is empty"),
    (b"\xef\xbb\xbf \r\n", "is empty"),
    (speedscope({}), "no samples"),
    (speedscope({"main": ["", ""]}), "no samples"),
    (b"a;b 0\n", "no samples"),
    (b"a;b 3\na;c 4\na;", "truncated"),
    (b"a;b 3\nmain (job.p", "truncated"),
    (b"Dear diary,\nit is day 3\nof profiling.\n", "neither"),
    (b'[{"ph": "X"}]', "neither"),
    (b'[\n  {\n    "ts": 1,\n    "pid": 2\n  }\n]', "neither"),
    (b'{"nodes": []}', "not a speedscope profile"),
    (GOOD.replace(b"[0, 2]", b"[0, 9]"), "refers to a frame"),
    (GOOD.replace(b"[0, 2]", b"[0, -1]"), "refers to a frame"),
    (GOOD.replace(b"0.01, ", b"", 1), "4 samples but 3 weights"),
    (GOOD.replace(b"0.01", b"-1"), "weights"),
    (GOOD.replace(b"0.01", b"1e308"), "too large"),
    (evented(("O", 0, 0), ("O", 1, 1)), "truncated"),
    (evented(("O", 0, 0), ("C", 1, 1)), "not the innermost"),
    (evented(("O", 0, 5), ("C", 0, 1)), "back in time"),
    (b"a" * LINE_LIMIT + b" 1", "longer than the limit"),
    (b'{"x":' + b"[" * 200_000, "nested"),
    (b"a;" * DEPTH_LIMIT + b"a 1", "deeper than the limit"),
    (speedscope({"main": ["a;" * DEPTH_LIMIT + "a"]}), "deeper than the limit"),
    (evented(*[("O", 0, 0)] * (DEPTH_LIMIT + 1)), "deeper than the limit"),
]


@pytest.mark.parametrize(("data", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_refusals_name_the_file_and_the_cause(data, cause):
    with pytest.raises(BadInput, match=rf"^p\.json .*{cause}"):
        parse_profile(data, "p.json")


def test_few_events_cannot_make_endless_stacks(monkeypatch):
    monkeypatch.setattr("recipes.pyspy.profiles.formats.speedscope.EVENTED_FRAME_LIMIT", 1000)
    with pytest.raises(BadInput, match="distinct stacks"):
        parse_profile(evented(*[("O", 0, 0)] * 100))


def test_json_cut_anywhere_is_called_truncated():
    for data in (GOOD, EVENTS):
        for end in range(1, len(data)):
            with pytest.raises(BadInput, match="truncated"):
                parse_profile(data[:end])


def test_a_huge_file_and_a_pipe_are_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(SIZE_LIMIT + 1)
    os.mkfifo(tmp_path / "pipe")
    for name, cause in (("huge", "limit of 256 MB"), ("pipe", "not a regular file")):
        with pytest.raises(BadInput, match=cause):
            read_profile(tmp_path / name)


def test_names_cannot_drive_the_terminal():
    assert named(sampled("a\x1b[2J\n"), "a\x1b[2J\n").label == "a�[2J�"


def read_or_refuse(data):
    with suppress(BadInput):
        profile = parse_profile(data)
        assert sum(f.self_percent for f in profile.functions) <= 100.001
        assert all(0 <= f.self_percent <= f.total_percent + 1e-6 < 101 for f in profile.functions)
        assert profile.summary and rank(profile).sentence
        for time_order in (False, True):
            flame = Flame(profile, time_order=time_order, apart=True)
            assert len(list(flame.rows(20))) > 1
            for function in profile.functions:
                if box := flame.find(function):
                    assert list(flame.rows(20, box))


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 200))
EXTREMES = [0, 1, 2, -1, 10**400, 1e308, -1e308, 5e-324, "", "\ud800", "O", "C", "nanoseconds"]
VALUES = st.recursive(
    st.sampled_from(EXTREMES) | st.none() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=3,
)
PIECES = [*'ab; ;()\n\r\t:#{"0 1\0é²', " (", ".py", " 1e99\n", " 2\n", " 0.5\n", " nan\n"]


@settings(max_examples=EXAMPLES)
@given(st.sampled_from([GOOD, EVENTS]), st.lists(st.tuples(st.integers(0, 99), VALUES), max_size=3))
def test_fuzz_values(data, edits):
    document = json.loads(data)
    for at, value in edits:
        everywhere = list(places(document))
        holder, key = everywhere[at % len(everywhere)]
        holder[key] = value
    read_or_refuse(json.dumps(document).encode())


@settings(max_examples=EXAMPLES)
@given(st.sampled_from([GOOD, EVENTS, b""]), st.integers(0, 400), st.binary(max_size=6))
def test_fuzz_bytes(data, at, noise):
    read_or_refuse(data[:at] + noise + data[at + len(noise) :])


@settings(max_examples=EXAMPLES)
@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_fuzz_collapsed(pieces):
    read_or_refuse("".join([*pieces, " 1\n"]).encode())


@pytest.mark.parametrize(
    "form",
    ["job.py:{}:{}", "{} - job.py:{}", "{} job.py:{}", "{}:job.py:{}", "{}@job.py:{}", "{}:{}"],
)
def test_frames_with_colons_are_one_function_whatever_their_lines(form):
    stacks = [(20, "crunch", 5, 30), (20, "crunch", 6, 30), (21, "load", 12, 40)]
    text = "".join(
        f"tid:101;{form.format('main', caller)};{form.format(name, line)} {count}\n"
        for caller, name, line, count in stacks
    )
    profile = parse_profile(text.encode())
    assert shares(profile) == {"crunch": (60, 60), "load": (40, 40), "main": (0, 100)}
    assert named(profile, "crunch").file == ("job.py" if "job" in form else "")
    assert named(profile, "crunch").lines == {5: 30, 6: 30}
    assert [thread.name for thread in profile.threads] == ["tid:101"]


@pytest.mark.parametrize("name", ["std::vec::Vec", "kworker/0:1", "Ljava/io/File:::read", "T1"])
def test_other_names_with_colons_stay_whole(name):
    assert shares(parse_profile(f"{name} 5\n".encode())) == {name: (100, 100)}


@pytest.mark.parametrize(
    ("root", "thread"),
    [("thread (0x7F0{}): Pool", "thread (0x7F02): Pool"), ("P9;T0:{}", "P9 T0:2")],
)
def test_a_first_frame_that_names_a_thread_is_a_thread(root, thread):
    profile = parse_profile(f"{root.format(1)};a 1\n{root.format(2)};a 3\n".encode())
    assert (shares(profile), profile.busiest.name) == ({"a": (100, 100)}, thread)


def test_two_counts_on_every_line_are_a_comparison():
    before = parse_profile(b"m;a;parse 40 10\r\nm;b;parse 20 10\r\nm;draw 40 60\r\nm;new 0 20\r\n")
    assert {f.name: f.self_percent for f in before.top()} == {"parse": 60, "draw": 40}
    after = {f.name: f.self_percent for f in before.after.top()}
    assert after == {"draw": 60, "parse": 20, "new": 20}
    assert "two counts" in before.notes[0]
    assert parse_profile(b"m;step 1 40\nm;draw 60\n").after is None


@pytest.mark.parametrize("limit", ["FUNCTIONS", "FRAMES"])
@pytest.mark.parametrize("data", [GOOD, b"main;a 1\nmain;b 1\n"], ids=["json", "collapsed"])
def test_distinct_functions_are_limited(monkeypatch, data, limit):
    monkeypatch.setattr(f"recipes.pyspy.profiles.formats.builder.MAX_{limit}", 2)
    with pytest.raises(BadInput, match=f"limit of 2 distinct {limit.lower()}"):
        parse_profile(data)


def test_an_empty_file_is_not_blamed_on_the_way_py_spy_was_stopped():
    with pytest.raises(BadInput) as refusal:
        parse_profile(b"", "p.json")
    assert refusal.value.fix == "Check the command that wrote it: it gave no output."


def test_a_speedscope_file_with_places_in_its_names_is_not_split_by_line():
    process = 'process 7:"gunicorn site.py:app"'
    names = [process, "job.py:crunch:5", "job.py:crunch:6", "load (job.py:12)"]
    track = {"type": "sampled", "samples": [[0, 1], [0, 2], [0, 3]], "weights": [30, 30, 40]}
    document = {"shared": {"frames": [{"name": name} for name in names]}, "profiles": [track]}
    profile = parse_profile(json.dumps(document).encode())
    assert shares(profile) == {"crunch": (60, 60), "load": (40, 40), process: (0, 100)}
    assert named(profile, "crunch").place == "job.py:5"
