"""The ways in which collapsed stacks spell a frame, a process and a thread."""

import re

from recipes.pyspy.profiles.model import is_process

_LINE = r"(?P<line>[0-9]{1,9})"
_FILE = r"(?P<file>[^;]+\.[A-Za-z]{1,4}|<[^<>]+>)"
_FILE_AND_LINE = re.compile(rf"(.+):{_LINE}")
_FILE_ALONE = re.compile(r".+\.(py[wx]?|so[.0-9]*)|<.+>")
_COLON_FORMS = [
    re.compile(rf"{_FILE}:(?P<name>[^:\s0-9][^:\s]*+)(?::{_LINE})?"),  # job.py:parse:40
    re.compile(rf"(?P<name>[^@]+?)(?: - |@| at ){_FILE}:{_LINE}"),  # parse - job.rb:40
    re.compile(rf"(?P<name>[^\s:]++)[ :]{_FILE}:{_LINE}"),  # parse job.py:40
    re.compile(rf"(?P<name>\S*[./:]|)(?P<last>[A-Za-z_<$][\w<>$]*+):{_LINE}"),  # Job.parse:40
]
MAX_COLON_FRAME = 500
_PROCESS = r'(?:process [0-9]+:"[^\n]*?"|P[0-9]+|pid[:= ][0-9]+);'
_THREAD = (
    r"thread \((?:0x)?[0-9A-Fa-f]+\)[^;]*+|(?i:tid)[:= ][0-9]+"
    r"|(?<=[0-9];)T(?:[0-9]+:)?[0-9a-f]+"  # only after its process, as `P12;T0:34`
)
_ROOTS = re.compile(rf"((?:{_PROCESS})*+)({_THREAD})(?:;|$)")


def split_thread(stack: str) -> tuple[str, str]:
    """The thread that a stack's first frames name, if any, and the stack without it."""
    found = _ROOTS.match(stack)
    if not found:
        return "", stack
    processes, thread, rest = found[1], found[2], stack[found.end() :]
    if processes.startswith("process "):  # py-spy's speedscope files keep these frames too
        return thread, processes + rest
    return processes.replace(";", " ") + thread, rest


def split_frame(text: str) -> tuple[str, str, int | None]:
    """The name, file and line. A name or a file may have parentheses of its own."""
    if is_process(text, None):  # its command line may look like anything
        return text, "", None
    if not text.endswith(")") or " (" not in text:
        return _split_at_colons(text)
    cut = _last_group(text)
    name, place = text[:cut], text[cut + 2 : -1]
    if found := _FILE_AND_LINE.fullmatch(place):
        return name, found[1], int(found[2])
    return (name, place, None) if _FILE_ALONE.fullmatch(place) else (text, "", None)


def _split_at_colons(text: str) -> tuple[str, str, int | None]:
    if ":" in text and len(text) <= MAX_COLON_FRAME:
        for form in _COLON_FORMS:
            if found := form.fullmatch(text):
                parts = found.groupdict("")
                line = int(parts["line"]) if parts["line"] else None
                if line is not None or _FILE_ALONE.fullmatch(parts["file"]):
                    return parts["name"] + parts.get("last", ""), parts.get("file", ""), line
    return text, "", None


def _last_group(text: str) -> int:
    """Where the ` (` that the final `)` closes is; the first one when they don't pair up."""
    end, unopened = len(text), 0
    while (cut := text.rfind(" (", 0, end)) >= 0:
        unopened += text.count(")", cut, end) - text.count("(", cut, end)
        if unopened <= 0:
            return cut
        end = cut
    return text.find(" (")
