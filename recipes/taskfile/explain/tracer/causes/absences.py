"""Causes outside the grader's own logic: files, fields, exceptions and programs."""

from __future__ import annotations

import ast
import os
import re
from pathlib import PurePath
from typing import Any

from ..recording.snapshots import Caught
from ..recording.syntax import called
from ..slicing.files import FileAccess
from ..slicing.trace import Event
from ..slicing.writes import is_key
from ..wording.differences import with_hint
from ..wording.near_misses import REMOVE_BOM, name_hint, similar_file
from ..wording.values import is_blank, is_data, shortened, show, shown_list, source, spoiler
from .cause import Asker, Cause, Kind

NO_REPLY = (
    "the grader reads the reply, and none was given: type it in the reply box, or pass --reply FILE"
)

USAGE = re.compile(r"^(?:usage: |Use '--' to separate|(?:Try|See) '.* --help')", re.I | re.M)
ERROR_LINE = re.compile(r"^(?:\S+: )?(?:error|fatal): ", re.I | re.M)


def about_file(ask: Asker, event: Event, touch: FileAccess, up: bool) -> list[Cause]:
    if touch.is_probe and not up:
        text = f"{touch.path} exists, and the grader wants it gone"
        return [Cause(Kind.CHECK, event, text, (touch.path,))]
    if up and (touch.is_probe or touch.is_listing) and not event.truth:
        return [missing_file(ask, event, touch)]
    if up and is_blank(event.value):
        return [Cause(Kind.EMPTY, event, f"{touch.path} is empty", (touch.path,))]
    return []


def missing_file(ask: Asker, event: Event, touch: FileAccess) -> Cause:
    files, path = ask.slicer.files, touch.path
    is_there = os.path.exists(files.located(path))
    if touch.is_glob:
        text = f"no file matches {path}"
    elif is_there and touch.is_listing:
        text = "the workspace is empty" if path == "." else f"the folder {path} is empty"
    elif is_there:
        text = f"{path} is not a folder" if touch.is_folder else f"{path} is a folder, not a file"
    else:
        text = f"the folder {path} is missing" if touch.is_folder else f"{path} is missing"
    near = ""
    if files.is_given(path):
        text += "; the task should supply it"
    elif os.path.isabs(path):
        text += "; it is outside the workspace"
    elif not is_there and not touch.is_folder:
        near = similar_file(files.workspace, path, files.is_given)
    if near:
        verb = "move" if os.path.dirname(near) != os.path.dirname(path) else "rename"
        text += f", but there is {near}: {verb} it if that is the one"
    names = () if touch.is_listing or files.is_given(path) else (os.path.basename(path),)
    return Cause(Kind.NO_FILE, event, text, (path, near) if near else (path,), names=names)


def missing_field(ask: Asker, event: Event, whole: Event, key: Any) -> list[Cause]:
    """The key is not in the dict."""
    if is_blank(whole.value) and (causes := ask.deeper(whole, True)):
        return causes
    provenance = ask.slicer.provenance
    if provenance.weight(whole) == 0:  # the grader's own table lacks what the solver wrote
        asked = ask.slicer.trace.inputs(event)[1:2] if called(event.node) else []
        if isinstance(event.node, ast.Subscript):
            asked = [ask.slicer.trace.operand(event, event.node.slice)]
        if not asked:
            return []
        choices = spoiler(shown_list(whole.value, "or"))
        text = f"{ask.subjects.name(asked[0])} is {show(key)}, but {choices} is wanted"
        return ask.leaf(Kind.CHECK, event, text, found=asked[0])
    text = f"{ask.subjects.name(whole)} has no {show(key)}"
    if whole.value:
        text += f" (it has {shown_list(whole.value, room=80)})"
    text += with_hint(name_hint(key, whole.value))
    is_read = isinstance(key, str) and ask.subjects.place(whole).name
    return ask.leaf(Kind.NO_FIELD, event, text, found=whole, names=(key,) if is_read else ())


def about_exception(ask: Asker, event: Event) -> list[Cause]:
    caught: Caught = event.value
    slicer = ask.slicer
    message = shortened(" ".join(slicer.files.shorten(caught.message).split()), 130)
    if message and _is_graders_own(ask, event):  # it may well say what was expected
        message = spoiler(message)
    error = f"{caught.kind}: {message}" if message else caught.kind
    if slicer.provenance.facts("judge", event):
        text = f"it rests on a judge, and the grader got no verdict ({error})"
        return [Cause(Kind.JUDGE, event, text)]
    if isinstance(caught.path, (str, PurePath)):
        touch = FileAccess(slicer.files.relative(str(caught.path)), "open")
        return [missing_file(ask, event, touch).extended(f" (the grader caught {caught.kind})")]
    operands = slicer.provenance.failed_operands(event)
    paths = tuple(slicer.provenance.paths(event)) or _paths_among(ask, operands)
    text = f"the grader caught {error}"
    if operands and ask.subjects.place(operands[0]).name:
        text = f"{ask.subjects.name(operands[0])} made the grader raise {error}"
    elif paths:
        text = f"checking {paths[0]} raised {error}"
    if caught.status is not None:
        text = f"a program that the grader ran exited with status {caught.status}"
        text += f" ({caught.kind}){_last_output(ask, caught.output)}"
    elif "BOM" in caught.message or "U+FEFF" in caught.message:
        text += with_hint(REMOVE_BOM)
    elif caught.kind == "UnicodeDecodeError":
        text += "; save the file as UTF-8"
    elif caught.kind == "ModuleNotFoundError":
        text += "; install it for the Python that runs the grader"
    details = _behind_exception(ask, event, operands)
    if details and details[0].kind is not Kind.EMPTY:
        return [details[0].extended(f" (the grader caught {error})"), *details[1:]]
    return [Cause(Kind.EXCEPTION, event, text, paths, tuple(details))]


