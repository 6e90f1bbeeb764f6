import json
import subprocess
import sys

import pytest
from textual.screen import Screen

from console.tui.app import ConsoleApp
from console.tui.viewers.flame import FlameScreen
from tests.support.pyspy.profiles import sampled, speedscope

BEFORE = speedscope({"main": ["main;slow"] * 3 + ["main;[bold]b\x1b"]})


def flame(*arguments, data=b"", python=()):
    command = [sys.executable, *python, "-m", "console", "flame", *arguments]
    return subprocess.run(command, input=data, capture_output=True)


def test_json_from_standard_input_without_loading_textual():
    done = flame("-", "--json", data=BEFORE, python=["-X", "importtime"])
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["schema"], answer["samples"]) == (0, 1, 4)
    assert answer["functions"][0] == {
        "name": "slow", "file": "job.py", "self_percent": 75, "total_percent": 75,
    }  # fmt: skip
    assert b"msgspec" in done.stderr and b"textual" not in done.stderr


def test_a_table_when_there_is_no_terminal():
    assert flame("-", data=BEFORE).stdout.decode().splitlines()[2:4] == [
        " 75.00%  75.00%  slow  (job.py:1)",
        " 25.00%  25.00%  [bold]b�  (job.py:1)",
    ]


def test_two_profiles_are_compared(tmp_path):
    after = tmp_path / "after fix.json"
    after.write_bytes(speedscope({"main": ["main;slow", "main;x", "main;y", "main;z"]}))
    assert b" 75.00%  25.00%  -50.00  slow" in flame("-", after, data=BEFORE).stdout
    change = json.loads(flame("-", after, "--json", data=BEFORE).stdout)["changes"][0]
    assert (change["name"], change["self_points"]) == ("slow", -50)


@pytest.mark.parametrize(("data", "cause"), [(b"", b"is empty"), (BEFORE[:99], b"is truncated")])
def test_an_empty_or_truncated_profile_is_exit_2(data, cause):
    done = flame("-", "--json", data=data)
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"Standard input " + cause in done.stderr


async def test_b_switches_profiles_and_escape_leaves_the_first_screen_alone():
    before, after = sampled("a", "b"), sampled("b")
    screen = FlameScreen(before, "[bold]", after)
    async with ConsoleApp(screen).run_test() as pilot:
        await pilot.pause()
        assert screen.view.profile is after
        await pilot.press("b", "escape")
        assert screen.view.profile is before and pilot.app.screen is screen


async def test_escape_goes_back_to_the_screen_that_opened_it():
    first = Screen()
    async with ConsoleApp(first).run_test() as pilot:
        await pilot.app.push_screen(FlameScreen(sampled("a"), "profile.json"))
        await pilot.press("escape")
        assert pilot.app.screen is first


def test_one_file_with_two_counts_is_compared():
    done = flame("-", "--json", data=b"main;slow 75 25\nmain;rest 25 75\n")
    changes = {each["name"]: each["self_points"] for each in json.loads(done.stdout)["changes"]}
    assert (changes["slow"], changes["rest"]) == (-50, 50)


@pytest.mark.parametrize("command", ["flame", "plan"])
def test_closed_standard_input_is_a_clear_error(command):
    line = ["sh", "-c", '"$@" <&-', "sh", sys.executable, "-m", "console", command, "-"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, "Standard input is closed" in done.stderr) == (2, True)
