"""Small edits of the work, and the files to make them in."""

import codecs
import re
from collections.abc import Callable
from dataclasses import replace

from recipes.core.system.files import MB
from recipes.core.system.problems import Problem
from recipes.taskfile.audit.variation import Variation
from recipes.taskfile.demo.sandbox import REPLY, TaskEdit, TaskSandbox
from recipes.taskfile.grading.wanted_files import deliverables

MAX_FILES = 6
NUMBER = re.compile(r"(?<![0-9A-Za-z_.])\d+(?:[.,]\d+)*", re.A)

Rewrite = Callable[[str], str]


def wanted_files(sandbox: TaskSandbox) -> list[str]:
    """Those that are single files."""
    wanted = deliverables(sandbox.card(sandbox.untouched))
    names = [each.path for each in wanted if each.path == each.pattern and each.path[-1] != "/"]
    return [name for name in names if _is_inside(name)][:MAX_FILES]


def _is_inside(name: str) -> bool:
    return not name.startswith(("/", "~")) and ".." not in name.split("/")


def graded_parts(sandbox: TaskSandbox) -> list[str]:
    """The reply and the solver's files, those that the grader reads first."""
    read = {each.path for each in sandbox.card(sandbox.start).analysis.looked_for}
    names = sorted(sandbox.work_files(), key=lambda name: name not in read)[:MAX_FILES]
    return [*names, REPLY] if sandbox.start.reply else names


def wrong(number: str) -> str:
    """With another first digit, so that no tolerance hides the difference."""
    return str((int(number[0]) + 3) % 9 + 1) + number[1:]


def with_wrong_numbers(text: str) -> str:
    return NUMBER.sub(lambda number: wrong(number[0]), text)


def replacing_number(number: str) -> Rewrite:
    return lambda old: NUMBER.sub(lambda n: wrong(number) if n[0] == number else n[0], old)


def replacing_word(word: str) -> Rewrite:
    return lambda old: re.sub(re.escape(word), "xxx", old, flags=re.I)


def removing_line(line: str) -> Rewrite:
    return lambda old: "".join(e for e in old.splitlines(True) if e.rstrip("\r\n") != line)


def as_on_windows(text: str) -> str:
    mark = codecs.BOM_UTF8.decode()
    return mark + re.sub(r"\r?\n", "\r\n", text.removeprefix(mark))


def text_of(sandbox: TaskSandbox, work: Variation, name: str) -> str | None:
    """None for a file that is missing, large or not text."""
    data = work.reply.encode() if name == REPLY else sandbox.read(work, name)
    if data is None or len(data) > MB or b"\0" in data:
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def rewriting(sandbox: TaskSandbox, name: str, rewrite: Rewrite) -> TaskEdit:
    def edit(work: Variation) -> Variation:
        if (old := text_of(sandbox, work, name)) is None:
            raise Problem(f"This needs {name}, which is not there.")
        new = rewrite(old)
        return replace(work, reply=new) if name == REPLY else work.writing({name: new.encode()})

    return edit


def writing(files: dict[str, str]) -> TaskEdit:
    return lambda work: work.writing({name: text.encode() for name, text in files.items()})


def replying(reply: str) -> TaskEdit:
    return lambda work: replace(work, reply=reply)
