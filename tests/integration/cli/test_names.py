"""Escape codes in a name reach the terminal from no command."""

import shutil

import pytest

import assets
from tests.support.running import Command

CODES = "\x1b]0;owned\x07\x9b2J"
# Each word in capitals is a file or folder with the codes in its name.
LINES = [
    "check pyspy -w GONE", "check pyspy -w EMPTY", "check pyspy -w WORK -w EMPTY", "check GONE",
    "verify pyspy -w EMPTY", "export pyspy -w WORK -o PAGE", "open EMPTY", "run GONE", "new NEW",
    "plan PLAN", "plan GONE", "flame PROFILE", "audit EMPTY", "demo GONE", "practice GONE",
    "advise --dsn x --queries PLAN", "doctor GONE",
]  # fmt: skip


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    made = {word: folder / f"{word}{CODES}" for word in ("GONE", "EMPTY", "WORK", "PLAN", "NEW")}
    made |= {"PAGE": folder / f"page{CODES}.html", "PROFILE": folder / f"stacks{CODES}"}
    made["EMPTY"].mkdir()
    (made["WORK"] / "results").mkdir(parents=True)
    (made["WORK"] / "results/report.md").write_text(f"top_hotspots: a{CODES}=1%")
    (made["WORK"] / f"results/extra{CODES}").touch()
    made["PROFILE"].write_text(f"main;work{CODES} 3\n")
    shutil.copy(assets.path("demo/postgres/results/baseline_plans/q1.json"), made["PLAN"])
    return made


@pytest.mark.parametrize("line", LINES)
def test_no_code_is_printed(names, line):
    done = Command().run(*(names.get(word, word) for word in line.split()))
    printed = done.stdout + done.stderr
    assert printed and not set(printed) & {"\x1b", "\x07", "\x9b"}, printed
