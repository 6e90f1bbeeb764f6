"""The files that a prompt asks for. The format has no field for them, so its wording is read."""

import glob
import mimetypes
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from recipes.core.workspace.workspace import TASK_WORKSPACE, Workspace
from recipes.taskfile.reading.reader import Task
from recipes.taskfile.reading.sections import blocks

MAX_DELIVERABLES = 200
MAX_NAME_LENGTH = 200
MAX_WISH_LENGTH = 300
MORE_EXTENSIONS = (
    "cfg conf cpp db diff docx go gz ics ini ipynb java jsonl log md ndjson odp ods odt out "
    "parquet patch pcap pptx rs rst sql sqlite toml ts webp xlsx yaml yml"
)
EXTENSIONS = {each[1:] for each in mimetypes.types_map} | set(MORE_EXTENSIONS.split())
WRITES = (
    r"\b(?:deliver\w*|outputs?|artifacts?|writ(?:e|ten|ing)|saved?|creat(?:e|ed)|produced?|"
    r"generate|build|make|compile|draft|summari[sz]e|"
    r"export|submit|store|put|place|screenshots?|hand in)\b"
    r"|交付|输出|产出|产物|保存|写|生成|导出|提交|截图"
)
READS = (
    r"\b(?:inputs?|read|from|given|provide[sd]?|using|use|run|open|see|load|of|about|against)\b"
    r"|输入|读取|根据|提供|给定|位于|打开|运行"
)
EXISTING = r"(?:\b(?:existing|reference)\b|参考|现有)[^,.，。]{0,15}(?:screenshot|截图)"
CUE = re.compile(f"{EXISTING}|(?P<writes>{WRITES})|{READS}", re.I | re.A)
SENTENCE_END = re.compile(r"[.!?]\s|[。！？]")
NAME = re.compile(r"`([^`\n]+)`|(?<![\w./:-])([A-Za-z0-9_./][\w./*<>{}-]*)", re.A)
RANGE = re.compile(r"\s*(?:…+|\.{2,3}|to|through|[-–~～到至])\s*")
NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
COUNT = re.compile(
    rf"(?<![\w.-])([2-9]|[1-9]\d|{'|'.join(NUMBERS)}) (?:[a-z-]+ )?"
    r"(?:files|images|pictures|screenshots|reports|documents|charts|pages|replies)\b"
    r"|(?<![\d.])([2-9]|[1-9]\d) ?(?:张|張|份|[个個](?:文件|檔案))",
    re.I | re.A,
)
SEVERAL = re.compile(r"\b(?:each|every\w*|per|all|any\w*|files|several)\b|每|各|所有", re.I | re.A)
FILES_FOLLOW = re.compile(r"(?:\bfiles\b|文件|檔案)[^.。]{0,60}[:：]$", re.I | re.A)
NUMBERED = re.compile(r"(.*\D|)(\d{1,3})(\D*)")


@dataclass(frozen=True)
class Deliverable:
    path: str
    """From the workspace. A `*` stands for any name, and a final `/` for any file in a folder."""
    wish: str
    """What the prompt says beside it."""

    count: int | None = 1
    """How many files are wanted. None if the prompt wants several and does not say how many."""

    @property
    def name(self) -> str:
        """From results/, as steps name their files."""
        return os.path.relpath(self.path, "results") + ("/" if self.path.endswith("/") else "")

    @property
    def pattern(self) -> str:
        return f"{self.path}*" if self.path.endswith("/") else self.path

    @property
    def is_picture(self) -> bool:
        return self.path.endswith(".png") and "*" not in self.path

    def matches(self, workspace: Workspace) -> list[str]:
        """The files that are there, from the workspace."""
        pattern = "*".join(map(glob.escape, self.pattern.split("*")))
        found = glob.glob(pattern, root_dir=workspace.root)
        if self.path.endswith("/"):
            return sorted(found)
        return sorted(name for name in found if os.path.isfile(workspace.root / name))

    def is_in(self, workspace: Workspace) -> bool:
        return self.count is not None and len(self.matches(workspace)) >= self.count


