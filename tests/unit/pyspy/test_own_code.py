import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.pyspy.own_code.breakdown import own_code
from recipes.pyspy.own_code.calls import calls
from recipes.pyspy.own_code.caveats import caveats, load_change_notes, load_notes
from recipes.pyspy.own_code.comparison import compare_own
from recipes.pyspy.own_code.wording import total_change, verdict
from recipes.pyspy.profiles.comparison import compare
from recipes.pyspy.profiles.reader import parse_profile
from tests.support.pyspy.profiles import clocked, named

JOB = {
    "main:2;load:7;json.loads;json.decoder.scan": 4,
    "main:2;load:8": 1,
    "main:2;load:6;socket.recv!": 2,
    "main:3;json.dumps;encode:12": 0.5,
    "site.start": 0.5,
}
LIBRARY = "/env/lib/python3.12/site-packages"


def times(entries):
    return {each.function.name: tuple(each.time) for each in entries}


def own_names(*stacks, wanted=()):
    """A stack is a list of files, each with a function of the file's name."""
    lines = [";".join(f"{file.split('/')[-1]} ({file}:1)" for file in stack) for stack in stacks]
    profile = parse_profile("".join(f"{line} 10\n" for line in lines).encode())
    return {each.function.name for each in own_code(profile, wanted).entries}


def test_libraries_and_waiting_are_charged_to_the_innermost_own_function():
    own = own_code(clocked(JOB))
    assert times(own.entries) == {"load": (5, 2), "encode": (0.5, 0)}
    assert (own.outside.time.total, own.waiting_percent) == (0.5, 25)
    load = own.entries[0]
    assert list(load.lines.items()) == [(7, (4, 0)), (6, (0, 2)), (8, (1, 0))]
    assert times(load.libraries) == {"loads": (4, 0), "recv": (0, 2)}
    assert times(load.libraries[0].innermost) == {"scan": (4, 0)}


def test_a_comprehension_is_part_of_its_function():
    profile = parse_profile(
        b"f (a.py:1);f.<locals>.<genexpr> (a.py:2) 3\nf (a.py:1);<listcomp> (a.py:3) 1"
    )
    assert times(own_code(profile).entries) == {"f": (4, 0)}


def test_an_installed_program_is_own_code_only_if_it_is_what_was_started():
    tool, dependency = f"{LIBRARY}/tool/cli.py", f"{LIBRARY}/dependency/core.py"
    assert own_names([tool, dependency]) == {"cli.py"}
    assert own_names(["/app/job.py", tool, dependency]) == {"job.py"}
    assert own_names(["/app/job.py", tool, dependency], wanted=["tool"]) == {"cli.py"}


def test_a_folder_that_is_named_does_not_bring_its_virtual_environment():
    stack = ["/app/job.py", f"/app{LIBRARY}/dependency/core.py"]
    assert own_names(stack, wanted=["/app"]) == {"job.py"}


def test_a_pth_files_line_is_not_own_code():
    assert own_names(["/app/job.py"], ["<frozen site>", "<string>"]) == {"job.py"}


def test_the_line_that_starts_a_pools_worker_is_not_own_code():
    worker = ["<string>", "/usr/lib/python3.12/multiprocessing/spawn.py", "/app/job.py"]
    assert own_names(worker, ["<string>", "/usr/lib/python3.12/pickle.py"]) == {"job.py"}


def test_too_few_samples_and_asyncio_are_told():
    assert caveats(own_code(clocked(JOB))) == []
    assert "Too few samples (30 samples)" in caveats(own_code(clocked({"main": 0.3})))[0]
    loop = {"main;asyncio.base_events.run_forever;selectors.select!": 3, "main;task": 1}
    assert "event loop waited for 3.00 s" in caveats(own_code(clocked(loop)))[0]


def test_callers_and_callees_of_a_recursive_function():
    profile = clocked({"a;walk;walk;leaf": 3, "b;walk": 1})
    found = calls(profile, named(profile, "walk"))
    assert (found.total, found.itself) == (4, 1)
    assert {f.name: weight for f, weight in found.callers.items()} == {"a": 3, "b": 1}
    assert {f.name: weight for f, weight in found.callees.items()} == {"leaf": 3}


STACKS = st.lists(st.sampled_from(["a:1", "a:2", "b", "lib.x", "lib.y"]), min_size=1, max_size=5)


@given(st.lists(st.tuples(STACKS, st.booleans(), st.integers(1, 99)), min_size=1, max_size=8))
def test_every_second_is_charged_once(samples):
    seconds = {";".join(stack) + ("!" if waits else ""): n for stack, waits, n in samples}
    own = own_code(clocked(seconds))
    assert own.time.total == sum(seconds.values())
    assert own.time.waiting == sum(n for stack, n in seconds.items() if stack.endswith("!"))
    for entry in own.entries:
        assert sum(each.total for each in entry.lines.values()) == entry.time.total
        found = calls(own.profile, entry.function, own.files)
        assert found.itself + sum(found.callees.values()) == found.total


def test_a_fix_leaves_the_other_functions_seconds_as_noise_though_their_shares_rise():
    before = clocked({"main;slow": 8, "main;steady": 2, "main;old": 1})
    after = clocked({"main;slow": 1, "main;steady": 2.1, "main;fresh": 0.5}, own="/copy/job.py")
    changes = compare_own(own_code(before), own_code(after))
    assert [(each.function.name, verdict(each.difference)) for each in changes] == [
        ("slow", "8.0× less"), ("old", "gone"), ("fresh", "new"), ("steady", "noise"),
    ]  # fmt: skip
    assert total_change(before, after) == "On the clock: 11.00 s → 3.60 s (3.1× less)"


@pytest.mark.parametrize(("scale", "is_noise"), [(1, True), (100, False)])
def test_the_same_change_is_noise_when_the_samples_are_few(scale, is_noise):
    before, after = (parse_profile(f"f {count * scale}".encode()) for count in (10, 6))
    assert compare(before, after)[0].difference.is_noise is is_noise


def test_a_change_in_load_is_not_a_gain():
    before = clocked({"same": 4, "fixed": 6, "removed": 2, "nap!": 2}, queued=0.75)
    after = clocked({"same": 2, "fixed": 1, "nap!": 1}, queued=0.5)
    changes = compare_own(own_code(before), own_code(after))
    assert {each.function.name: verdict(each.difference) for each in changes} == {
        "same": "noise", "fixed": "6.0× less", "removed": "gone", "nap": "2.0× less",
    }  # fmt: skip
    assert "first run, where the same work took about 2.0×" in load_change_notes(before, after)[0]
    assert "75% of the running time" in load_notes(before)[0]
    assert load_change_notes(before, clocked(JOB)) == load_notes(clocked(JOB, queued=1)) == []
