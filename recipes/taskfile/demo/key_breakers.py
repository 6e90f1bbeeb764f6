"""Finding, by trial, an edit of right work that lowers each key."""

import re
import time
from collections.abc import Iterator
from itertools import islice

from recipes.taskfile.demo import edits
from recipes.taskfile.demo.edits import NUMBER, Rewrite
from recipes.taskfile.demo.sandbox import TaskChange, TaskEdit, TaskSandbox, moved_keys
from recipes.taskfile.grading.scores import OVERALL, numeric

MIN_TRIALS, MAX_TRIALS = 10, 200
SEARCH_SECONDS = 10
WORD = re.compile(r"[A-Za-z]{3,}|[^\W\x00-\x7f]{2,}")


def key_breakers(sandbox: TaskSandbox) -> list[TaskChange]:
    """For each key, a small edit that was seen to lower it, and as few other keys as possible."""
    if not sandbox.is_solved or not sandbox.can_grade:
        return []
    start = sandbox.card(sandbox.start)
    earned = {key: value for key, value in numeric(start.scores).items() if value > 0}
    wanted = [key for key in earned if key != OVERALL] or list(earned)
    best: dict[str, tuple[int, TaskChange]] = {}
    deadline = time.monotonic() + SEARCH_SECONDS
    for trial, (text, edit) in enumerate(islice(_small_edits(sandbox), MAX_TRIALS), 1):
        card = sandbox.card(edit(sandbox.start), explain=False)
        moved, now = moved_keys(start, card), numeric(card.scores)
        for key in moved:
            is_lower = key in wanted and now.get(key, earned[key]) < earned[key]
            if is_lower and (key not in best or len(moved) < best[key][0]):
                best[key] = len(moved), TaskChange(f"Break {key}", text, (edit,), key=key)
        is_late = trial >= MIN_TRIALS and time.monotonic() > deadline
        if is_late or all(best.get(key, (0,))[0] == 1 for key in wanted):
            break
    # An edit that costs most keys at once, such as one that breaks the syntax, is not about one.
    most = max(2, len(wanted) // 2)
    return [best[key][1] for key in wanted if key in best and best[key][0] <= most]


def _small_edits(sandbox: TaskSandbox) -> Iterator[tuple[str, TaskEdit]]:
    """The likeliest first: those of a number or a word that the grader's code also has."""
    code = sandbox.task.grader.text.replace("\\", "").casefold() if sandbox.task.grader else ""
    code_words = set(WORD.findall(code))
    found: list[tuple[int, str, str, Rewrite]] = []
    for name in edits.graded_parts(sandbox):
        content = edits.text_of(sandbox, sandbox.start, name) or ""
        for number in list(dict.fromkeys(NUMBER.findall(content)))[:MAX_TRIALS]:
            text = f"In {name}, {number} becomes {edits.wrong(number)}."
            is_likely = len(number) > 1 and number.replace(",", "") in code
            found.append((0 if is_likely else 3, name, text, edits.replacing_number(number)))
        folded = content.casefold()
        for word in sorted(each for each in code_words if each in folded):
            text = f'In {name}, every "{word}" becomes "xxx".'
            found.append((2, name, text, edits.replacing_word(word)))
        for line in list(dict.fromkeys(content.splitlines()))[: MAX_TRIALS // 4]:
            if any(character.isalnum() for character in line):
                text = f"In {name}, this line is removed: {line.strip()[:80]}"
                found.append((1, name, text, edits.removing_line(line)))
    for _, name, text, rewrite in sorted(found, key=lambda each: each[0]):
        yield text, edits.rewriting(sandbox, name, rewrite)
