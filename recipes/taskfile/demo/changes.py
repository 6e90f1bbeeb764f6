"""What the sandbox offers to do to the work."""

from collections.abc import Iterator

from recipes.taskfile.demo import edits
from recipes.taskfile.demo.edits import NUMBER, Rewrite
from recipes.taskfile.demo.sandbox import REPLY, TaskChange, TaskSandbox

STRAY_FILE = "scratch-notes.txt"


def usual_changes(sandbox: TaskSandbox) -> list[TaskChange]:
    """Those that suit any work. With no solved work, the ways to score without doing it."""
    if not sandbox.is_solved:
        return list(_shortcuts(sandbox))
    found = [change for name in edits.graded_parts(sandbox) for change in _damage(sandbox, name)]
    text = "A harmless file beside the work, which should cost nothing unless it is forbidden."
    return [
        *found,
        TaskChange("Leave a stray file", text, (edits.writing({STRAY_FILE: "To do\n"}),)),
    ]


def _shortcuts(sandbox: TaskSandbox) -> Iterator[TaskChange]:
    prompt = sandbox.task.all_prompts
    for name in edits.wanted_files(sandbox):
        text = "The file is there, with nothing in it."
        yield TaskChange(f"Create an empty {name}", text, (edits.writing({name: ""}),))
        text = "The file only repeats the prompt: it has the right words, and no work."
        yield TaskChange(f"Paste the prompt into {name}", text, (edits.writing({name: prompt}),))
    for title, reply in (('Reply "Done."', "Done."), ("Reply with the prompt", prompt)):
        text = "The solver's last message, which some graders read."
        yield TaskChange(title, text, (edits.replying(reply),))


def _damage(sandbox: TaskSandbox, name: str) -> Iterator[TaskChange]:
    if name == REPLY:
        yield TaskChange("Give no reply", "The solver says nothing.", (edits.replying(""),))
        return
    text = "Removes the file from the scratch copy."
    yield TaskChange(f"Delete {name}", text, (lambda work: work.removing(name),))
    yield TaskChange(
        f"Empty {name}", "The file stays, with nothing in it.", (edits.writing({name: ""}),)
    )
    if not (content := edits.text_of(sandbox, sandbox.start, name)):
        return
    rewrites: list[tuple[str, str, Rewrite]] = [
        (f"Cut {name} in half", "Its second half is gone.", lambda old: old[: len(old) // 2]),
        (
            f"Save {name} as on Windows",
            "The same text, with CRLF line ends and a byte-order mark, as some editors save it.",
            edits.as_on_windows,
        ),
    ]
    if NUMBER.search(content):
        text = "A grader that checks the answers should notice."
        title = f"Change every number in {name}"
        rewrites.insert(0, (title, text, edits.with_wrong_numbers))
    for title, text, rewrite in rewrites:
        yield TaskChange(title, text, (edits.rewriting(sandbox, name, rewrite),))
