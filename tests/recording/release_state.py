"""Record this release's stored state for tests/releases: python -m tests.recording.release_state

The product writes every file, through its commands and its screens. The judge is the tests' mock
server. Paths of this machine are then replaced, and the hashes of the changed files with them.
Logs, locks, passwords, lists of running processes and
the clusters' data are left out.
"""

import asyncio
import json
import shutil
import sys
from importlib.metadata import version

import pytest

from console import catalog
from recipes.core.engine.recipe import Job
from recipes.core.engine.step_status import step_statuses
from recipes.core.workspace.artifacts import Artifacts
from recipes.core.workspace.journal import Journal
from recipes.core.workspace.workspace import Workspace
from tests.benchmarks.scratch import private_server, scratch
from tests.conftest import BUILT_IN
from tests.recording.demo_runs import FOLDERS, PRIVATE, sha256, without_paths
from tests.support.driving import answer, console, press, until
from tests.support.judge_server import completion, serving
from tests.support.postgres.guided import keys, short_job, walk
from tests.support.postgres.transit_workspace import TRANSIT
from tests.support.releases import RELEASES, placeholders, read_files, write_files
from tests.support.running import Command
from tests.support.taskfile.console import opened

SETTINGS = """\
version = 1

[keys]
console.copy = "y"

[display]
theme = "light"

[postgres]
questions = true

[desktop]
private = true

[judge]
timeout = 90
max_tokens = 2048

[grader]
timeout = 45
memory_mb = 1024
"""
PROGRAM = """\
def fetch():
    for _ in range(6_000_000):
        pass


def parse():
    for _ in range(3_000_000):
        pass


def save():
    for _ in range(1_000_000):
        pass


def main():
    for batch in range(12):
        fetch()
        parse()
        save()
        print("batch", batch)


main()
"""
TASK = """\
---
id: weather
name: Report the weather
grading_type: hybrid
workspace_files:
  - {path: readings.txt, content: "rain"}
  - {path: notes.txt, content: "Delete this file."}
---

## Prompt

Describe `readings.txt` in `report.txt`, and reply with the weather in one word.

## Automated Checks

```python
import os
from pathlib import Path


def grade(transcript, workspace_path):
    report = Path(workspace_path, "report.txt")
    scores = {"written": float(report.exists()), "replied": float("rain" in str(transcript))}
    if not report.exists() or "OPENROUTER_API_KEY" not in os.environ:
        return scores | {"judged": 0.0}
    from openai import OpenAI

    client = OpenAI(
        api_key=os.environ["OPENROUTER_API_KEY"], base_url=os.environ["OPENROUTER_BASE_URL"]
    )
    messages = [{"role": "user", "content": report.read_text()}]
    reply = client.chat.completions.create(model="any", messages=messages)
    return scores | {"judged": float(reply.choices[0].message.content)}
```

## LLM Judge Rubric

### Criterion 1: Clarity (Weight: 100%)

**Score 1.0**: Clear.
**Score 0.0**: Unclear.
"""
PROCESS_LISTS = ("processes.json", "terminal.json")
CHECKED = ("scores", "basis", "automated_score", "blended_score")


def opsconsole(*arguments):
    done = Command().run(*arguments)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


async def postgres(home):
    async def on_frame(name):
        if name == "question":
            switch = home / "postgres/.opsconsole/learning/questions.json"
            await answer(pilot, "p", switch.exists)
            await answer(pilot, "p", "Which node takes")

    async with console(short_job(shutil.copytree(TRANSIT, home / "postgres"))) as pilot:
        await walk(pilot, on_frame)
        await press(pilot, "escape", "Step 5 of")
        await press(pilot, "enter", "Step 6 of")
    (server := home.parent / "server").mkdir()
    async with private_server(server) as dsn:
        address = " ".join(each for each in dsn.split() if not each.startswith("passfile"))
        Command(PGPASSFILE=str(server / "pgpass")).run(
            "run", "postgres", "-w", home / "external", "--dsn", address, "--until", "start"
        )


