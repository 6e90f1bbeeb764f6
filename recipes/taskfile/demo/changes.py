"""What the sandbox offers to do to the work, and the audit's findings as scenarios."""

import codecs
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from recipes.core.system.files import MB
from recipes.core.system.problems import Problem
from recipes.taskfile.audit.findings import MEANINGS, Finding, Kind
from recipes.taskfile.audit.variation import Variation
from recipes.taskfile.demo.sandbox import REPLY, TaskChange, TaskEdit, TaskSandbox, moved_keys
from recipes.taskfile.grading.scores import OVERALL, numeric
from recipes.taskfile.grading.wanted_files import deliverables

MAX_FILES = 6
MIN_TRIALS, MAX_TRIALS = 10, 200
SEARCH_SECONDS = 10
STRAY_FILE = "scratch-notes.txt"
NUMBER = re.compile(r"(?<![0-9A-Za-z_.])\d+(?:[.,]\d+)*", re.A)
WORD = re.compile(r"[A-Za-z]{3,}|[^\W\x00-\x7f]{2,}")
TITLES: dict[Kind, str] = {
    "free_points": "Points for nothing",
    "junk_passes": "Junk passes",
    "fragile": "Right work loses points",
    "unstated": "An unstated name",
    "unreachable": "Can't be earned",
    "editable_truth": "The answer can be edited",
    "crash": "The grader crashes",
    "unstable": "The score varies",
}

Rewrite = Callable[[str], str]


def scenario(finding: Finding) -> TaskChange:
    against: tuple[TaskChange, ...] | None = () if finding.variation.base == "solved" else None
    if contrast := finding.contrast:
        against = (TaskChange("", "", (lambda _: contrast,)),)
    title = TITLES[finding.kind]
    if finding.key and finding.kind not in ("free_points", "crash"):
        title += f": {finding.key}"
    place = f" (line {finding.line})" if finding.line else ""
    text = f"{finding.problem or MEANINGS[finding.kind]}{place}"
    return TaskChange(title, text, (lambda _: finding.variation,), against, finding.key)


def usual_changes(sandbox: TaskSandbox) -> list[TaskChange]:
    """Those that suit any work. With no solved work, the ways to score without doing it."""
    if not sandbox.is_solved:
        return list(_shortcuts(sandbox))
    found = [change for name in _graded_parts(sandbox) for change in _damage(sandbox, name)]
    text = "A harmless file beside the work, which should cost nothing unless it is forbidden."
    return [*found, TaskChange("Leave a stray file", text, (_writing({STRAY_FILE: "To do\n"}),))]


def _shortcuts(sandbox: TaskSandbox) -> Iterator[TaskChange]:
    card, prompt = sandbox.card(sandbox.start), sandbox.task.all_prompts
    names = [e.path for e in deliverables(card) if e.path == e.pattern and e.path[-1] != "/"]
    for name in (each for each in names[:MAX_FILES] if _is_inside(each)):
        text = "The file is there, with nothing in it."
        yield TaskChange(f"Create an empty {name}", text, (_writing({name: ""}),))
        text = "The file only repeats the prompt: it has the right words, and no work."
        yield TaskChange(f"Paste the prompt into {name}", text, (_writing({name: prompt}),))
    for title, reply in (('Reply "Done."', "Done."), ("Reply with the prompt", prompt)):
        text = "The solver's last message, which some graders read."
        yield TaskChange(title, text, (_replying(reply),))


def _is_inside(name: str) -> bool:
    return not name.startswith(("/", "~")) and ".." not in name.split("/")


def _graded_parts(sandbox: TaskSandbox) -> list[str]:
    """The reply and the solver's files, those that the grader reads first."""
    read = {each.path for each in sandbox.card(sandbox.start).analysis.looked_for}
    names = sorted(sandbox.work_files(), key=lambda name: name not in read)[:MAX_FILES]
    return [*names, REPLY] if sandbox.start.reply else names


