"""How often an explanation names what was broken in a passing answer.

    python -m tests.benchmarks.named_damage [-v] TASKS ANSWERS [TASKS ANSWERS]...

ANSWERS/NAME/pass/ holds the answer to TASKS/NAME.md. One thing is damaged at a time, at random but
seeded. Only damage that lowers a key is counted.
"""

import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from recipes.taskfile.reading.reader import read_task
from recipes.taskfile.runner.session import GraderSession
from recipes.taskfile.workspace.layout import copy_inputs
from tests.benchmarks.explained_keys import analysed

WRONG_VALUES = 4
"""For each number."""
TRIES = 400
"""For each file."""
NUMBER = re.compile(r"(?<![\d.,])\d+(?:,\d{3})*(?:\.\d+)?(?![\d,]*\d)")
WORD = re.compile(r"[A-Za-z]{4,}|[\u4e00-\u9fff]{2,3}")


def damages(name, text, chance):
    """Each is (kind, new name, new text, the words that must appear)."""
    yield "deleted", None, text, [name]
    yield "renamed", f"my_{name}", text, [name, f"my_{name}"]
    yield "moved", f"out/{name}", text, [f"out/{name}"]
    yield "emptied", name, "", [name]
    edits = []
    for old in list(dict.fromkeys(NUMBER.findall(text))) * WRONG_VALUES:
        decimals = len(old.partition(".")[2])
        value = float(old.replace(",", ""))
        value += max(1, value * chance.uniform(0.05, 0.4)) * (
            chance.choice((1, -1)) if value > 2 else 1
        )
        new = f"{value:,.{decimals}f}" if "," in old else f"{value:.{decimals}f}"
        edited = NUMBER.sub(lambda m, old=old, new=new: new if m[0] == old else m[0], text)
        edits.append(("number", name, edited, [old, new]))
    edits += [("word", name, text.replace(w, ""), [w]) for w in dict.fromkeys(WORD.findall(text))]
    yield from chance.sample(edits, min(TRIES, len(edits)))


def names(kind, words, text):
    text = text.lower()
    if kind == "number":
        told = {float(each.replace(",", "")) for each in NUMBER.findall(text)}
        return all(float(word.replace(",", "")) in told for word in words)
    if kind == "word":  # the grader may want only a part of it
        word = words[0].lower()
        size = 4 if word.isascii() else 2
        return any(word[at : at + size] in text for at in range(len(word) - size + 1))
    return all(word.lower() in text for word in words)


def measure(session, answer, folder, counts, verbose):
    copy_inputs(session.task, folder)
    own = [each.name for each in sorted(answer.iterdir()) if not (folder / each.name).exists()]
    shutil.copytree(answer, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    (folder / "out").mkdir(exist_ok=True)
    before = session.run(folder).scores
    for name in own:
        text = (folder / name).read_text()
        for kind, new_name, new_text, words in damages(name, text, random.Random(name)):
            (folder / name).unlink()
            if new_name:
                (folder / new_name).write_text(new_text)
            after = session.run(folder).scores
            lowered = [k for k, v in before.items() if isinstance(v, float) and after.get(k, v) < v]
            if lowered:
                found = analysed(session, folder)[1].explanations
                texts = [found[key].text for key in lowered if key in found]
                named = [each for each in texts if names(kind, words, each)]
                counts[kind, bool(named)] += 1
                if verbose or not named:
                    shown = (named or texts or [""])[0]
                    print("ok " if named else "BAD", answer.parent.name, kind, words, shown)
            if new_name:
                (folder / new_name).unlink()
            (folder / name).write_text(text)


def main(arguments):
    folders = [Path(each) for each in arguments if each != "-v"]
    counts = Counter()
    for tasks, answers in zip(folders[::2], folders[1::2], strict=True):
        for answer in sorted(answers.glob("*/pass")):
            task = read_task(tasks / f"{answer.parent.name}.md")
            with (
                GraderSession(task, consented=True) as session,
                tempfile.TemporaryDirectory() as tmp,
            ):
                measure(session, answer, Path(tmp), counts, "-v" in arguments)
    for kind in dict.fromkeys(kind for kind, _ in counts):
        print(f"{kind}: {counts[kind, True]} of {counts[kind, True] + counts[kind, False]}")
    print(f"named: {sum(n for (_, named), n in counts.items() if named)} of {counts.total()}")


if __name__ == "__main__":
    main(sys.argv[1:])