@dataclass
class Files:
    wanted: dict[str, Deliverable] = field(default_factory=dict)
    given: dict[str, None] = field(default_factory=dict)
    """The inputs, from the workspace."""
    unplaced: set[str] = field(default_factory=set)
    """The wanted names for which the prompt gives no folder."""


@lru_cache(8)
def files_of(task: Task) -> tuple[tuple[Deliverable, ...], tuple[str, ...]]:
    """The deliverables and the inputs."""
    files, folder = Files(), ""
    for text, wish, asked, listing in _passages(task):
        before, said, end, cued, nearby = "", "", 0, asked, ""
        for match in NAME.finditer(text):
            if not (path := _path(match, listing)):
                continue
            between, end = text[end : match.start()], match.end()
            sentences = SENTENCE_END.split(between)
            cued = _cue(sentences[-1], cued if len(sentences) == 1 else asked and not before)
            said = (said[-MAX_WISH_LENGTH:] if len(sentences) == 1 else "") + sentences[-1]
            cued = cued or _names_a_product(said)
            placed = path.startswith("/")
            wanted = path.startswith("/results/") or cued
            if placed and path.endswith("/") and wanted and path.count("/") <= 2:
                folder = path.strip("/")
            elif not placed and path.endswith("/"):
                # It holds the names beside it, or those of the list that it introduces.
                if wanted and text.rstrip().endswith((":", "：")):
                    folder = path.strip("/")
                elif wanted:
                    nearby = path.strip("/")
            elif len(files.wanted) + len(files.given) >= MAX_DELIVERABLES:
                break
            elif not wanted:
                files.given |= dict.fromkeys([path.strip("/")] if placed and path != "/" else [])
            elif placed or not any(f"/{each}".endswith(f"/{path}") for each in files.given):
                whole = path[1:] if placed else _below(nearby or folder, path)
                run = _run_from(before, path) if RANGE.fullmatch(between) else []
                for each in run or [whole]:
                    _add(files, each, wish, described=not match.start())
                before = whole
                if not placed and not (nearby or folder):
                    files.unplaced.add(whole)
    wanted_files = [each for each in files.wanted.values() if not _stands_for_others(each, files)]
    if task.grader and any(each.path.startswith("results/") for each in wanted_files):
        # Beside files that have their folder, a bare name that the grader lacks is an example.
        examples = {name for name in files.unplaced if name not in task.grader.text}
        wanted_files = [each for each in wanted_files if each.path not in examples]
    return tuple(wanted_files), tuple(each for each in files.given if each not in files.wanted)


def _passages(task: Task) -> Iterator[tuple[str, str, bool, bool]]:
    """Each piece of text, its row, whether what leads to it asks for files, and if it is code."""
    tokens = blocks(task.all_prompts, task.path)
    heading = lead = False
    asking_item: int | None = None
    """The level of a list item that asks for the files of the list inside it."""
    for at, token in enumerate(tokens):
        if asking_item is not None and token.level < asking_item:
            asking_item = None
        if token.type in ("fence", "code_block"):
            for line in token.content.splitlines():
                yield line.lstrip(" │├└─|`+-"), line, lead, True
        elif token.type == "inline":
            opener, text = tokens[at - 1], token.content
            if opener.type == "heading_open":
                heading = lead = _cue(NAME.sub(_words_only, text), False)
            if opener.type == "td_open":
                cells = (each.content for each in islice(tokens[at : at + 7], 0, None, 3))
                first = tokens[at - 2].type == "tr_open" or tokens[at - 3].content.isdigit()
                yield text, " ".join(cells), lead and first, False
            else:
                is_asked = lead if opener.level else heading
                yield text, text, is_asked or asking_item is not None, False
            is_item = opener.type == "paragraph_open" and opener.level
            if is_item and asking_item is None and _introduces_files(text):
                asking_item = opener.level
            if opener.type == "paragraph_open" and not opener.level:
                last = SENTENCE_END.split(text.strip())[-1] or text
                # "Create a project. It should include:" asks for the files that follow.
                opening = _cue(text, heading) if "`" not in text and text.endswith(":") else heading
                lead = "results/" in last or _cue(NAME.sub(_words_only, last), opening)


