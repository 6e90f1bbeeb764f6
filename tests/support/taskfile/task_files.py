"""Task files, and a user who has agreed to nothing yet."""

import io
import json
import textwrap
from pathlib import Path

import pytest
from PIL import Image

from console.main import opsconsole
from recipes.core.system import paths
from tests.support.judge_server import serving

TASKS = Path(__file__).with_name("tasks")
CHART, LETTERS, ESSAY = TASKS / "chart.md", TASKS / "letters.txt", TASKS / "essay"
# Written by release 0.1.0: a clock, and a journal of two versions of results/note.txt.
OLD_STATE = Path(__file__).with_name("state-0.1.0")


@pytest.fixture(autouse=True)
def new_user(tmp_path, monkeypatch):
    for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    for name in ("OPENROUTER_API_KEY", "JUDGE_MODEL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as running:
        yield running


@pytest.fixture
def command(capsys):
    """Gives the exit status, the JSON and what went to standard error."""

    def run(*arguments):
        status = opsconsole([*map(str, arguments), "--json"], standalone_mode=False)
        printed = capsys.readouterr()
        return status, json.loads(printed.out), printed.err

    return run


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def set_up(text):
    write(paths.settings_file().parent, {"settings.toml": text})


def task_file(folder, code, id="mine", prompt="Do it."):
    """Its code starts on line 10."""
    text = f"---\nid: {id}\n---\n## Prompt\n{prompt}\n## Grading Criteria\n- [ ] Done\n"
    text += f"## Automated Checks\n```python\n{textwrap.dedent(code).strip()}\n```\n"
    return write(folder, {"task.md": text}) / "task.md"


def picture(colour="teal", kind="PNG"):
    image = Image.new("RGB", (64, 40), "white")
    image.paste(colour, (8, 8, 30, 40))
    image.save(file := io.BytesIO(), kind)
    return file.getvalue()


def rain(folder):
    """The chart task, done."""
    files = {"monthly.csv": "1\n" * 12, "结论.md": "雨季: 七月", "chart.png": picture()}
    return write(folder / "results", files).parent
