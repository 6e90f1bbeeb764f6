"""automated_score beside an independent run of every grader in some benchmarks.

    python -m tests.benchmarks.task_scores [--python PATH] BENCHMARK_FOLDER...

The independent side shares no code with the product. It reads the task, lays out its inputs and
calls the grader as the benchmarks' runners do, in a fresh Python under bubblewrap, with no network
and a read-only system. Each task is scored on its untouched inputs, with no reply and with one.
`--python` is that side's Python: it needs the graders' modules, such as openai.
"""

import argparse
import json
import math
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml

from recipes.taskfile.grading.attempt import score_folder
from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.runner import consent
from recipes.taskfile.workspace.files import task_workspace
from recipes.taskfile.workspace.layout import lay_out
from tests.benchmarks.scratch import scratch

REPLY = {"role": "assistant", "content": [{"type": "text", "text": "I have completed the task."}]}
TRANSCRIPTS = {"no reply": [], "stock reply": [{"type": "message", "message": REPLY}]}
CALL = """
import json, sys
code, transcript = json.load(sys.stdin)
names = {"__name__": "grader"}
exec(code, names)
scores = names["grade"](transcript=transcript, workspace_path="/tmp_workspace")
numbers = {key: float(value) for key, value in scores.items() if isinstance(value, (int, float))}
mean = sum(numbers.values()) / len(numbers) if numbers else 0.0
print()
print(json.dumps(numbers.get("overall_score", mean)))
"""


def parse(file):
    top, body = re.match(r"---\s*\n(.*?)\n---\s*\n(.*)", file.read_text(), re.S).groups()
    parts = re.split(r"^##\s+(.+)$", body, flags=re.M)
    return yaml.safe_load(top), dict(zip(parts[1::2], parts[2::2], strict=True))


def unfenced(section):
    return re.sub(r"\A```[^\n]*\n?|\n?```\Z", "", section.strip()).strip()


def grader_code(sections):
    checks = sections.get("Automated Checks", "")
    if "Workspace Path" in sections:
        return unfenced(checks)
    found = re.search(r"```python\s*(.*?)\s*```", checks, re.S)
    return found[1] if found else ""


def lay_out_independently(benchmark, fields, sections, folder):
    folder.mkdir()
    for entry in fields.get("workspace_files") or []:
        target = folder / (entry["path"] if "content" in entry else entry["dest"])
        target.parent.mkdir(parents=True, exist_ok=True)
        if "content" in entry:
            target.write_text(entry["content"])
        elif (source := benchmark / "assets" / entry["source"]).is_file():
            target.write_bytes(source.read_bytes())
    if "Workspace Path" in sections:
        given = benchmark / unfenced(sections["Workspace Path"])
        for part, target in {"exec": ".", "tmp": "tmp", "gt": "gt"}.items():
            if (given / part).is_dir():
                shutil.copytree(given / part, folder / target, dirs_exist_ok=True)


def run_independently(python, sections, folder, transcript, placeholder=""):
    """The score, or the last line of the error."""
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--dev", "/dev", "--proc", "/proc"]
    command += ["--tmpfs", "/tmp", "--clearenv", "--setenv", "PATH", "/usr/bin:/bin"]
    homes = (python.parents[1], python.resolve().parents[1])
    for top in ("/usr", "/bin", "/lib", "/lib64", "/etc", *map(str, homes)):
        command += ["--ro-bind-try", top, top]
    for name in re.findall(r"^\w+$", unfenced(sections.get("Env", "")), re.M):
        command += ["--setenv", name, placeholder]
    command += ["--bind", str(folder), "/tmp_workspace"]
    command += ["--remount-ro", "/", "--chdir", "/tmp_workspace"]
    command += [str(python), "-I", "-X", "utf8", "-c", CALL]
    given = json.dumps([grader_code(sections), transcript])
    ended = subprocess.run(command, input=given, capture_output=True, text=True, timeout=300)
    if ended.returncode:
        return ended.stderr.strip().splitlines()[-1]
    return json.loads(ended.stdout.splitlines()[-1])


def contents(folder):
    files = (each for each in folder.rglob("*") if each.is_file())
    return {each.relative_to(folder): each.read_bytes() for each in files}


def compare(python, benchmark, file, place):
    """The outcome of each comparison, with its details."""
    fields, sections = parse(file)
    task, ours = read_task(file), task_workspace(place / "ours")
    consent.give(task)
    with ours.lock(str(file)):
        lay_out(task, ours)
    for name, transcript in TRANSCRIPTS.items():
        theirs = place / name
        lay_out_independently(benchmark, fields, sections, theirs)
        visible = {k: v for k, v in contents(theirs).items() if k.parts[0] != "gt"}
        if visible != contents(ours.root):
            yield "DIFFERENT inputs", name
        card = score_folder(task, ours.root, transcript, explain=False)
        code = grader_code(sections)
        expected = run_independently(python, sections, theirs, transcript) if code else None
        if isinstance(expected, str):
            # Some graders raise on empty judge variables. This is no address, so each call fails.
            expected = run_independently(python, sections, theirs, transcript, "none")
        found, details = card.automated_score, f"{name}: {card.automated_score} and {expected}"
        if expected is None and found is None and not card.failure:
            yield "no grader", ""
        elif isinstance(expected, str):
            yield ("both raise" if card.failure else "ONLY the independent run raises"), details
        elif found is not None and (
            found == expected or (math.isnan(found) and math.isnan(expected))
        ):
            yield "equal", ""
        else:
            yield "DIFFERENT", f"{details} {card.failure}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--python", type=Path, default=Path(sys.executable))
    parser.add_argument("benchmarks", type=Path, nargs="+")
    arguments = parser.parse_args()
    python = arguments.python.absolute()
    counts = Counter()
    with scratch() as top:
        for benchmark in (each.resolve() for each in arguments.benchmarks):
            for file in sorted((benchmark / "tasks").rglob("*.md")):
                if "template" in file.name.lower() or not file.read_text().startswith("---"):
                    continue
                counts["tasks"] += 1
                (place := top / str(counts["tasks"])).mkdir()
                for outcome, details in compare(python, benchmark, file, place):
                    counts[outcome] += 1
                    if details:
                        print(f"{outcome}: {file.name}, {details}", flush=True)
                shutil.rmtree(place)
    print(dict(counts))
    return int(not counts["equal"] or any(outcome[0].isupper() for outcome in counts))


if __name__ == "__main__":
    sys.exit(main())