async def pyspy(home):
    (root := home / "pyspy").mkdir()
    (root / "victim.py").write_text(PROGRAM)
    (root / "run.sh").write_text("exec python3 victim.py\n")
    run = ("run", "pyspy", "-w", root, "--yes", "--command", "bash run.sh")
    opsconsole(*run, "--until", "record")
    job = Job(catalog.find("pyspy"), Workspace.at(root))
    async with console(job) as pilot:
        screen = pilot.app.screen
        await until(pilot, "Step 3 of 7")
        await press(pilot, "enter", "Move to the hottest")
        await answer(pilot, "up space", "main is wide because of what it calls")
        await answer(pilot, "u down space n space n space", "#3 save")
        await answer(pilot, "d", "Step 4 of 7")
        await press(pilot, "down down down enter", "again in a copy")
        await answer(pilot, "y", "Make fetch faster")
        screen.pane.editor.load_text(PROGRAM.replace("6_000_000", "1"))
        await answer(pilot, "ctrl+s", "faster, with the same output")
        await answer(pilot, "ctrl+n", lambda: not screen.running)
    with pytest.MonkeyPatch.context() as patch, serving(patch):
        opsconsole(*run[:-2], "--judge")
    opsconsole("profile", "--plain", "--rate", "20", "--", sys.executable, root / "victim.py")


async def task(home):
    file, root = home / "task.md", home / "task"
    file.write_text(TASK)
    opsconsole("run", file, "-w", root, "--yes")
    (root / "report.txt").write_text("It rains.\n")
    (root / "notes.txt").unlink()
    async with opened(file, root) as pilot:
        await until(pilot, "Score 0.33")
        await press(pilot, f"r {keys('rain')}", "Score 0.67")
    with pytest.MonkeyPatch.context() as patch, serving(patch) as judge:
        judge.replies = [(200, completion("0.25"))]
        opsconsole("check", file, "-w", root, "--judge", "--trust")
    opsconsole("check", file, "-w", root, "--rubric-scores", "0.5")


async def practice(home):
    for recipe, topic in (("postgres", "filter"), ("pyspy", "list-search")):
        opsconsole("practice", recipe, "--topic", topic, "--seed", "1", "--solution")


def expected(recipe, home):
    """What this release reads from a recipe's workspace."""
    workspace = Workspace.at(home / recipe)
    card = Command().json("check", recipe, "-w", workspace.root)
    statuses = step_statuses(Job(catalog.find(recipe), workspace))
    artifacts = Artifacts(workspace)
    return {
        "check": {key: card[key] for key in CHECKED},
        "origins": artifacts.origins(),
        "entries": len(Journal(workspace).entries()),
        "done": [each.step.id for each in statuses if each.done],
        "redone": next(filter(artifacts.versions, artifacts.origins()), None),
        "screen": [f"Score {card['overall_score']:.2f}"],
    }


def is_kept(name):
    if name.startswith("state/"):
        return name.endswith((".json", ".jsonl")) and not name.endswith(PROCESS_LISTS)
    return not name.endswith(("/lock", ".pyc", "/env"))


def keep(home, target):
    found = {name: content for name, content in read_files(home).items() if is_kept(name)}
    replacements = {value: placeholder for placeholder, value in placeholders(home).items()}
    files = {}
    for name, content in found.items():
        if name.startswith("state/"):
            files[name] = FOLDERS.sub("", content.decode().replace(str(home), "HOME_FOLDER"))
        elif not name.endswith(".png"):
            files[name] = without_paths(content.decode(), home / name.partition("/")[0])
    for name, text in files.items():
        assert not PRIVATE.search(text), f"{name} shows {PRIVATE.search(text)[0]!r}"
        replacements[sha256(found[name])] = sha256(text.encode())
    write_files(found | {name: text.encode() for name, text in files.items()}, target, replacements)


def main():
    if (target := RELEASES / version("opsconsole")).exists():
        sys.exit(f"{target.name} is recorded already, and a release's files are never changed.")
    with scratch() as folder, pytest.MonkeyPatch.context() as patch:
        home = folder.resolve() / "home"
        (home / "config/opsconsole").mkdir(parents=True)
        (home / "config/opsconsole/settings.toml").write_text(SETTINGS)
        patch.setenv("XDG_CONFIG_HOME", str(home / "config"))
        patch.setenv("XDG_STATE_HOME", str(home / "state"))
        patch.setenv("SHELL", "/bin/sh")
        for record in (task, practice, pyspy, postgres):
            asyncio.run(record(home))
        for recipe in BUILT_IN:
            text = json.dumps(expected(recipe, home), indent=1)
            (home / recipe / "expected.json").write_text(text)
        keep(home, target)


if __name__ == "__main__":
    main()