def _is_graders_own(ask: Asker, event: Event) -> bool:
    """Whether the grader worded the exception's message."""
    operands = ask.slicer.provenance.failed_operands(event)
    statements = (ask.slicer.program.statement_of(each.node) for each in operands)
    return event.value.kind == "AssertionError" or any(isinstance(s, ast.Raise) for s in statements)


def _paths_among(ask: Asker, operands: list[Event]) -> tuple[str, ...]:
    paths = [each.value for each in operands if isinstance(each.value, PurePath)]
    return tuple(ask.slicer.files.relative(str(path)) for path in paths)


def _behind_exception(ask: Asker, event: Event, operands: list[Event]) -> list[Cause]:
    """What was wrong with the operands, or the condition of the grader's own raise or assert."""
    if not operands:
        return []
    last = operands[-1]
    statement = ask.slicer.program.statement_of(last.node)
    if isinstance(statement, ast.Assert) and event.value.kind == "AssertionError":
        return ask.why(ask.slicer.trace.latest(statement.test, event.time), True)
    if isinstance(statement, ast.Raise):
        return ask.decided(next(ask.slicer.control.guards(last), []), any_one=False)
    container = operands[0]
    if event.value.kind == "KeyError" and isinstance(container.value, dict) and is_key(last.value):
        subscript = Event(last.time + 1, ask.slicer.program.parent[last.node], None)
        return missing_field(ask, subscript, container, last.value)
    blank = [each for each in operands if each.known and is_blank(each.value)]
    return [cause for each in blank for cause in ask.deeper(each, True)]


def about_program(ask: Asker, event: Event, run: Event) -> list[Cause]:
    """The exit status and the last output of a program that failed."""
    trace = ask.slicer.trace
    status = run.value if isinstance(run.value, int) else getattr(run.value, "returncode", None)
    outputs = [getattr(run.value, name, None) for name in ("stderr", "stdout")]
    if called(run.node) == "Popen":
        made = ask.slicer.flow.origin(event)
        status = event.value if made.key == "returncode" or called(made.node) == "wait" else None
        for call in trace.program.calls:
            if called(call) == "communicate":
                streams = trace.latest(call, event.time).value
                outputs = list(streams[::-1]) if isinstance(streams, tuple) else outputs
    if not status:
        return []
    output = next((each for each in outputs if not is_blank(each)), None)
    text = f"{ask.subjects.command(run)} exited with status {status}{_last_output(ask, output)}"
    return [Cause(Kind.PROGRAM, event, text, program_files(ask, run))]


def program_files(ask: Asker, run: Event) -> tuple[str, ...]:
    files, given = ask.slicer.files, ask.slicer.trace.inputs(run)
    words = given[0].value if given and isinstance(given[0].value, (list, tuple)) else ()
    paths = [files.shorten(str(each)) for each in words if isinstance(each, (str, PurePath))]
    return tuple(p for p in paths if not os.path.isabs(p) and os.path.isfile(files.located(p)))


def _last_output(ask: Asker, output: Any) -> str:
    text = output[-20_000:].decode(errors="replace") if isinstance(output, bytes) else output
    if not isinstance(text, str) or is_blank(text):
        return ""
    lines = [line.strip() for line in _without_usage(text)[-2_000:].splitlines() if line.strip()]
    last = ask.slicer.files.shorten(" / ".join(lines[-2:]))
    shown = show(last[-150:], 150)
    # A failed assertion prints what it expected.
    return f"; its last output was {spoiler(shown) if 'assert' in last.lower() else shown}"


def _without_usage(text: str) -> str:
    """A program's help on its arguments may follow the error, as git's does."""
    text = text[-20_000:]
    usage = USAGE.search(text)
    if not usage or ERROR_LINE.search(text, usage.end()):
        return text
    return text[: usage.start()] if text[: usage.start()].strip() else text


def about_value(ask: Asker, event: Event, up: bool) -> list[Cause]:
    """A value that came from the work, or from a call that the tracer can't see into."""
    provenance = ask.slicer.provenance
    if provenance.facts("judge", event):
        if event.value is None or isinstance(event.value, str):
            return [Cause(Kind.JUDGE, event, "it rests on a judge, and the grader got no verdict")]
        text = f"it rests on a judge, whose verdict gave {show(event.value)}"
        return [Cause(Kind.JUDGE, event, text, tuple(provenance.paths(event)))]
    for run in provenance.facts("program", event)[-1:]:
        if causes := about_program(ask, event, run):
            return causes
    state = "empty" if is_blank(event.value) and event.value is not None else show(event.value)
    if event.tested is not None and state.startswith("a "):
        state = "true" if event.tested else "false"
    text = f"{ask.subjects.name(event)} is {state}"
    if isinstance(event.node, ast.Call) and not event.whole and not ask.subjects.place(event).name:
        given = [each for each in ask.slicer.trace.inputs(event) if provenance.weight(each) == 2]
        if given and not is_blank(event.value):
            name = ask.subjects.name(given[0])
            text = f"{source(event.node)} gives {state}, where {name} is {show(given[0].value)}"
            text += _other_arguments(ask, event)
    if not up:
        text += ", which counts against the score"
    return ask.leaf(Kind.VALUE, event, text, found=event)


def _other_arguments(ask: Asker, call: Event) -> str:
    """What the grader itself gave to a library's check."""
    values = [
        each.value
        for each in ask.slicer.trace.inputs(call)
        if ask.slicer.provenance.weight(each) < 2 and each.value and is_data(each.value)
    ]
    return f" and the grader gave it {spoiler(shown_list(values))}" if values else ""