def _introduces_files(text: str) -> bool:
    """As in "5. Save these files in `results/`:"."""
    last = SENTENCE_END.split(text.strip())[-1]
    return bool(FILES_FOLLOW.search(last)) and _cue(NAME.sub(_words_only, last), False)


def _words_only(match: re.Match[str]) -> str:
    return " " if match[1] else match[0]


def _cue(words: str, otherwise: bool) -> bool:
    """Whether the last keyword in the text is about writing a file, not reading one."""
    cues = list(CUE.finditer(words))
    return _names_a_product(words, "to|") or (bool(cues[-1]["writes"]) if cues else otherwise)


def _names_a_product(words: str, more: str = "") -> bool:
    """As in "save a picture of it as"."""
    leads = re.search(rf"\b(?:{more}as|into|named|called)\s*$", words[-20:])
    return bool(leads) and any(cue["writes"] for cue in CUE.finditer(words[-MAX_WISH_LENGTH:]))


def _path(match: re.Match[str], listing: bool) -> str | None:
    """With a leading slash if the prompt says where in the workspace it is."""
    written = (match[1] or match[2]).partition(" (")[0].strip().rstrip(".")
    if not match[1]:
        written = written.removesuffix("**")
    path = re.sub(r"(?:<[^<>]*>|\{[^{}]*\}|\*|XXX+)+", "*", written).removeprefix("./")
    if len(path) > MAX_NAME_LENGTH or ".." in path or "//" in path or not path.isprintable():
        return None
    has_extension = PurePosixPath(path).suffix[1:].lower() in EXTENSIONS
    if path.startswith((f"{TASK_WORKSPACE}/", "results/")) or path == str(TASK_WORKSPACE):
        path = "/" + path.removeprefix(str(TASK_WORKSPACE)).lstrip("/")
        if " " in path and not has_extension:
            return None
        return "/results/" if path == "/results" else path
    if match[1] and re.fullmatch(r"\w[\w./-]*/", path):
        return path
    if has_extension and re.fullmatch(r"[\w*][\w*./+-]*", path) and not (listing and match.start()):
        return path
    return None


def _run_from(first: str, last: str) -> list[str]:
    """`plans/q1.json` … `q5.json` is five files."""
    start, end = NUMBERED.fullmatch(first), NUMBERED.fullmatch(last)
    if not (start and end and start[3] == end[3] and start[1].endswith(end[1].lstrip("/"))):
        return []
    numbers = range(int(start[2]), int(end[2]) + 1)[:MAX_DELIVERABLES]
    return [f"{start[1]}{number:0{len(start[2])}}{start[3]}" for number in numbers]


def _add(files: Files, path: str, wish: str, described: bool) -> None:
    if path not in files.wanted or described:
        words = " ".join(wish[: 2 * MAX_WISH_LENGTH].replace("`", "").replace("**", "").split())
        files.wanted[path] = Deliverable(path, words[:MAX_WISH_LENGTH], _count(path, words))


def _count(path: str, wish: str) -> int | None:
    if "*" not in path and not path.endswith("/"):
        return 1
    if stated := COUNT.search(wish):
        number = (stated[1] or stated[2]).lower()
        return int(number) if number.isdecimal() else NUMBERS.index(number) + 2
    return None if path.endswith("/") or "*" in wish or SEVERAL.search(wish) else 1


def _below(folder: str, path: str) -> str:
    return path if path.startswith(f"{folder}/") else os.path.join(folder, path)


def _stands_for_others(deliverable: Deliverable, files: Files) -> bool:
    """`view_*.png`, `qN.json` or `plans/`, beside the files that are meant."""
    path = f"{deliverable.path}*" if deliverable.path.endswith("/") else deliverable.path
    pattern = re.sub(r"N+(?![a-zA-Z])", "[0-9]*", path)
    if "*" not in pattern or pattern.count("*") > 4:
        return False
    return any(fnmatchcase(each, pattern) for each in files.wanted if each != deliverable.path)