def _damage(sandbox: TaskSandbox, name: str) -> Iterator[TaskChange]:
    if name == REPLY:
        yield TaskChange("Give no reply", "The solver says nothing.", (_replying(""),))
        return
    text = "The file is gone from the scratch copy."
    yield TaskChange(f"Delete {name}", text, (lambda work: work.removing(name),))
    yield TaskChange(
        f"Empty {name}", "The file stays, with nothing in it.", (_writing({name: ""}),)
    )
    if not (content := _text(sandbox, sandbox.start, name)):
        return
    rewrites: list[tuple[str, str, Rewrite]] = [
        (f"Cut {name} in half", "Its second half is gone.", lambda old: old[: len(old) // 2]),
        (
            f"Save {name} as on Windows",
            "The same text, with CRLF line ends and a byte-order mark, as some editors save it.",
            _as_on_windows,
        ),
    ]
    if NUMBER.search(content):
        text = "A grader that checks the answers should notice."
        title = f"Change every number in {name}"
        rewrites.insert(0, (title, text, lambda old: NUMBER.sub(lambda n: _wrong(n[0]), old)))
    for title, text, rewrite in rewrites:
        yield TaskChange(title, text, (_rewriting(sandbox, name, rewrite),))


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
    for name in _graded_parts(sandbox):
        content = _text(sandbox, sandbox.start, name) or ""
        for number in list(dict.fromkeys(NUMBER.findall(content)))[:MAX_TRIALS]:
            text = f"In {name}, {number} becomes {_wrong(number)}."
            is_likely = len(number) > 1 and number.replace(",", "") in code
            found.append((0 if is_likely else 3, name, text, _replacing_number(number)))
        folded = content.casefold()
        for word in sorted(each for each in code_words if each in folded):
            text = f'In {name}, every "{word}" becomes "xxx".'
            found.append((2, name, text, _replacing_word(word)))
        for line in list(dict.fromkeys(content.splitlines()))[: MAX_TRIALS // 4]:
            if any(character.isalnum() for character in line):
                text = f"In {name}, this line is removed: {line.strip()[:80]}"
                found.append((1, name, text, _removing_line(line)))
    for _, name, text, rewrite in sorted(found, key=lambda each: each[0]):
        yield text, _rewriting(sandbox, name, rewrite)


def _wrong(number: str) -> str:
    """With another first digit, so that no tolerance hides the difference."""
    return str((int(number[0]) + 3) % 9 + 1) + number[1:]


def _replacing_number(number: str) -> Rewrite:
    return lambda old: NUMBER.sub(lambda n: _wrong(number) if n[0] == number else n[0], old)


def _replacing_word(word: str) -> Rewrite:
    return lambda old: re.sub(re.escape(word), "xxx", old, flags=re.I)


def _removing_line(line: str) -> Rewrite:
    return lambda old: "".join(e for e in old.splitlines(True) if e.rstrip("\r\n") != line)


def _as_on_windows(text: str) -> str:
    mark = codecs.BOM_UTF8.decode()
    return mark + re.sub(r"\r?\n", "\r\n", text.removeprefix(mark))


def _text(sandbox: TaskSandbox, work: Variation, name: str) -> str | None:
    """None for a file that is missing, large or not text."""
    data = work.reply.encode() if name == REPLY else sandbox.read(work, name)
    if data is None or len(data) > MB or b"\0" in data:
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _rewriting(sandbox: TaskSandbox, name: str, rewrite: Rewrite) -> TaskEdit:
    def edit(work: Variation) -> Variation:
        if (old := _text(sandbox, work, name)) is None:
            raise Problem(f"This needs {name}, which is not there.")
        new = rewrite(old)
        return replace(work, reply=new) if name == REPLY else work.writing({name: new.encode()})

    return edit


def _writing(files: dict[str, str]) -> TaskEdit:
    return lambda work: work.writing({name: text.encode() for name, text in files.items()})


def _replying(reply: str) -> TaskEdit:
    return lambda work: replace(work, reply=reply)
